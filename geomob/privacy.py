"""The rule of five: nothing that is fit to share comes from fewer real people than this."""

FEWEST_PEOPLE = 5
