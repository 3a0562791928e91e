import pickle
import re

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from support import polygons, saved

import geomob
from geomob.territory.territory import Territory


def strips(*spans, **columns):
    """Polygons 0.2° high, between tenths of a degree east of 10°."""
    boxes = (shapely.box(10 + west / 10, 45, 10 + east / 10, 45.2) for west, east in spans)
    return polygons(*boxes, **columns)


FLAT = strips((0, 2), (2, 4), id=["XX1", "XX2"], population=[1200, 800])
NESTED = strips((0, 4), (0, 2), (2, 4), id=["XX", "XX1", "XX2"], population=[2000, 1200, 800])
DOUBLED = {
    "nested": NESTED,
    "levels": NESTED.assign(id=["a", "b", "c"], group=[0, 1, 1]),
    "city": strips(
        (0, 2), (0, 1), (1, 2), (2, 4), id=[900, 901, 902, 300], population=[1200, 700, 500, 800]
    ),
    "one district of a city": strips(
        (0, 2), (0, 1), (2, 4), name=["L'Aquila", "Centro", "Other"], population=[1200, 700, 800]
    ),
    "years": pd.concat([FLAT.assign(year=2011, population=1), FLAT.assign(year=2021)]),
    "no names": NESTED.drop(columns="id"),
    "one shape under two ids": pd.concat([FLAT, FLAT[:1].assign(id="XX3")]),
}


@pytest.mark.parametrize("shape", ["square", "hexagon", "h3"])
@pytest.mark.parametrize("outline", [NESTED, strips((0, 3), (1, 4)), strips((0, 4), (0, 4))])
def test_land_under_two_polygons_is_kept_once(outline, shape):
    cells = geomob.tessellate(outline, shape=shape, size_km=2)
    assert round(cells["area_km2"].sum()) == 698


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 2, *[st.integers(1, 6)] * 2), min_size=1))
def test_cells_cover_the_union_of_any_polygons(boxes):
    shapes = [shapely.box(x, y, x + wide, y + high) for x, y, wide, high in boxes]
    outline = polygons(*shapely.transform(shapes, lambda xy: xy * 3000 + 1e6), crs=6933)
    cells = geomob.tessellate(outline, size_km=2)
    assert cells.area.sum() == pytest.approx(outline.union_all().area, rel=1e-4)


@pytest.mark.parametrize("name", DOUBLED)
@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("simulate doubled.geojson --relevance population --agents 2 --steps 2", "--where"),
        ("tessellate doubled.geojson --relevance population --size-km 10", "--where"),
        ("tessellate flat.geojson --population doubled.geojson --size-km 10", "--population-where"),
    ],
)
def test_the_refusal_gives_the_condition_that_counts_everybody_once(name, line, flag, command):
    DOUBLED[name].to_file("doubled.geojson")
    FLAT.to_file("flat.geojson")
    refused = command(f"{line} -o o.gpkg")
    assert refused.code == 1
    advice = re.search(f'counted twice: .* lies on .* ({flag} ".*") picks', refused.text)[1]
    assert command(f"{line} {advice} -o o.gpkg").code == 0
    assert geomob.read_tessellation("o.gpkg")["relevance"].sum() == pytest.approx(2000)


@pytest.mark.parametrize(
    "line",
    [
        "nuts.gpkg --relevance population --where",
        "flat.gpkg --population nuts.gpkg --population-where",
    ],
)
def test_the_condition_builds_on_the_one_that_was_given(line, command):
    pd.concat([NESTED, strips((4, 5), id=["YY1"], population=[9])]).to_file("nuts.gpkg")
    strips((0, 5)).to_file("flat.gpkg")
    run = f"tessellate --size-km 10 -o o.gpkg {line}"
    refused = command(f"""{run} "\\"id\\" LIKE 'XX%'" """)
    assert (
        command(f"{run} {re.search('where (.*) picks', refused.text.splitlines()[-1])[1]}").code
        == 0
    )
    assert geomob.read_tessellation("o.gpkg")["relevance"].sum() == pytest.approx(2000)


