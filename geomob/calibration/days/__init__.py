"""Fit the daily model to a travel survey, and score it against one."""
