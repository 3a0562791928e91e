"""The built-in picture knows roughly how many people live where, and cells follow it."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from support import districts, km, outline, polygons

import geomob
from geomob.settlement.picture import picture_of
from geomob.settlement.towns import Towns, town_names, towns
from geomob.territory.territory import Territory

AROUND_ALICE_SPRINGS = 133, -24.5, 135, -23
ALICE_SPRINGS = 133.88, -23.70


def near_the_town(cells):
    middles = shapely.get_coordinates(shapely.centroid(cells.to_crs(4326).geometry.to_numpy()))
    is_near = km(*middles.T, *ALICE_SPRINGS) < 25
    return cells["relevance"][is_near].sum() / cells["relevance"].sum()


def test_the_shipped_data_is_small():
    files = [*Path(geomob.__file__).parent.glob("settlement/*.npz")]
    files += [Path(geomob.__file__).parent / f"geo/{name}.npz" for name in ("lakes", "islets")]
    assert len(files) == 3 and sum(file.stat().st_size for file in files) < 5e6


def test_the_towns_hold_the_worlds_people():
    world = towns()
    assert 7e9 < world.in_town.sum() + world.around.sum() < 8.5e9
    assert len(town_names()) == len(world.lon) > 200_000
    assert np.abs(world.lon).max() <= 180 and np.abs(world.lat).max() <= 90
    assert all(np.isfinite(column).all() and column.min() >= 0 for column in world[3:])
    (row,) = np.flatnonzero(town_names() == "Alice Springs")
    assert km(world.lon[row], world.lat[row], *ALICE_SPRINGS) < 2


def test_it_is_near_the_census_of_tuscany(tuscany):
    people, census = picture_of(Territory(tuscany)).by_zone(len(tuscany)), tuscany["relevance"]
    assert people.sum() == pytest.approx(census.sum(), rel=0.15)
    assert np.minimum(people / people.sum(), census / census.sum()).sum() > 0.8


def test_both_sides_of_the_antimeridian_have_people():
    fiji = polygons(shapely.box(177, -19, 180, -16), shapely.box(-180, -19, -178, -16))
    west, east = picture_of(Territory(fiji)).by_zone(2)
    assert 700_000 < west < 1e6 and 1000 < east < 60_000


@pytest.mark.parametrize(("country", "spills"), [(0, True), (1, False)])
def test_a_neighbouring_countrys_people_stay_out(country, spills, monkeypatch):
    # A village of 1,000 in the middle, and a countryside of a million just over the east edge.
    columns = (134, 135.05), (-24, -24), (0, country), (0, 0), (1e3, 0), (1, 1), (0, 1e6), (5, 20)
    monkeypatch.setattr("geomob.settlement.picture.towns", lambda: Towns(*map(np.array, columns)))
    people = picture_of(Territory(outline(*AROUND_ALICE_SPRINGS))).people.sum()
    assert people > 300_000 if spills else people == pytest.approx(1000)


def test_nobody_lives_on_the_ocean():
    assert len(picture_of(Territory(districts(A=(0, 0, 50, 50)))).lon) == 0


def test_cells_with_no_population_get_an_estimate(caplog):
    cells = geomob.tessellate(outline(*AROUND_ALICE_SPRINGS), size_km=10)
    assert 20_000 < cells["relevance"].sum() < 60_000 and near_the_town(cells) > 0.7
    assert "is an estimate" in caplog.text and "GeoNames" in str(cells.attrs)


@pytest.mark.parametrize(
    ("land", "spread"),
    [(outline(*AROUND_ALICE_SPRINGS), "even"), (outline(-30, 0, -29, 1), None)],
)
def test_or_else_their_area(land, spread, caplog):
    cells = geomob.tessellate(land, size_km=20, spread=spread)
    assert cells["relevance"].equals(cells["area_km2"])
    assert "estimate" not in caplog.text and "GeoNames" not in str(cells.attrs)


@pytest.mark.parametrize("shape", ["square", "hexagon"])
def test_cells_share_a_count_by_the_picture_or_evenly(shape):
    land = outline(*AROUND_ALICE_SPRINGS, relevance=1000.0)
    settled = geomob.tessellate(land, shape=shape, size_km=10)
    even = geomob.tessellate(land, shape=shape, size_km=10, spread="even")
    assert settled["relevance"].sum() == pytest.approx(1000) and near_the_town(settled) > 0.7
    area = even["area_km2"] / even["area_km2"].sum()
    np.testing.assert_allclose(even["relevance"], 1000 * area, rtol=0.01, atol=1e-3)
    for spread, cells in {"settled": settled, "even": even}.items():
        added = geomob.add_relevance(cells[["geometry"]], land, spread=spread)
        np.testing.assert_allclose(added["relevance"], cells["relevance"], rtol=1e-6, atol=1e-6)


def test_each_polygon_keeps_its_total(tuscany):
    towns = tuscany.nlargest(3, "relevance")
    parts = towns[["geometry"]].reset_index(names="town")
    grid = geomob.tessellate(parts, size_km=3, spread="even")[["geometry"]]
    pieces = parts.overlay(grid, keep_geom_type=True)
    found = geomob.add_relevance(pieces, towns[["relevance", "geometry"]])
    sums = found.groupby("town")["relevance"].sum()
    np.testing.assert_allclose(sums[towns.index], towns["relevance"], rtol=1e-3)


def test_an_empty_frame_around_the_polygons_changes_nothing():
    land = outline(*AROUND_ALICE_SPRINGS, relevance=1000.0)
    framed = polygons(shapely.box(132, -25, 136, -22), land.geometry[0], relevance=[0, 1000.0])
    cells = geomob.tessellate(land, size_km=20)
    found = geomob.add_relevance(cells, framed)
    np.testing.assert_allclose(found["relevance"], cells["relevance"], atol=1e-6)


def test_the_people_whom_the_zones_miss_are_left_out(caplog):
    land, desert = outline(*AROUND_ALICE_SPRINGS, relevance=1000.0), outline(134.3, -24.5, 135, -23)
    assert geomob.add_relevance(desert, land)["relevance"].sum() < 100
    evenly = geomob.add_relevance(desert, land, spread="even")["relevance"].sum()
    assert evenly == pytest.approx(350, rel=0.01)


def test_a_count_where_nobody_is_known_is_spread_evenly(caplog):
    cells = geomob.tessellate(districts(A=(0, 0, 20, 20)), size_km=5)
    np.testing.assert_allclose(cells["relevance"], cells["area_km2"] * 25, rtol=0.01, atol=0.1)
    assert "spread evenly" in caplog.text


def test_spread_is_refused_where_nothing_is_spread(italy, tuscany):
    with pytest.raises(geomob.InputError, match="`spread` applies only to polygons"):
        geomob.add_relevance(tuscany, italy, spread="even")
    with pytest.raises(geomob.InputError, match="`spread` does not apply"):
        geomob.tessellate(outline(11, 43.5, 11.5, 44), points=italy, spread="even")
    with pytest.raises(geomob.InputError, match="spread"):
        geomob.tessellate(tuscany, spread="evenly")
    with pytest.raises(geomob.InputError, match="spread"):
        geomob.add_relevance(tuscany, tuscany, spread="evenly")


def test_the_command_says_what_the_cells_hold(command):
    outline(*AROUND_ALICE_SPRINGS).to_file("land.gpkg")
    settled = command("tessellate land.gpkg --size-km 20 -o a.gpkg").text
    even = command("tessellate land.gpkg --size-km 20 --spread even -o b.gpkg").text
    assert "estimate" in settled and "cell's area" not in settled
    assert "estimate" not in even and "cell's area" in even
