import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from support import KM_PER_DEGREE

import geomob

CORNER = [(0, 0), (2, 0), (2, 2)]


def log(path, kmh=5, every=10, noise_m=0):
    """An hour's stay at each end of a path in km, indexed by the second since leaving."""
    points = np.array(path, float)
    km = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    seconds = np.arange(-3600, km[-1] / kmh * 3600 + 3600, every)
    noise = np.random.default_rng(0).normal(0, noise_m / 1000, (2, len(seconds)))
    east, north = [np.interp(seconds * kmh / 3600, km, axis) for axis in points.T] + noise
    times = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(seconds, unit="s")
    columns = {"time": times, "lon": 10 + east / KM_PER_DEGREE, "lat": north / KM_PER_DEGREE}
    return pd.DataFrame({"user": 1} | columns, seconds)


def routes(fixes):
    return geomob.trip_table(fixes)["route_km"].tolist()


@pytest.mark.parametrize("noise_m", [0, 10, 30])
@pytest.mark.parametrize(("kmh", "every"), [(5, 1), (5, 30), (40, 1), (40, 10)])
def test_jitter_adds_no_length(kmh, every, noise_m):
    assert routes(log(CORNER, kmh, every, noise_m)) == [pytest.approx(4, rel=0.04)]


def test_going_past_and_back_counts():
    assert routes(log([(0, 0), (3, 0), (1, 0)])) == [pytest.approx(5, rel=0.02)]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("km", [0.3, 1, 50])
def test_wild_fixes_add_no_length(km, count):
    fixes = log(CORNER, every=30)
    fixes.loc[600 : 570 + 30 * count, "lat"] -= km / KM_PER_DEGREE
    assert routes(fixes) == [pytest.approx(4, rel=0.02)]


def test_a_long_gap_leaves_only_that_trip_unknown():
    fixes = log([(0, 0), (20, 0), (20, 20)], kmh=40)
    both = pd.concat(
        [fixes.drop(range(600, 1500, 10)), fixes.drop(range(600, 780, 10)).assign(user=2)]
    )
    assert routes(both) == pytest.approx([np.nan, 40], rel=0.01, nan_ok=True)
    assert geomob.prepare(both)["route_km"].isna().tolist() == [True, True, True, False]


def test_a_trip_with_no_fix_on_the_way_has_no_route():
    fixes = log([(0, 0), (2, 0)], kmh=30)
    assert np.isnan(routes(fixes.drop(range(10, 240, 10)))).tolist() == [True]


def test_no_route_is_shorter_than_the_line_between_its_locations():
    # The first and last stops become one location, midway between them.
    there, back = log([(0.08, 0), (2, 0)]), log([(2, 0), (0, 0)])
    back["time"] += there["time"].max() - back["time"].min() + pd.Timedelta(seconds=10)
    trips = geomob.trip_table(pd.concat([there, back]))
    assert trips["route_km"].tolist() == pytest.approx([trips["km"][0], 2], abs=0.02)
    assert (trips["route_km"] >= trips["km"]).all()


def test_zones_do_not_change_the_route():
    boxes = [shapely.box(9, -1, 10.01, 1), shapely.box(10.01, -1, 11, 1)]
    visits = geomob.prepare(log(CORNER), gpd.GeoDataFrame(geometry=boxes, crs=4326))
    assert routes(visits) == [pytest.approx(4, rel=0.02)]
