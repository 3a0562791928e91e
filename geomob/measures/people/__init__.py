"""Measures with a value for each person."""
