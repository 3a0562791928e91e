import re
from pathlib import Path

import numpy as np
import pytest
import shapely
from reports_support import data_in, maps_in, paths_of
from support import districts, outline, polygons, towns

import geomob
from geomob.report import page as pages
from geomob.report.explorable import shapes
from geomob.report.explorable.measures import Measure, shading
from geomob.report.explorable.names import place_labels
from geomob.report.inputs import CHECKED, checks_of, inputs_of
from geomob.report.page import Page
from geomob.territory.territory import Territory

pytestmark = pytest.mark.rough


def mapped(zones):
    page = Page("A map")
    page.map(zones, [Measure("Rows", np.arange(len(zones)))], "A caption.")
    return page.html()


def legend_of(measure, count):
    shaded = shading(measure, count, on_roads=False)
    return [shaded["classes"][own]["label"] for own in shaded["class_of"][0]]


def test_an_amount_falls_in_the_class_that_ends_at_it():
    measure = Measure("Minutes", [0, 10, 10.1, 31, np.inf], breaks=[10, 30], blank="no route")
    assert legend_of(measure, 5) == ["up to 10", "up to 10", "10 to 30", "over 30", "no route"]


def test_gains_and_losses_are_classed_alike_and_noise_is_grey():
    clear = [True, True, True, True, False]
    measure = Measure("People", [-300, 300, 50, -5, 9000], is_change=True, clear=clear)
    assert legend_of(measure, 5) == [
        "over 100 fewer", "over 100 more", "20 to 100 more", "up to 20 fewer", "no clear change",
    ]  # fmt: skip


def test_values_keep_three_digits():
    values = [123456, 0.012345, -9.876, np.nan]
    assert shading(Measure("", values), 4, False)["values"] == [[123000, 0.0123, -9.88, None]]


def test_a_coarse_grid_opens_no_gap_between_zones(monkeypatch):
    monkeypatch.setattr(shapes, "MOST_VERTICES", 300)
    north = np.linspace(0, 1, 2000)
    border = list(zip(0.5 + 0.1 * np.sin(9 * north), north, strict=True))
    halves = [shapely.Polygon([(side, 1), (side, 0), *border]) for side in (0, 1)]
    rings = paths_of(maps_in(mapped(polygons(*halves)))[0]["ground"]["zones"])
    west, east = map(shapely.Polygon, rings)
    assert 50 < sum(map(len, rings)) <= 300
    whole = west.union(east)
    assert whole.area == pytest.approx(whole.envelope.area) == pytest.approx(west.area + east.area)


def test_fiji_is_in_one_piece_with_its_towns_on_both_sides_of_180():
    zones = polygons(shapely.box(177, -19, 180, -16), shapely.box(-180, -19, -178, -16))
    (own,) = maps_in(mapped(zones))
    west, east = (ring[:, 0] / 111_195 for ring in paths_of(own["ground"]["zones"]))
    assert [west.min(), west.max(), east.min(), east.max()] == pytest.approx(
        [-2.5, 0.5, 0.5, 2.5], abs=1e-3
    )
    names = own["ground"]["names"]
    assert names["x"][names["text"].index("Suva")] / 111_195 == pytest.approx(-1.07, abs=0.03)


def test_geonames_is_credited_only_if_it_names_a_town():
    assert "GeoNames" in mapped(outline(11, 43.6, 11.4, 43.9))
    assert "GeoNames" not in mapped(districts(Alba=(0, 0, 5, 5)))


def test_a_zone_with_no_name_goes_by_a_town_that_is_near():
    zones = polygons(shapely.box(11.24, 43.76, 11.27, 43.79), shapely.box(9.2, 43.6, 9.3, 43.7))
    assert list(place_labels(Territory(zones))) == ["zone 0 (near Florence)", "zone 1"]


def test_the_places_of_real_people_are_nowhere_in_the_file():
    homes = towns(Hideaway=(0, 0), Clinic=(3, 0))
    homes.attrs["is_real"] = True
    scenario = geomob.Scenario([geomob.Change(kind="stay_home")])
    result = geomob.what_if(homes, "daily", scenario, agents=200, hours=24, seed=1)
    for page in (mapped(homes), geomob.write_report("r.html", result).path.read_text("utf-8")):
        assert data_in(page) == {} and "Hideaway" not in page and "Use public zones" in page


def test_too_many_zones_get_no_map(monkeypatch):
    monkeypatch.setattr(pages, "MOST_ZONES", 1)
    page = mapped(towns(A=(0, 0), B=(3, 0)))
    assert maps_in(page) == [] and "no map of over 1 zones" in page


def test_the_box_tells_what_was_given_from_what_was_not():
    zones = towns(A=(0, 0), B=(3, 0)).assign(posts=[1, 2])
    rows = inputs_of(geomob.Region(zones, jobs="posts").inputs["jobs"].record, zones)
    assert rows["jobs"][1:] == ("given", "The zones' column 'posts'.")
    assert rows["population"][1:] == ("given", "2,000 in all, in the zones.")
    assert {rows[name].status for name in ("cars", "roads", "transit", "week")} == {"assumed"}
    assert "gateways" not in rows and inputs_of({}, zones, True)["population"].status == "estimated"
    assert CHECKED["change"] in checks_of({"model": "daily", "scenario_sha256": "1f"})
    assert CHECKED["change"] not in checks_of({"model": "daily"})


@pytest.mark.parametrize(
    ("check", "page", "pattern"),
    [
        ("days", "residents", r"weekday \((\S+) in the survey\) \| (\S+) \|"),
        ("days", "residents", r"of 2011(?: \| (\d+)){3}.*\n.* jobs(?: \| (\d+)){3}"),
        ("commuting", "residents", r"only \| 0.(\d+) .* 0.(\d+) .\n. Jobs . 0.(\d+) .* 0.(\d+)"),
        ("traffic", "traffic", r"(?s)\| 335 \| (\d+) .*?\| 177 \| (\d+)"),
        ("times", "roads", r"profile is (\S+%)"),
        ("times", "roads", r"cafein is (\S+%)"),
    ],
)  # fmt: skip
def test_the_checks_quote_the_manual(check, page, pattern):
    manual = (Path(__file__).parents[2] / f"docs/{page}.md").read_text("utf-8")
    assert all(f" {own}" in CHECKED[check] for own in re.search(pattern, manual).groups())
