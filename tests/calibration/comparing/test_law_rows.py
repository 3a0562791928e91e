import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import on_equator

import geomob


def test_hand_worked_rows():
    observed = on_equator([0, 150, 0, 0, 2150, 2152, 7], hours=[0, 1, 12, 36, 38, 720, 721])
    simulated = on_equator([0, 150, 0, 150], hours=[24, 25, 48, 73])
    table = geomob.compare(observed, {"sim": simulated}, timezone="UTC").table
    assert table.loc["return_peak_24h":"fast_long_move_share", "observed"].to_dict() == {
        "return_peak_24h": 2,
        "places_at_30_days": 4,
        "long_move_share": 4 / 5,
        "fast_long_move_share": 2 / 4,
    }
    assert table.loc["hours_of_day_overlap", "sim"] == pytest.approx(4 / 7)
    assert table.loc["hours_of_week_overlap", "sim"] == pytest.approx(1 / 7)
    assert table.loc["return_times_overlap", "sim"] == pytest.approx(1 / 2)
    assert table.loc["rank_frequency_overlap", "sim"] == pytest.approx(4 / 7)
    assert table.loc["mean_ks", "sim"] == pytest.approx(table["sim"][:5].mean())


def test_the_laws_of_a_comparison_are_the_public_measures(visits):
    result = geomob.compare(visits, {"same": visits}, weight="dwell")
    law = geomob.visitation_law(visits)
    for name, table in result.laws["same"].items():
        expected = law.table if name == "visitation_law" else getattr(geomob, name)(visits)
        assert_frame_equal(table, expected)
    assert result.table.loc["visitation_exponent", "observed"] == law.exponent
    assert (result.table["same"].filter(like="overlap") == 1).all()


def test_runs_are_averaged_over_consecutive_seeds(visits, tuscany):
    each = [geomob.compare(visits, "d-epr", tuscany, runs=1, seed=seed) for seed in (5, 6, 7)]
    result = geomob.compare(visits, "d-epr", tuscany, seed=5)
    expected = np.mean([own.table["d-epr"] for own in each], axis=0)
    assert list(result.table["d-epr"]) == pytest.approx(list(expected), nan_ok=True)
    assert_frame_equal(result.residuals, each[0].residuals)


def test_more_people_than_groups_give_the_same_in_any_batches(tuscany):
    people = geomob.simulate(tuscany, "d-epr", agents=700, steps=9, seed=1)
    batches = [batch for _, batch in people.groupby(people["user"] // 300)]
    whole, batched = (geomob.compare(own, "d-epr", tuscany, runs=1) for own in (people, batches))
    assert_frame_equal(batched.with_intervals, whole.with_intervals, atol=1e-4)


def test_s_epr_stays_inside_a_boundary_among_towers(visits, tuscany, caplog, command):
    towers = geomob.visited_places(visits, min_people=1)
    west = tuscany[tuscany.to_crs(4326).bounds["maxx"] < 11]
    result = geomob.compare(visits, ["s-epr", "d-epr"], towers, boundary=west, runs=1)
    far_east = result.residuals[towers.geometry.x > 11.5]
    assert far_east["s-epr_visits"].sum() == 0 < far_east["d-epr_visits"].sum()
    assert "start at the nearest place inside" in caplog.text
    flags = "--model s-epr --boundary sample_data/tuscany.shp --runs 1 -o scores.csv"
    assert command(f"compare sample_data/simulated_calls.csv.gz {flags}").code == 0
    scores = pd.read_csv("scores.csv", index_col=0).loc["mean_ks"]
    assert 0 < scores["s-epr_low"] < scores["s-epr"] < scores["s-epr_high"]


def test_options_that_cannot_apply_are_refused(visits, tuscany, survey):
    for observed, rival, name, value in (
        (visits, "d-epr", "boundary", tuscany),
        (visits, "d-epr", "runs", 0),
        (visits, "d-epr", "timezone", "Rome"),
        (visits, "d-epr", "hold_out", 0.001),
        (visits, "d-epr", "hold_out", 50),
        (visits, visits, "runs", 2),
        (survey, "daily", "runs", 2),
        (survey, "daily", "hold_out", True),
    ):
        with pytest.raises(geomob.InputError, match=f"`{name}`"):
            geomob.compare(observed, rival, **{name: value})
