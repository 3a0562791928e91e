"""Changes to the daily model's world, from their file to the days that they amend."""
