"""Exact quickest routes between any two of many points, for each mode."""
