import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support import districts, flow_counts, lines, times_table, towns

import geomob

ZONES = towns([600, 1000, 2000], A=(0, 0), B=(1, 0), C=(9, 0))
TIMES = times_table(AB=20, AC=10, BC=40)
ROADS = "sample_data/invented_roads.geojson"


def from_a(model, zones=ZONES, **options):
    flows = flow_counts(geomob.generate_flows(zones, model, **options))
    return [flows.get("AB", 0), flows.get("AC", 0)]


@pytest.mark.parametrize(
    ("model", "odds"),
    [
        (geomob.Gravity(exponent=2), 1 / 8),
        (geomob.Gravity(decay="exponential", scale_minutes=10), 1 / 2 / np.e),
        (geomob.Radiation(), (1000 / 2600 / 3600) / (2000 / 600 / 2600)),
    ],
)
def test_minutes_take_the_place_of_kilometres(model, odds):
    assert from_a(model, travel_times=TIMES) == pytest.approx(
        600 * np.array([odds, 1]) / (1 + odds)
    )


@pytest.mark.parametrize(
    "model", [geomob.Gravity(), geomob.Gravity(exponent=0), geomob.Radiation()]
)
def test_nothing_flows_where_there_is_no_route(model):
    flows = geomob.generate_flows(ZONES, model, travel_times=times_table(AB=5))
    assert flow_counts(flows) == pytest.approx({"AB": 600, "BA": 1000})


def test_doubly_constrained_islands_balance_apart():
    zones = towns([1, 1, 4, 4, 9], A=(0, 0), B=(1, 0), C=(2, 0), D=(3, 0), E=(4, 0))
    flows = geomob.generate_flows(
        zones.assign(jobs=1), geomob.Gravity(constraint="doubly"), inflows="jobs",
        travel_times=times_table(AB=5, CD=5),
    )  # fmt: skip
    assert flow_counts(flows) == pytest.approx({"AB": 1, "BA": 1, "CD": 4, "DC": 4})


def test_the_sea_adds_to_a_distance():
    zones = districts(600, A=(0, 0, 10, 2), B=(10, 0, 20, 2), C=(-8, 0, -2, 2))
    assert from_a(geomob.Gravity(exponent=1), zones) == pytest.approx([525, 75], rel=1e-4)
    assert from_a(geomob.Gravity(exponent=1), zones, sea_km=0) == pytest.approx([300, 300])


@pytest.mark.parametrize("constraint", ["singly", "doubly", "none"])
def test_a_fit_recovers_the_scale_of_minutes(tuscany, constraint):
    zones = tuscany.nlargest(40, "relevance")
    times = geomob.travel_times(zones, ROADS).query("minutes < 120")
    model = geomob.Gravity(constraint=constraint, decay="exponential", scale_minutes=18)
    flows = geomob.generate_flows(zones, model, travel_times=times)
    result = geomob.model_flows(zones, observed=flows, constraint=constraint, travel_times=times)
    assert result.model.scale_minutes == pytest.approx(18, rel=1e-3)
    assert result.common_part == pytest.approx(1, abs=1e-3)
    assert "by travel time" in str(result)


def test_a_scale_has_the_unit_of_the_separation():
    with pytest.raises(geomob.InputError, match="give `scale_minutes`"):
        geomob.model_flows(ZONES, scale_km=5, travel_times=TIMES)
    with pytest.raises(geomob.InputError, match="needs `roads`"):
        geomob.model_flows(ZONES, scale_minutes=5)
    assert (
        geomob.model_flows(ZONES, decay="exponential", travel_times=TIMES).model.scale_minutes == 30
    )


def test_a_map_puts_flows_on_their_roads():
    flows = times_table(AB=1, BA=2, AC=10, CB=100).rename(columns={"minutes": "flow"})
    geomob.write_flows("m.gpkg", flows, ZONES, roads=lines([(0, 0), (20, 0)], speed=50))
    roads = gpd.read_file("m.gpkg", layer="roads")
    assert roads[["trips", "km"]].to_numpy() == pytest.approx(np.array([[13, 1], [110, 8]]), 1e-4)


def test_a_map_refuses_the_routes_of_other_zones():
    result = geomob.model_flows(ZONES, roads=lines([(0, 0), (20, 0)], speed=50))
    with pytest.raises(geomob.InputError, match="other zones"):
        geomob.write_flows("m.gpkg", result.flows, ZONES[::-1], roads=result.routes)


def test_a_zones_trips_are_spread_over_its_streets():
    streets = [[(x / 10, 0), (x / 10, 1)] for x in range(1, 100)]
    roads = lines([(x / 10, 1) for x in range(101)], *streets, speed=50)
    zones = districts(A=(0, -1, 4.95, 2), B=(4.95, -1, 10, 2))
    flows = pd.DataFrame({"origin": ["A"], "destination": ["B"], "flow": [120]})
    geomob.write_flows("m.gpkg", flows, zones, roads=roads)
    loaded = gpd.read_file("m.gpkg", layer="roads")
    assert loaded["trips"].max() == pytest.approx(120)
    assert loaded.query("km > 0.3")["trips"].max() <= 20 + 1e-9
