import geopandas as gpd
import numpy as np
import pytest
import shapely
from pyproj import Geod
from scipy import stats
from support import KM_PER_DEGREE, assert_power_law, km, paths, places, polygons

import geomob

RESTLESS = {"rho": 1, "gamma": 0}
TERRITORIES = {
    "hole": polygons(shapely.box(10, 43, 10.3, 43.3) - shapely.Point(10.15, 43.15).buffer(0.1)),
    "islands": polygons(*(shapely.Point(10 + i / 10, 60).buffer(0.03) for i in range(4))),
    "overlapping": polygons(shapely.box(0, 0, 0.2, 0.2), shapely.box(0.1, 0.1, 0.3, 0.3)),
    "split at 180": polygons(
        shapely.box(179.8, -17, 180, -16.8) | shapely.box(-180, -17, -179.9, -16.8)
    ),
    "projected across 180": polygons(shapely.box(2.1e6, 4e6, 2.16e6, 4.03e6), crs=3460),
}


def jumps(visits):
    lon, lat = paths(visits, "lon"), paths(visits, "lat")
    return lon[:, :-1].ravel(), lat[:, :-1].ravel(), lon[:, 1:].ravel(), lat[:, 1:].ravel()


@pytest.mark.parametrize(("alpha", "least", "cutoff"), [(0.55, 1, None), (1.2, 0.01, 30)])
def test_jumps_follow_the_power_law_in_a_uniform_direction(alpha, least, cutoff):
    model = geomob.EPR(alpha=alpha, min_jump_km=least, cutoff_km=cutoff, **RESTLESS)
    ends = jumps(geomob.simulate(places([179.9], [70]), model, agents=5000, steps=20, seed=1))
    assert_power_law(km(*ends), 1 + alpha, least, cutoff or np.inf, 180 * KM_PER_DEGREE)
    bearings = Geod(a=1, b=1).inv(*ends)[0]
    assert stats.kstest(bearings, stats.uniform(-180, 360).cdf).pvalue > 1e-3


@pytest.mark.parametrize("name", TERRITORIES)
def test_every_point_is_inside_the_boundary_and_every_part_is_reached(name):
    zones = TERRITORIES[name]
    visits = geomob.simulate(zones, geomob.SpatialEPR(), agents=200, steps=200, seed=1)
    points = gpd.GeoSeries.from_xy(visits["lon"], visits["lat"], crs=4326).to_crs(zones.crs)
    assert points.within(zones.union_all()).all()
    assert all(points.within(part).any() for part in zones.explode().geometry)
    assert "180" not in name or (visits["lon"].min() < -179 and visits["lon"].max() > 179)


def test_the_boundary_only_rejects(tuscany):
    start, outline = (10.35, 43.6), tuscany.to_crs(4326).union_all()
    options = {"agents": 40_000, "steps": 1, "starts": [start]}
    free = jumps(geomob.simulate(tuscany, geomob.EPR(**RESTLESS), seed=1, **options))
    held = jumps(geomob.simulate(tuscany, geomob.SpatialEPR(**RESTLESS), seed=2, **options))
    inside = shapely.contains_xy(outline, *free[2:])
    assert shapely.contains_xy(outline.buffer(1e-6), *held[2:]).all()
    for axis in (2, 3):
        assert stats.ks_2samp(free[axis][inside], held[axis]).pvalue > 1e-3


def test_jumps_are_true_on_the_ground_across_a_territory_as_wide_as_the_us():
    zones = polygons(shapely.box(-125, 25, -67, 49).segmentize(1)).to_crs(5070)
    model = geomob.SpatialEPR(min_jump_km=100, cutoff_km=0.01, **RESTLESS)
    ends = jumps(geomob.simulate(zones, model, agents=1000, steps=10, seed=1))
    assert np.ptp(ends[0]) > 55
    np.testing.assert_allclose(Geod(ellps="WGS84").inv(*ends)[2], 100_000, rtol=0.01)


def test_a_territory_smaller_than_the_least_jump_is_refused():
    with pytest.raises(geomob.InputError, match="min_jump_km"):
        geomob.simulate(polygons(shapely.box(10, 43, 10.01, 43.01)), geomob.SpatialEPR())


def test_an_agent_with_nowhere_to_jump_returns(caplog):
    specks = polygons(shapely.box(10, 43, 10.001, 43.001), shapely.box(12, 43, 12.001, 43.001))
    visits = geomob.simulate(specks, geomob.SpatialEPR(cutoff_km=1), agents=3, steps=50, seed=1)
    assert visits["location"].nunique() == 3
    assert "min_jump_km" in caplog.text
