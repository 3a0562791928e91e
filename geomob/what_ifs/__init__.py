"""Compare a scenario with its baseline, for the same people."""
