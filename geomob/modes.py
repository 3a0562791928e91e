"""The ways to travel, and what each is taken to cost where nothing better is known."""

# `car` is the driver, so each such trip is one vehicle.
MODE_NAMES = ("walk", "bike", "car", "passenger", "transit")
WALK, BIKE, CAR, PASSENGER, TRANSIT = range(5)
NO_MODE = -1

WALK_KMH, BIKE_KMH = 4.5, 15.0
# A way that no network shows is this much longer than the straight line.
DETOUR = 1.3
# On ordinary free roads, a car covers r km in a straight line in a √r + b r minutes.
CAR_ROOT_MINUTES, CAR_MINUTES_PER_KM = 3.2, 0.55
# By mode, for both ends together: fetching a vehicle, parking it, or being picked up.
PARKING_MINUTES = (0.0, 1.0, 3.0, 3.0, 0.0)
