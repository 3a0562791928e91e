"""Vehicles on the roads: capacities, traffic from outside, and the equilibrium of each period."""
