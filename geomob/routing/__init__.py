"""Exact quickest routes on any graph, and between any two of many points on it."""
