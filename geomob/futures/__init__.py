"""Comparing two futures of the same agents."""