def test_frames_are_refused_too():
    zones = NESTED.set_index("id").rename(columns={"population": "relevance"})
    table = pd.DataFrame(NESTED[["id", "population"]])
    for use in (
        lambda: geomob.simulate(zones, geomob.DensityEPR(), agents=1, steps=1),
        lambda: geomob.gravity_matrix(zones),
        lambda: geomob.add_relevance(zones, table),
        lambda: geomob.add_relevance(FLAT, NESTED.to_crs(32632)),
    ):
        with pytest.raises(geomob.InputError, match="id 'XX1' lies on 'XX'"):
            use()


def test_the_zones_own_overlap_names_their_own_flag(command):
    NESTED.to_file("nested.gpkg")
    FLAT.to_file("flat.gpkg")
    assert " --where " in command("simulate nested.gpkg --population flat.gpkg -o o.gpkg").text


def test_an_exact_copy_is_counted_once(caplog):
    twice = pd.concat([FLAT, FLAT[:1]])
    twice.to_file("twice.gpkg")
    zones = geomob.read_tessellation("twice.gpkg", relevance="population")
    assert zones["relevance"].to_dict() == {"XX1": 1200, "XX2": 800}
    assert "Left out 1 polygon that the layer lists again" in caplog.text
    assert list(geomob.add_relevance(FLAT, twice)["relevance"]) == pytest.approx([1200, 800])
    assert "Outside" not in caplog.text


def test_a_place_listed_for_each_year_is_not_added_to_itself():
    rows = "".join(f"{i},{y},10.{i},45.1,{i * y}\n" for i in (1, 3) for y in (2011, 2021))
    file = saved("id,year,lon,lat,pop\n" + rows)
    with pytest.raises(geomob.InputError, match='`where` "year = 2021"'):
        geomob.read_tessellation(file, relevance="pop", id="id")
    with pytest.raises(geomob.InputError, match='`where` "year = 2021"'):
        geomob.add_relevance(FLAT, file)
    assert list(geomob.add_relevance(FLAT, file, where="year = 2021")["relevance"]) == [2021, 6063]


def test_slivers_specks_enclaves_and_empty_polygons_are_harmless():
    town = shapely.box(10.05, 45.05, 10.15, 45.15)
    speck = shapely.box(10.3, 45.1, 10.30001, 45.10001)
    west, east = strips((0, 2.1), (1.9, 4)).geometry
    zones = polygons(west - town, town, east, speck, relevance=[5.0, 7, 8, 0])
    assert Territory(zones).relevance.sum() == 20
    framed = NESTED.assign(population=[0, 1200, 800])
    assert list(geomob.add_relevance(FLAT, framed)["relevance"]) == pytest.approx([1200, 800])


def test_an_outline_or_a_boundary_may_overlap():
    boundary = NESTED.rename(columns={"population": "relevance"})
    visits = geomob.simulate(
        NESTED, geomob.SpatialEPR(), boundary=boundary, agents=5, steps=5, seed=1
    )
    assert visits["lon"].between(10, 10.4).all()
    assert list(Territory(NESTED).own_share) == pytest.approx([1, 0, 0])


def test_starts_count_land_once_in_an_outline_that_overlaps():
    outline = strips((0, 4), (0, 2))

    def in_the_west(land, **options):
        starts = geomob.simulate(land, "s-epr", agents=2000, steps=0, seed=1, **options)
        return (starts["lon"] < 10.2).mean()

    assert in_the_west(outline, spread="even") == pytest.approx(0.5, abs=0.04)
    assert in_the_west(outline) == pytest.approx(in_the_west(outline[:1]), abs=0.04)


def test_records_are_not_totalled_by_a_region_and_its_parts(visits):
    for total in (geomob.count_flows, geomob.occupancy, geomob.prepare):
        with pytest.raises(geomob.InputError, match="zones overlap"):
            total(visits, NESTED)


def test_one_copy_among_many_zones_is_found_and_workers_do_not_search_again():
    x, y = np.mgrid[:100, :100].reshape(2, -1) / 100
    boxes = shapely.box(x, y, x + 0.01, y + 0.01)
    territory = Territory(polygons(*boxes, boxes[77]))
    assert (list(territory.overlaps.part), list(territory.overlaps.whole)) == ([10_000], [77])
    assert "overlaps" in vars(pickle.loads(pickle.dumps(territory)))
