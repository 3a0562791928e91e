"""Turn visits into files, a batch at a time."""
