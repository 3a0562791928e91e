"""Household travel surveys: what one holds, and reading it."""
