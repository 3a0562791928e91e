"""Small inputs, and plain NumPy versions of what the kernels compute."""

import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from scipy import stats

import geomob

RADIUS_KM = 6371.0088
KM_PER_DEGREE = np.pi * RADIUS_KM / 180
GEOMOB = [sys.executable, "-m", "geomob"]

needs_native_geometry = pytest.mark.skipif(
    int(pa.__version__.split(".")[0]) < 21, reason="Parquet's geometry needs pyarrow 21"
)


def km(lon1, lat1, lon2, lat2):
    lon1, lat1, lon2, lat2 = (np.radians(np.asarray(a, float)) for a in (lon1, lat1, lon2, lat2))
    h = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * RADIUS_KM * np.arcsin(np.sqrt(h))


def places(lon, lat, relevance=1.0, ids=None):
    points = gpd.points_from_xy(*np.broadcast_arrays(lon, lat))
    relevance = np.broadcast_to(relevance, len(points)).astype(float)
    return gpd.GeoDataFrame({"relevance": relevance}, geometry=points, crs=4326, index=ids)


def polygons(*shapes, crs=4326, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def on_equator(*tracks, hours=None):
    """One person for each list of positions, in km east of 10°E, with a visit every hour."""
    east = np.concatenate([np.asarray(track, float) for track in tracks])
    hours = np.concatenate([np.arange(len(t)) for t in tracks]) if hours is None else hours
    return pd.DataFrame(
        {
            "user": np.repeat(np.arange(len(tracks)), [len(track) for track in tracks]),
            "time": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"),
            "location": np.round(east * 1000).astype(int) // (1000 if (east % 1 == 0).all() else 1),
            "lon": 10 + east / KM_PER_DEGREE,
            "lat": 0.0,
        }
    )


def paths(visits, column="location"):
    """One row for each agent, where all have as many visits."""
    return np.asarray(visits[column]).reshape(visits["user"].nunique(), -1)


def gravity_row(zones, origin, exponent=2.0, floor=0.1):
    x, y = zones.geometry.x.to_numpy(), zones.geometry.y.to_numpy()
    pull = zones["relevance"].to_numpy() / km(x[origin], y[origin], x, y).clip(floor) ** exponent
    pull[origin] = 0
    return pull / pull.sum()


def assert_frequencies(draws, chances):
    """Chi-squared test of whole-number draws. Rare outcomes are pooled by rank."""
    chances = np.asarray(chances, float) / np.sum(chances)
    counts = np.bincount(draws, minlength=len(chances))
    assert not counts[chances == 0].any()
    order = np.argsort(chances)[np.sum(chances == 0) :]
    expected = chances[order] * len(draws)
    pool = np.unique(np.cumsum(expected) // 30, return_inverse=True)[1]
    assert (
        stats.chisquare(np.bincount(pool, counts[order]), np.bincount(pool, expected)).pvalue > 1e-3
    )


def assert_power_law(draws, power, least, cutoff=np.inf, most=1e5):
    grid = np.geomspace(least, most, 200_001)
    mass = np.append(0, np.cumsum(grid[1:] ** -power * np.exp(-grid[1:] / cutoff) * np.diff(grid)))
    assert stats.kstest(draws, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 1e-3


def radius(lon, lat, weight):
    lam, phi = np.radians(lon), np.radians(lat)
    x, y, z = np.array([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)]) @ weight
    centre = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return np.sqrt(np.average(km(lon, lat, *centre) ** 2, weights=weight))


def run_geomob(*arguments, **options):
    return subprocess.run(
        [*GEOMOB, *map(str, arguments)], capture_output=True, text=True, **options
    )


def squares():
    """Four zones in a row, A to D, whose middles are at 10.05°, 10.15°, 10.25° and 10.35° east."""
    boxes = [shapely.box(10 + i / 10, 43, 10.1 + i / 10, 43.1) for i in range(4)]
    zones = polygons(*boxes, relevance=[1000.0, 2000, 3000, 4000])
    return zones.set_axis(pd.Index(list("ABCD"), name="id"))


def saved(text, name="r.csv", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def flow_counts(table):
    """Spell flows as {"AB": 2}."""
    return {f"{row.origin}{row.destination}": row.flow for row in table.itertuples()}


def at_sea(*points):
    """Turn km east and north of 30°W on the equator, where there is no land, into degrees."""
    return np.array(points, float) / KM_PER_DEGREE - (30, 0)


def towns(relevance=1000.0, **spots):
    """Places by name, at points in km."""
    lon, lat = at_sea(*spots.values()).T
    return places(lon, lat, relevance, pd.Index(list(spots), name="id"))


def districts(relevance=10_000.0, **corners):
    """Rectangles by name, as (west, south, east, north) in km."""
    boxes = [shapely.box(*at_sea(own[:2], own[2:]).ravel()) for own in corners.values()]
    zones = polygons(*boxes).assign(relevance=relevance)
    return zones.set_axis(pd.Index(list(corners), name="id"))


def lines(*paths, **columns):
    """Roads through points in km."""
    shapes = [shapely.LineString(at_sea(*path)) for path in paths]
    return gpd.GeoDataFrame(columns, range(len(shapes)), geometry=shapes, crs=4326)


def times_table(**minutes):
    """Spell a table of travel times as AB=12."""
    rows = [(*pair, own) for pair, own in minutes.items()]
    return pd.DataFrame(rows, columns=["origin", "destination", "minutes"])


def trips_of(visits):
    """One row for each trip of the daily model."""
    before = visits.shift()
    trips = visits.assign(
        origin=before["zone"],
        home=visits.groupby("user")["zone"].transform("first"),
        left=before["time"] + before["duration"],
        km=km(before["lon"], before["lat"], visits["lon"], visits["lat"]),
    )[visits["user"] == before["user"]]
    return trips.assign(minutes=(trips["time"] - trips["left"]) / pd.Timedelta(minutes=1))


def homes_of(zones, agents=2000, **options):
    """Each agent's first visit in the daily model, which is at home."""
    settings = {"hours": 1, "seed": 1, "timezone": "UTC"} | options
    visits = geomob.simulate(zones, "daily", agents=agents, **settings)
    homes = visits.drop_duplicates("user").set_index("user")
    return homes.assign(x=(homes["lon"] + 30) * KM_PER_DEGREE, y=homes["lat"] * KM_PER_DEGREE)


def outline(west, south, east, north, **columns):
    """A rectangle in degrees, with no relevance unless one is given."""
    return polygons(shapely.box(west, south, east, north)).assign(**columns)


def geotiff(values, bounds, crs=4326, name="people.tif"):
    """Save a raster, with its rows from north to south."""
    import rasterio

    values, (west, south, east, north) = np.asarray(values, "float32"), bounds
    height, width = values.shape
    grid = rasterio.Affine((east - west) / width, 0, west, 0, (south - north) / height, north)
    layout = {"height": height, "width": width, "count": 1, "dtype": "float32"}
    with rasterio.open(name, "w", transform=grid, crs=f"EPSG:{crs}", **layout) as file:
        file.write(values, 1)
    return name


def drivable(roads, **options):
    """Read the roads, and keep those that cars may use."""
    return geomob.read_roads(roads, **options).query("drive_direction != 'closed'")
