"""What every model is made of: random streams, samplers, starts and the walk."""
