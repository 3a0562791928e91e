"""Routing against another router, the cost of roads to a whole run, and a very large network.

python benchmarks/roads.py                             the generated network
python benchmarks/roads.py --walk                      with walking on it too: nine minutes more
python benchmarks/roads.py EXTRACT PLACES              only routes from door to door, on a real one
python benchmarks/roads.py EXTRACT PLACES THEIR_TIMES  everything on a real one, such as Malta's

PLACES has an id and a population, and THEIR_TIMES the minutes between them.
"""

import sys
import tempfile
import time

import geopandas as gpd
import numpy as np
import shapely
from harness import GEOMOB, run_process, show
from scipy.spatial import KDTree

import geomob
from geomob.compiled import kernel
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.modes import BIKE, CAR, MODE_NAMES, WALK
from geomob.routing.matrices import matrix
from geomob.routing.router import new_search, route

SIDE, ZONES, SPACING_METRES = 1000, 2000, 200
DOORS, TRIPS = 65_000, 50_000


def against_a_router(extract, places, theirs):
    ours = geomob.travel_times(geomob.read_tessellation(places), extract)
    both = ours.merge(geomob.read_travel_times(theirs), on=["origin", "destination"])
    both = both.query("origin != destination")
    difference = (both["minutes_x"] / both["minutes_y"] - 1).abs()
    show("Median difference from the other router, in %", 100 * difference.median(), at_most=10)


def a_mapped_week(extract, places, folder):
    run = [*GEOMOB, "simulate", places, "--relevance", "population", "--where", "population > 0"]
    run += ["--model", "daily", "--agents", "100000", "-o", f"{folder}/week.gpkg", "--overwrite"]
    plain, routed = (
        min(run_process(*run, *more) for _ in range(3)) for more in ([], ["--roads", extract])
    )
    show("A mapped week of 100,000 agents: seconds", plain[0])
    show("  with roads", routed[0])
    show("  times as long", routed[0] / plain[0], at_most=10)
    show("  GB", routed[1], at_most=2)


@kernel
def route_all(router, search, mode, starts, ends):
    total = 0.0
    for trip in range(len(starts)):
        total += route(router, search, 0, mode, starts[trip], ends[trip])[0]
    return total


def busy_seconds(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def door_to_door(extract, places, modes=(WALK, BIKE, CAR), most_microseconds=2):
    """Time, on the processor's clock, routes between doors some 40 m from random junctions."""
    zones, rng = geomob.read_tessellation(places), np.random.default_rng(1)
    roads = geomob.Region(zones, roads=extract).inputs["roads"]
    junctions = roads.routes.network.vectors
    show("Junctions of the roads", len(junctions))
    show("  and of the paths", len(roads.routes.paths.vectors))
    doors = rng.choice(junctions, DOORS) + rng.normal(0, 0.04 / EARTH_RADIUS_KM, (DOORS, 3))
    doors /= np.linalg.norm(doors, axis=1, keepdims=True)
    starts, anywhere = rng.integers(DOORS, size=(2, TRIPS))
    steps = rng.normal(size=(TRIPS, 3)) * rng.lognormal(1, 1, (TRIPS, 1)) / EARTH_RADIUS_KM
    nearby = KDTree(doors).query(doors[starts] + steps)[1]
    for mode in modes:
        router, seconds = busy_seconds(roads.router, doors, [mode])
        show(f"A router of {DOORS:,} doors, by {MODE_NAMES[mode]}: seconds", seconds)
        show("  MB", sum(np.asarray(own).nbytes for own in router) / 1e6)
        search = new_search(router)
        matrix(router, mode, [0], [1])  # Compile first.
        route_all(router, search, mode, starts[:1], nearby[:1])
        for name, ends in (("of about 3 km", nearby), ("to anywhere", anywhere)):
            seconds = busy_seconds(route_all, router, search, mode, starts, ends)[1]
            most = most_microseconds if ends is nearby else None
            show(f"  microseconds for a trip {name}", 1e6 * seconds / TRIPS, at_most=most)
        seconds = busy_seconds(matrix, router, mode, starts[:1000], anywhere[:1000])[1]
        show("  microseconds for a pair of a matrix", seconds)


def write_grid(folder):
    """Write a square grid of streets, with a faster one every tenth, and places on it."""
    rng, steps = np.random.default_rng(1), np.arange(SIDE) * SPACING_METRES
    nodes = np.stack(np.meshgrid(400_000 + steps, 5_000_000 + steps), axis=-1)
    nodes = nodes + rng.uniform(-50, 50, nodes.shape)
    streets = np.concatenate([nodes, nodes.transpose(1, 0, 2)])
    # Each street is cut into ways of nine blocks, as in a real extract.
    ways = np.lib.stride_tricks.sliding_window_view(streets, 10, axis=1)[:, ::9].swapaxes(2, 3)
    is_main = (np.arange(2 * SIDE) % 10 == 0).repeat(ways.shape[1])
    speed = np.where(is_main, 70, 30) * rng.uniform(0.8, 1.2, len(is_main))
    lines = shapely.linestrings(ways.reshape(-1, 10, 2))
    gpd.GeoDataFrame({"speed": speed}, geometry=lines, crs=32632).to_parquet(f"{folder}/r.parquet")
    spots = shapely.points(rng.uniform(nodes[0, 0], nodes[-1, -1], (ZONES, 2)))
    gpd.GeoDataFrame({"id": range(ZONES)}, geometry=spots, crs=32632).to_file(f"{folder}/z.gpkg")


def a_large_network(folder, modes):
    write_grid(folder)
    files = [f"{folder}/z.gpkg", "--roads", f"{folder}/r.parquet", "-o", f"{folder}/t.parquet"]
    seconds, peak = run_process(*GEOMOB, "travel-times", *files)
    show(f"{ZONES:,} zones on {SIDE**2:,} junctions: seconds", seconds)
    show("  GB", peak, at_most=2)
    door_to_door(f"{folder}/r.parquet", f"{folder}/z.gpkg", modes, most_microseconds=50)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] in ([], ["--walk"]):
            a_large_network(scratch, (CAR, WALK) if sys.argv[1:] else (CAR,))
        else:
            door_to_door(*sys.argv[1:3])
        if len(sys.argv) == 4:
            against_a_router(*sys.argv[1:])
            a_mapped_week(*sys.argv[1:3], scratch)
