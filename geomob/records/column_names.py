"""The names that other people give to the columns of a visits table."""

# scikit-mobility's and trackintel's, which a frame may use in place of ours.
IN_LIBRARIES = {
    "user": ("uid", "user_id"),
    "time": ("datetime", "tracked_at"),
    "lon": ("lng", "longitude"),
    "lat": ("latitude",),
    "location": ("location_id",),
}

# In a file, these are found too, in any letter case and with any punctuation.
_PEOPLE = ("caller", "vehicle", "device", "person", "agent", "subscriber", "individual")
_PLACES = ("loc", "venue", "tower", "cell", "antenna", "site", "place", "poi")

USER_NAMES = (
    "user", *IN_LIBRARIES["user"], *_PEOPLE, *(f"{name}_id" for name in _PEOPLE), "username",
    "imsi", "msisdn",
)  # fmt: skip
VEHICLE_NAMES = (
    "bike_id", "taxi_id", "car_id", "scooter_id", "card_id", "driver_id", "medallion",
    "mmsi",
)  # fmt: skip
TIME_NAMES = (
    "time", *IN_LIBRARIES["time"], "timestamp", "ts", "epoch", "utc_time", "utc_timestamp",
    "local_time", "unix_time", "checkin_time", "created_at", "recorded_at",
)  # fmt: skip
LON_NAMES = ("lon", *IN_LIBRARIES["lon"], "long", "x", "easting")
LAT_NAMES = ("lat", *IN_LIBRARIES["lat"], "y", "northing")
LOCATION_NAMES = ("location", *IN_LIBRARIES["location"], *_PLACES, *(f"{n}_id" for n in _PLACES))
