"""How people travel: who has a car, which mode they choose, and how long each trip takes."""
