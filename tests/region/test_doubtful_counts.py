"""What is no count of people or trips is asked about, and the advice gives the right total."""

import re

import numpy as np
import pandas as pd
import pytest
import shapely
from support import flow_counts, polygons, saved

import geomob
from geomob.errors import InputError

CODES, PEOPLE = ["01001", "01002", "01003", "01004"], [1200, 2500, 3100, 4700]
BOXES = [shapely.box(10 + i, 45, 11 + i, 46) for i in range(5)]
ZONES = polygons(*BOXES[:4]).set_axis(pd.Index(CODES, name="id"))
FLOWS = np.array([[100, 20, 10], [30, 200, 10], [10, 15, 300]])


def advised(read, *arguments):
    """Return each `where` that a refusal offers."""
    with pytest.raises(InputError) as refusal:
        read(*arguments)
    return re.findall(r'`where` "(.*?)"', str(refusal.value))


def census(header, row):
    return saved("\n".join([header, *map(row, CODES, PEOPLE)]) + "\n")


def people(file, **options):
    return list(geomob.add_relevance(ZONES, file, **options)["relevance"])


def pairs(matrix):
    return saved(matrix.stack().rename_axis(["origin", "destination"]).rename("flow").to_csv())


@pytest.mark.parametrize("sides", [[0], [1], [0, 1]])
def test_a_total_of_flows_is_found_under_any_name(sides):
    matrix = pd.DataFrame(FLOWS, ["01", "02", "03"], ["01", "02", "03"])
    for axis in sides:
        matrix.loc(axis)["00"] = matrix.sum(axis=axis)
    without, kept = advised(geomob.read_flows, file := pairs(matrix))
    assert geomob.read_flows(file, where=without)["flow"].sum() == FLOWS.sum()
    assert len(geomob.read_flows(file, where=kept)) == matrix.size


def test_a_city_with_half_of_the_trips_is_no_total():
    matrix = pd.DataFrame(FLOWS + np.diag([435, 0, 0]), [*"ABC"], [*"ABC"])
    assert len(geomob.read_flows(pairs(matrix))) == 9


@pytest.mark.parametrize("marks", [(999999999, 0), (99999, 99999)])
def test_a_placeholder_is_no_flow(marks):
    file = saved("origin,destination,flow\nA,B,5\nA,C,{}\nB,C,{}\n".format(*marks))
    (where,) = advised(geomob.read_flows, file)
    assert geomob.read_flows(file, where=where)["flow"].sum() == 5
    assert len(geomob.read_flows(file, where=where.replace("<", "<="))) == 3


@pytest.mark.parametrize(
    ("corner", "options", "first"),
    [("Arbeitsort \\ Wohnort", {}, 4), ("Lieu de travail", {}, 4), ("Résidence / travail", {}, 2),
     ("", {"destination": 0}, 4), ("Cel", {"destination": "Cel"}, 4), ("To", {"origin": 0}, 2)],
)  # fmt: skip
def test_a_matrix_is_read_the_way_that_its_corner_or_its_user_says(corner, options, first):
    flows = geomob.read_flows(saved(f"{corner},A,B\nA,1,2\nB,4,5\n"), **options)
    assert flow_counts(flows)["AB"] == first


def test_two_unknown_names_in_a_corner_are_asked_about():
    with pytest.raises(InputError, match="`destination` 0"):
        geomob.read_flows(saved("Praca / Dom,A,B\nA,1,2\nB,4,5\n"))


def test_a_zone_in_parts_counts_once():
    layer = polygons(*BOXES, name=[*"ABCDD"], population=[*PEOPLE, 4700], area=np.arange(5.0))
    layer.to_file("parts.gpkg")
    with pytest.raises(InputError, match="`id` name"):
        geomob.read_tessellation("parts.gpkg", relevance="population")
    with pytest.raises(InputError, match="Dissolve"):
        people(layer)
    zones = geomob.read_tessellation("parts.gpkg", relevance="population", id="name")
    assert list(zones["relevance"]) == PEOPLE
    assert zones.geometry["D"].equals(BOXES[3] | BOXES[4])
    assert len(geomob.read_tessellation("parts.gpkg", relevance="population", id="row_number")) == 5


def test_namesakes_are_not_joined_where_other_zones_keep_their_islands_in_one_row():
    apart = [shapely.box(x, 45, x + 0.1, 45.1) for x in (10, 11, 12, 13)]
    polygons(*apart, name=[*"ABCC"]).to_file("parts.gpkg")
    assert len(geomob.read_tessellation("parts.gpkg", id="name")) == 3
    polygons(apart[0] | apart[1], *apart[2:], name=[*"ACC"]).to_file("namesakes.gpkg")
    with pytest.raises(InputError, match="repeat an id"):
        geomob.read_tessellation("namesakes.gpkg", id="name")


def test_a_total_with_coordinates_is_no_place():
    places = {"lon": [10.5, 11.5, 12.5, 13.5, 12.1], "lat": 45.5, "population": [*PEOPLE, 11500]}
    file = saved(pd.DataFrame(places).to_csv(index=False))
    (where,) = advised(people, file)
    assert people(file, where=where) == PEOPLE
    with pytest.raises(InputError, match="If it is a total"):
        geomob.read_tessellation(file, relevance="population")


def test_units_are_heeded():
    assert people(census("geo,unit,pop", lambda c, n: f"{c},THS,{n / 1000}")) == PEOPLE
    with pytest.raises(InputError, match="a rate"):
        people(census("geo,unit,pop", lambda c, n: f"{c},PC,{n / 115}"))
    with pytest.raises(InputError, match="may not be a count"):
        people(census("geo,Population (%)", lambda c, n: f"{c},{n / 115}"))
    both = census("geo,Population,Population (%)", lambda c, n: f"{c},{n},{n / 115}")
    assert people(both) == PEOPLE


def test_groups_add_up_but_never_with_their_total():
    halves = census("code,sex,pop", lambda c, n: f"{c},M,{n // 2}\n{c},F,{n // 2}")
    assert people(halves, where=advised(people, halves)[-1]) == PEOPLE
    with pytest.raises(InputError, match="more than one row"):
        people(census("code,sex,pop", "{0},M,1\n{0},T,{1}".format), where="sex IN ('M', 'T')")


@pytest.mark.parametrize("code", ["IT{}", "{} Alba"])
def test_dressed_codes_and_thousands_need_no_editing(code):
    file = census("geo;population", lambda c, n: f"{code.format(c)};{n / 1000:.3f}")
    with pytest.raises(InputError, match="`decimal`"):
        people(file, code="geo")
    assert people(file, code="geo", decimal="comma") == PEOPLE


def test_withheld_counts_can_be_left_out():
    file = census("code,population", lambda c, n: f"{c},{'..' if n == 2500 else n}")
    assert people(file, where=advised(people, file)[0]) == [1200, 0, 3100, 4700]
