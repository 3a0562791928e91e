"""A city's matrix by public transport beside cafein's, and the daily model's rides beside it.

python benchmarks/transit.py POINTS EXTRACT "2019-05-13 14:00" FEED... [--cafein PYTHON]

POINTS is a CSV with id, lon and lat. PYTHON is an interpreter that has cafein.
"""

import argparse
import tempfile
import time

import numpy as np
import pandas as pd
from harness import GEOMOB, run_process, show

import geomob
from geomob.compiled import kernel
from geomob.geo.sphere import unit_vectors
from geomob.transit.rides import ride

PAIRS, WINDOW = 20_000, 30
CAFEIN = """
import sys, cafein, geopandas as gpd, pandas as pd
output, points, extract, depart, *feeds = sys.argv[1:]
rows = pd.read_csv(points)
points = gpd.GeoDataFrame(rows[["id"]], geometry=gpd.points_from_xy(rows.lon, rows.lat), crs=4326)
network = cafein.TransportNetwork.from_gtfs(feeds, osm_pbf=extract, walking_speed_kmph=4.5)
times = cafein.TravelTimeMatrix(
    network, points, points, pd.Timestamp(depart).to_pydatetime(), departure_time_window=30,
    max_rides=3, walking_speed_kmph=4.5,
)
pd.DataFrame(times).set_axis(["origin", "destination", "theirs"], axis=1).to_parquet(output)
"""


def the_matrix(given, folder):
    run = [*GEOMOB, "travel-times", given.points, "--id", "id", "--roads", given.extract]
    run += ["--mode", "transit", "--depart", given.depart, "-o", f"{folder}/ours.parquet"]
    run += ["--overwrite", *(word for feed in given.feeds for word in ("--transit", feed))]
    seconds, peak = min(run_process(*run) for _ in range(3))
    show("The matrix, from the files: seconds", seconds)
    show("  GB", peak, at_most=2)
    ours = pd.read_parquet(f"{folder}/ours.parquet")
    if given.cafein:
        files = f"{folder}/theirs.parquet", given.points, given.extract, given.depart, *given.feeds
        their_seconds, their_peak = run_process(given.cafein, "-c", CAFEIN, *files)
        show("cafein: seconds", their_seconds)
        show("  GB", their_peak)
        show("  times as long", their_seconds / seconds, at_least=10)
        both = ours.merge(pd.read_parquet(files[0])).query("origin != destination")
        difference = (both["minutes"] / both["theirs"] - 1).abs()
        show("  median difference, in %", 100 * difference.median(), at_most=10)
    return ours


@kernel
def ride_all(rides, origins, destinations, weekday, first, minutes):
    for minute in range(WINDOW):
        for pair in range(len(origins)):
            a, b = origins[pair], destinations[pair]
            minutes[minute, pair] = ride(rides, a, b, weekday, first + minute, 0)[0]


def ridden(rides, origins, *rest):
    minutes = np.empty((WINDOW, len(origins)))
    ride_all(rides, origins, *rest, minutes)
    return minutes


def the_rides(given, exact):
    points, depart = geomob.read_tessellation(given.points, id="id"), pd.Timestamp(given.depart)
    vectors = unit_vectors(points.geometry.x, points.geometry.y)
    for _ in range(2):  # The first compiles.
        inputs = geomob.Region(points, transit=given.feeds, roads=given.extract).inputs
        inputs["roads"].router(vectors)  # which a run needs with or without a feed
        began = time.process_time()
        rides = inputs["transit"].rides(vectors, range(7), inputs["roads"])
    show("A week's rides: seconds of processor time to prepare", time.process_time() - began)
    show("  GB", (rides.endings.nbytes + rides.boardings.nbytes) / 1e9)
    pairs = exact[exact["km"] > 1.01 * rides.walk_kmh / 60 * exact["minutes"]]  # not walked
    pairs = pairs.sample(min(PAIRS, len(pairs)), random_state=1)
    ends = [points.index.get_indexer(pairs[end]) for end in ("origin", "destination")]
    for _ in range(2):
        began = time.process_time()
        minutes = ridden(rides, *ends, depart.weekday(), 60.0 * depart.hour + depart.minute)
    show("  microseconds a trip", 1e6 * (time.process_time() - began) / minutes.size)
    ratio = np.sort(minutes, axis=0)[(WINDOW - 1) // 2] / pairs["minutes"]
    show("  pairs with no ride, of those that the matrix has, in %", 100 * np.isinf(ratio).mean())
    for share in (0.01, 0.5, 0.9):
        show(f"  times as long as in the matrix, at {share:.0%}", ratio.quantile(share))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("points", "extract", "depart", "--cafein"):
        parser.add_argument(name)
    parser.add_argument("feeds", nargs="+")
    with tempfile.TemporaryDirectory() as folder:
        the_rides(parser.parse_args(), the_matrix(parser.parse_args(), folder))
