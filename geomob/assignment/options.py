"""The options of assignment."""

MOST_ROUNDS = 200
