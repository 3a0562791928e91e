"""One run of one model, and its record."""
