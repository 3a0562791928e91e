"""A release that is private for each person: bounded statistics, their noise, and what follows."""
