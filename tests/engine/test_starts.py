import numpy as np
import pytest
import shapely
from scipy import stats
from support import assert_frequencies, places, polygons

import geomob

STRIPS = [shapely.box(0, 0, 1, 60), shapely.box(1, 0, 4, 60), shapely.box(4, 0, 5, 60)]


def starts(zones, model, **options):
    return geomob.simulate(zones, model, **{"agents": 20_000, "steps": 0, "seed": 1} | options)


def test_d_epr_starts_by_relevance():
    zones = places([1, 2, 3, 4], 1, [5, 0, 1, 2])
    assert_frequencies(starts(zones, geomob.DensityEPR())["location"], [5, 0, 1, 2])


@pytest.mark.parametrize("model", [geomob.EPR(), geomob.SpatialEPR()])
@pytest.mark.parametrize(
    ("columns", "chances"), [({}, [1, 3, 1]), ({"relevance": [2, 1, 0]}, [2, 1, 0])]
)
def test_jumpers_start_by_relevance_or_area_and_evenly_in_the_zone(model, columns, chances):
    visits = starts(polygons(*STRIPS, **columns), model, spread=None if columns else "even")
    assert_frequencies(np.digitize(visits["lon"], [1, 4]), chances)
    height = np.sin(np.radians(visits["lat"])) / np.sin(np.radians(60))
    assert stats.kstest(height, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("model", [geomob.DensityEPR(), geomob.SpatialEPR()])
def test_a_boundary_skips_drawn_starts_and_refuses_given_ones(model):
    zones, boundary = places([0.5, 0.7, 3], 1), polygons(STRIPS[0])
    assert starts(zones, model, boundary=boundary, agents=50, steps=50)["lon"].max() <= 1
    with pytest.raises(geomob.InputError, match="outside the boundary"):
        starts(zones, model, boundary=boundary, starts=2)


def test_starts_are_ids_and_never_row_numbers():
    zones = places([1, 2, 3], 1, [1, 0, 1], ids=[30, 10, 20])
    visits = geomob.simulate(zones, geomob.DensityEPR(rho=1), starts=[10, 30], steps=[1, 0], seed=1)
    assert list(visits["lon"].iloc[[0, 2]]) == [2, 1]
    assert visits["location"][1] != 10
    with pytest.raises(geomob.InputError, match="not location ids"):
        starts(zones, geomob.DensityEPR(), starts=1)


@pytest.mark.parametrize(
    ("options", "agents"),
    [
        ({"starts": [1]}, 1),
        ({"starts": [(2, 1)]}, 1),
        ({"starts": [1, 1]}, 2),
        ({"starts": [1], "agents": 7}, 7),
        ({"starts": [1], "steps": [0, 0, 0]}, 3),
        ({"starts": 1}, 1000),
        ({"starts": shapely.Point(2, 1)}, 1000),
    ],
)
def test_a_list_of_starts_gives_one_agent_each(options, agents):
    visits = geomob.simulate(places([1, 2, 3], 1), "d-epr", **{"steps": 0} | options)
    assert list(visits["location"]) == [1] * agents


def test_starts_spread_evenly_over_a_sliver_that_no_throw_would_hit():
    sliver = shapely.Polygon([(11, 0), (12, 1), (12, 1.000001)])
    visits = starts(polygons(sliver), geomob.EPR())
    assert shapely.intersects_xy(sliver.buffer(1e-12), visits["lon"], visits["lat"]).all()
    assert stats.kstest((visits["lon"] - 11) ** 2, "uniform").pvalue > 1e-3
    few = starts(polygons(sliver), geomob.EPR(), agents=9)
    assert few["lon"].equals(visits["lon"][:9])
