"""Trips and flows, as tables."""
