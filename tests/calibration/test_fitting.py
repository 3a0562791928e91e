import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from support import on_equator, places, polygons

import geomob
from geomob.calibration import matching

WALK = {"rho": 0.5, "gamma": 0.3, "beta": 0.6, "tau_hours": 10}
SMALL_ISLAND = polygons(shapely.box(10, 43, 10.4, 43.2))
TOWNS = places(*np.random.default_rng(0).uniform([[10], [43], [1]], [[12], [45], [99]], (3, 150)))
PUBLISHED = [
    (geomob.DensityEPR(exponent=1.6, **WALK), TOWNS),
    (geomob.DensityEPR(exponent=2.5, return_to_current=False, **WALK), TOWNS),
    (geomob.DensityEPR(exponent=2.5, explore="unvisited", **WALK), TOWNS),
    (geomob.EPR(alpha=0.3, **WALK), TOWNS),
    (geomob.SpatialEPR(alpha=0.7, return_to_current=False, **WALK), SMALL_ISLAND),
]


def fitted_to(model, zones, **run):
    """Fit from a start that shares only the model's rules."""
    rules = {
        name: getattr(model, name)
        for name in ("explore", "return_to_current")
        if hasattr(model, name)
    }
    return geomob.fit(geomob.simulate(zones, model, **run), zones, model=type(model)(**rules))


@pytest.mark.parametrize(("model", "zones"), PUBLISHED)
def test_known_parameters_are_recovered(model, zones):
    fitted = fitted_to(model, zones, agents=800, hours=200, seed=1)
    assert len(fitted.intervals) == 5
    for name, (low, high) in fitted.intervals.items():
        truth = getattr(model, name)
        assert abs(getattr(fitted, name) - truth) < high - low < 0.2 * truth, name


@pytest.mark.parametrize(("model", "zones"), PUBLISHED)
def test_intervals_cover_the_truth_about_as_often_as_they_claim(model, zones):
    fits = [fitted_to(model, zones, agents=30, hours=100, seed=seed) for seed in range(40)]
    covered = np.array(
        [
            [low <= getattr(model, name) <= high for name, (low, high) in fit.intervals.items()]
            for fit in fits
        ]
    )
    assert 0.9 <= covered.mean() <= 0.99
    assert covered.mean(axis=0).min() >= 0.82


def test_the_default_model_matches_people_it_was_not_fitted_to(italy):
    truth = geomob.MixedEPR(rho=0.5, gamma=0.4, reach_km=20, far=0.1, home=0.3, beta=0.2)
    seen, unseen = (
        geomob.simulate(italy, truth, agents=600, steps=60, seed=seed) for seed in (1, 2)
    )
    fitted = geomob.fit(seen, italy)
    rivals = {"fitted": fitted, "start": geomob.MixedEPR()}
    scores = geomob.compare(unseen, rivals, italy, runs=1).table
    assert scores.loc["mean_ks", "fitted"] < 0.07 < 0.2 < scores.loc["mean_ks", "start"]
    assert scores.loc["ks_wait_hours", "fitted"] < 0.03

    fitted.save("model.json")
    saved = json.loads(Path("model.json").read_text())["parameters"]
    assert len(saved.pop("rhythm")) == 168
    assert all(map(np.isscalar, saved.values()))
    assert geomob.load_model("model.json") == replace(fitted, intervals=None)


def test_the_law_of_waits_is_fitted_around_a_parameter_that_is_held():
    truth = geomob.MixedEPR(beta=0.6, tau_hours=10)
    visits = geomob.simulate(TOWNS, truth, agents=200, steps=60, seed=1)
    rest = {name: getattr(truth, name) for name in [*matching._CEILINGS, "min_wait_hours"]}

    def holding(**fixed):
        fitted = geomob.fit(visits, TOWNS, fixed=rest | fixed | {"rhythm": None})
        assert fitted == replace(fitted, **rest, **fixed)
        assert set(fitted.intervals) == {"beta", "tau_hours"} - set(fixed)
        return fitted

    assert holding(beta=0.6).tau_hours == pytest.approx(10, rel=0.2)
    assert holding(tau_hours=10).beta == pytest.approx(0.6, abs=0.03)
    # With more long waits from one parameter, the other must make fewer.
    assert holding(beta=0).tau_hours < 5
    assert holding(tau_hours=1000).beta > 0.65
    assert holding(beta=0, tau_hours=1000).tau_hours == 1000


def test_too_little_data_says_how_much_is_needed():
    with pytest.raises(geomob.InputError, match=r"at least 10 moves to a new location.*are 2"):
        geomob.fit(on_equator([0, 1, 0, 2]))


def test_records_that_never_stay_put_are_fitted_so():
    visits = geomob.simulate(TOWNS, PUBLISHED[1][0], agents=200, steps=99, seed=1)
    assert geomob.fit(visits, TOWNS, model="d-epr").rho == pytest.approx(0.5, abs=0.06)


def test_a_model_fitted_in_a_city_keeps_to_its_distances_in_a_country(italy, monkeypatch):
    monkeypatch.setattr(matching, "_ROUNDS", 1)
    city = places(*np.random.default_rng(0).uniform([[12.4], [41.8]], [[12.6], [42]], (2, 200)))
    fitted = geomob.fit(geomob.simulate(city, "mixed", agents=50, steps=40, seed=1), city)
    assert 20 < fitted.range_km < 30
    here, unlimited = (
        geomob.simulate(city, model, agents=50, steps=40, seed=2)
        for model in (fitted, replace(fitted, range_km=None))
    )
    assert here.equals(unlimited)
    agents = geomob.simulate(italy, fitted, agents=200, steps=40, seed=2)
    assert 0 < geomob.jump_lengths(agents).max() <= 2 * fitted.range_km
