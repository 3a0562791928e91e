"""Counts of vehicles on the street, which judge the modelled traffic and tune it."""
