"""A boundary loses nobody unawares."""

import re

import numpy as np
import pytest
import shapely
from support import at_sea, districts, polygons, towns

import geomob

pytestmark = pytest.mark.rough

LAND = districts(land=(0, -10, 30, 20))
COASTS = {
    "points": towns([10_000, 90_000], Inland=(12, 5), Port=(-0.04, 5)),
    "zones": districts([10_000, 90_000], Inland=(8, 0, 16, 10), Bay=(-10, 0, 8, 10)),
}


def residents(zones, boundary, agents=500):
    """Return the people that are simulated in each zone, all of whose visits must be inside."""
    visits = geomob.simulate(zones, "daily", agents=agents, hours=24, boundary=boundary, seed=1)
    assert shapely.intersects_xy(boundary.union_all(), visits["lon"], visits["lat"]).all()
    return visits.groupby("user").first().groupby("zone", observed=True)["represents"].sum()


def left_out(text):
    return sum(float(own.replace(",", "")) for own in re.findall(r"Left out ([\d,.]+) of", text))


@pytest.mark.parametrize("kind", COASTS)
def test_a_zone_whose_middle_is_at_sea_keeps_its_residents(kind, caplog):
    found = residents(COASTS[kind], LAND)
    assert found.sum() == pytest.approx(100_000)
    assert found["Inland"] == pytest.approx(10_000, rel=0.3)
    assert not left_out(caplog.text)


@pytest.mark.parametrize(
    "zones",
    [
        districts([700, 300], In=(0, 0, 5, 5), Out=(-10, 0, 0.1, 5)),
        districts([700, 300], In=(0, 0, 5, 5), Out=(-10, 0, 0, 5)),
        towns([700, 300], In=(9, 5), Out=(-3, 5)),
        towns([700, 300], In=(0.2, 5), Out=(-0.8, 5)),
    ],
)
def test_a_neighbour_is_not_squeezed_in_but_counted(zones, caplog):
    assert residents(zones, LAND).to_dict() == pytest.approx({"In": 700})
    assert "300 of 1,000 residents, outside the `boundary`, in 1 zone: 'Out'" in caplog.text


def test_jobs_outside_are_counted(caplog):
    zones = towns(In=(9, 5), Out=(-9, 5)).assign(posts=[10, 30])
    geomob.simulate(zones, "daily", agents=1, hours=1, jobs="posts", boundary=LAND)
    assert "Left out 30 of 40 in 'posts'" in caplog.text


@pytest.mark.parametrize(
    ("model", "kind", "lost"),
    [
        ("d-epr", "zones", 90_000),
        ("mixed", "points", 90_000),
        ("collective", "points", 1),
        ("epr", "points", 90_000),
        ("s-epr", "zones", 50_000),
    ],
)
def test_every_model_counts_what_it_leaves_out(model, kind, lost, caplog):
    geomob.simulate(COASTS[kind], model, agents=5, steps=2, boundary=LAND, seed=1)
    assert left_out(caplog.text) == lost


@pytest.mark.parametrize("seed", range(12))
def test_residents_are_simulated_or_reported(seed, caplog):
    random = np.random.default_rng(seed)
    count = random.integers(2, 25)
    spots = shapely.points(at_sea(*random.uniform(-12, 12, (count, 2))))
    if seed % 2:
        cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(spots)))
        spots = shapely.intersection(cells, shapely.box(*at_sea((-12, -12), (12, 12)).ravel()))
    zones = polygons(*spots, relevance=random.integers(1, 50_000, count))
    # Islands of any size, with a lake. The first is under a zone, so that somebody is left.
    middles = [spots[0].centroid, *shapely.points(at_sea(*random.uniform(-12, 12, (4, 2))))]
    *islands, lake = shapely.buffer(middles, random.uniform(0.005, 0.08, 5), quad_segs=2)
    lake = lake.difference(islands[0])
    boundary = polygons(*(own for own in shapely.difference(islands, lake) if own.area))
    simulated = residents(zones, boundary, agents=50).sum()
    assert simulated + left_out(caplog.text) == pytest.approx(zones["relevance"].sum())
