"""Measures of people and of populations."""
