"""Apply a scenario to the days that agents would have lived without it."""
