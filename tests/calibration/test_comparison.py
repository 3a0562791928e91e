import json
from pathlib import Path

import numpy as np
import pyogrio
import pytest
from scipy import stats
from support import on_equator, places

import geomob

pytestmark = pytest.mark.rough


def test_hand_worked_distances_flows_and_residuals():
    observed = on_equator([0, 10, 0], [0, 30, 0])
    result = geomob.compare(observed, {"sim": on_equator([0, 10, 0], [0, 10, 10])})
    scores = result.table["sim"]
    assert list(
        scores[["ks_rg_km", "ks_locations", "ks_home_share", "ks_jump_km", "flows_cpc"]]
    ) == pytest.approx([0.5, 0, 0, 0.5, 0.5])
    assert list(result.residuals["sim_residual"]) == pytest.approx(np.log2([4 / 5, 4 / 2, 1 / 2]))
    assert result.table.loc["ks_rg_km", "floor"] == pytest.approx(0.5**0.5)


def test_a_renamed_simulation_replaces_no_other():
    visits = on_equator([0, 10, 0], [0, 30, 0])
    table = geomob.compare(visits, {"floor_2": visits, "floor": visits}).table
    assert list(table) == ["observed", "floor", "floor_2", "floor_2_2"]


def test_distances_are_scipys(visits, tuscany):
    other = geomob.simulate(tuscany, geomob.DensityEPR(rho=0.3), agents=70, steps=99, seed=2)
    expected = stats.ks_2samp(
        *(geomob.profile(table)["rg_km"] for table in (visits, other))
    ).statistic
    assert geomob.compare(visits, other, tuscany).table.loc["ks_rg_km", "d-epr"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("model", "expected"),
    [(geomob.DensityEPR(rho=0), [0, 3, 5]), (geomob.MixedEPR(rho=0, rho_spread=0), [3, 0, 5])],
)
def test_agents_match_record_counts_and_start_at_first_visits_or_homes(model, expected):
    observed = on_equator([50, 0, 0], [100] * 5)
    result = geomob.compare(observed, model, places([10, 10.45, 10.9], 0))
    assert list(result.residuals[f"{model.name}_visits"]) == expected


def test_the_commands_fit_compare_and_write_a_map_for_qgis(command, qgis_python):
    records = "sample_data/simulated_calls.csv.gz --zones sample_data/tuscany.shp"
    assert "95%" in command(f"fit {records} --model d-epr -o '<b>$x$.json'").text
    assert (
        command(
            f"compare {records} --model '<b>$x$.json' --model s-epr -o r.gpkg --report r.html"
        ).code
        == 0
    )
    assert "<b>" not in Path("r.html").read_text(encoding="utf-8")
    assert list(pyogrio.read_dataframe("r.gpkg", layer="scores"))[3:] == ["<b>$x$", "s-epr"]
    layer = json.loads(
        qgis_python(Path(__file__).parent.parent / "maps/describe_in_qgis.py", "r.gpkg")
    )["residuals"]
    assert layer["painted"] > 1000


def test_a_simulation_of_somewhere_else_is_refused(visits, tuscany):
    with pytest.raises(geomob.InputError, match="lies in a zone"):
        geomob.compare(visits, visits.assign(lon=visits["lon"] + 20), tuscany)


def test_an_agents_point_is_moved_to_a_place_only_as_far_as_the_observed_ones():
    towers = geomob.visited_places(on_equator([0, 10]), min_people=1)
    observed, wild = on_equator([0, 8, 1]), on_equator([0, 9, 5000])
    result = geomob.compare(observed, {"wild": wild}, towers)
    assert list(result.samples["observed"]["jump_km"]) == pytest.approx([10, 10])
    assert list(result.samples["wild"]["jump_km"]) == pytest.approx([10, 4990])
