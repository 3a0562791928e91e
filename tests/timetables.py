"""Small GTFS feeds, with their stops on the equator."""

import zipfile
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from support import places

import geomob
from geomob.geo.sphere import KM_PER_DEGREE

# In km east of Greenwich, where the clock is UTC's. Too far apart for a walk to compete.
STOPS = {"A": 0, "B": 30, "C": 100, "D": 150}
WEEK = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
MONDAY = "2024-05-13"
MINUTES_PER_KM = 1.3 * 60 / 4.5


def tables(*runs, at=STOPS, clock="UTC", **files):
    """A trip is like "A 08:00, B, C 08:10". They are named t0, t1..., on the routes r0, r1..."""
    calls = [
        (number, turn, *f"{call} ".split(" ")[:2])
        for number, trip in enumerate(runs)
        for turn, call in enumerate(trip.split(", "))
    ]
    return {
        "agency": f"agency_name,agency_timezone\nBuses,{clock}\n",
        "stops": "stop_id,stop_lon,stop_lat\n"
        + "".join(f"{name},{km / KM_PER_DEGREE},0\n" for name, km in at.items()),
        "trips": "trip_id,route_id,service_id\n"
        + "".join(f"t{number},r{number},1\n" for number in range(len(runs))),
        "stop_times": "trip_id,stop_sequence,stop_id,arrival_time,departure_time\n"
        + "".join(
            f"t{number},{turn},{stop},{time and time + ':00'},{time and time + ':00'}\n"
            for number, turn, stop, time in calls
        ),
        "calendar": WEEK + "1,1,1,1,1,1,0,0,20240501,20240531\n",
    } | files


def zipped(texts, name="feed.zip", folder="", encoding="utf-8"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for table, text in texts.items():
            if text is not None:
                archive.writestr(f"{folder}{table}.txt", text.encode(encoding))
    return Path(name)


def feed(*runs, name="feed.zip", **more):
    return zipped(tables(*runs, **more), name)


def points(at=STOPS):
    return places([km / KM_PER_DEGREE for km in at.values()], [0] * len(at), ids=list(at))


def street(west, east):
    line = shapely.LineString([(west / KM_PER_DEGREE, 0), (east / KM_PER_DEGREE, 0)])
    return gpd.GeoDataFrame({"highway": ["residential"]}, geometry=[line], crs=4326)


def times(transit, depart="08:00", at=STOPS, day=MONDAY, column="minutes", **options):
    """Return a Series by pair, such as "AB", for one departure unless a window is given."""
    options = {"window_minutes": 1, "depart": f"{day} {depart}".strip()} | options
    table = geomob.travel_times(points(at), mode="transit", transit=transit, **options)
    return pd.Series(table[column].to_numpy(), table["origin"] + table["destination"])


def is_walked(minutes, km):
    return abs(minutes - km * MINUTES_PER_KM) < 0.01
