"""Measures of locations and of everybody together."""
