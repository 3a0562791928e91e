import numpy as np
import pandas as pd
import pytest
from shapely import box
from support import on_equator, polygons

import geomob
from geomob.calibration import matching


@pytest.mark.rough
@pytest.mark.parametrize(
    "options", [{"weight": "dwell"}, {"method": "svm"}, {"k": 3, "method": "em", "weight": "dwell"}]
)
def test_compare_classes_people_as_analyze_does(italy, options):
    # In a whole country, every method finds both classes, and a k at which they balance.
    visits = geomob.simulate(italy, "epr", agents=100, steps=199, seed=1)
    analysis = geomob.analyze(visits, **options)
    expected = [(analysis.people["kind"].dropna() == "returner").mean(), analysis.balance_k]
    table = geomob.compare(visits, {"same": visits}, **options).table
    for column in ("observed", "same"):
        assert list(table.loc[["returner_share", "balance_k"], column]) == expected


def test_time_outside_the_zones_is_nobodys_dwell():
    visits = on_equator([0, 500, 20, 0], hours=[0, 1, 11, 14])
    zones = polygons(box(9.9, -1, 10.1, 1), box(10.1, -1, 10.3, 1))
    result = geomob.compare(visits, visits, zones, weight="dwell")
    assert list(result.samples["observed"]["home_share"]) == [0.75]


def test_the_mixed_model_is_fitted_to_the_weight_asked_for(tuscany, command, monkeypatch):
    monkeypatch.setattr(matching, "_VISITS_PER_TRIAL", 10_000)
    visits = geomob.simulate(tuscany, geomob.MixedEPR(), agents=150, steps=40, seed=1)
    at_home = visits["location"] == visits.groupby("user")["location"].transform("first")
    visits["duration"] = pd.to_timedelta(np.where(at_home, 10, 1), unit="h")
    geomob.export("stays.parquet", visits)
    assert command("fit stays.parquet --weight dwell -o fitted.json").code == 0
    rivals = "--model fitted.json --model mixed --runs 1"
    command(f"compare stays.parquet --weight dwell {rivals} -o scores.csv")
    scores = pd.read_csv("scores.csv", index_col=0).loc["ks_home_share"]
    # By visits, the model that made these people could not be beaten.
    assert scores["fitted"] < scores["mixed"] / 2


@pytest.mark.parametrize("option", [{"k": 3}, {"weight": "dwell"}])
def test_a_fit_by_likelihood_refuses_options_that_it_cannot_use(visits, option):
    with pytest.raises(geomob.InputError, match="ranks no locations"):
        geomob.fit(visits, model="d-epr", **option)


def test_no_agents_is_refused_and_not_taken_for_the_default(visits):
    with pytest.raises(geomob.InputError, match="`agents`"):
        geomob.compare(visits, "d-epr", agents=0)


def test_the_table_of_models_says_which_can_be_fitted(visits, command):
    with pytest.raises(geomob.InputError, match=r"one of 'd-epr', 's-epr', 'epr', 'mixed'\."):
        geomob.fit(visits, model="collective")
    assert "collective" in command("compare --help").text
    assert "collective" not in command("fit --help").text


def test_a_model_that_stays_inside_needs_polygons(visits):
    with pytest.raises(geomob.InputError, match="give polygons"):
        geomob.fit(visits, model="s-epr")
    with pytest.raises(geomob.InputError, match="give polygons"):
        geomob.compare(visits, "s-epr")
