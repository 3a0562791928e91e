"""A module for each kind of output."""
