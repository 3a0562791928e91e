import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_frequencies, assert_power_law, paths, places

import geomob

POINT = places([10], [45])


@pytest.mark.parametrize(("beta", "tau", "least"), [(0.8, 17, 1 / 3), (0, 2, 0.01), (2.5, 500, 1)])
def test_waits_follow_the_truncated_power_law(beta, tau, least):
    model = geomob.EPR(beta=beta, tau_hours=tau, min_wait_hours=least)
    visits = geomob.simulate(POINT, model, agents=100, steps=2000, seed=2)
    waits = visits.groupby("user")["time"].diff().dropna() / pd.Timedelta(hours=1)
    assert_power_law(waits, 1 + beta, least, tau)


def test_a_run_starts_on_time_and_its_durations_fill_it_exactly():
    start = pd.Timestamp("2024-03-31T01:00+02:00")
    visits = geomob.simulate(POINT, geomob.EPR(), agents=300, start_time=start, seed=1)
    people = visits.groupby("user")
    assert (people["time"].first() == start).all()
    assert (people["duration"].sum() == pd.Timedelta(hours=2160)).all()
    assert visits["time"].max() <= start + pd.Timedelta(hours=2160)
    assert len(visits) / 300 == pytest.approx(1400, rel=0.02)


@pytest.mark.parametrize("model", [geomob.EPR(), geomob.DensityEPR(explore="unvisited")])
def test_the_chance_to_explore_falls_with_the_locations_known(model, italy):
    visits = geomob.simulate(italy, model, agents=3000, steps=100, seed=3)
    is_new = paths(visits.assign(new=~visits.duplicated(["user", "location"])), "new")
    known, explored = is_new.cumsum(axis=1)[:, :-1].ravel(), is_new[:, 1:].ravel()
    for count in (1, 2, 5, 20):
        trials = explored[known == count]
        assert stats.binomtest(trials.sum(), len(trials), 0.6 * count**-0.21).pvalue > 1e-3


def test_exploring_a_known_location_does_not_add_to_the_count():
    model = geomob.DensityEPR(rho=1, gamma=1)
    path = paths(geomob.simulate(places([1, 2], 1), model, agents=200, steps=2000, seed=1))
    # Half of the steps explore and so move, and half of the returns do.
    assert (np.diff(path) != 0).mean() == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize("return_to_current", [True, False])
def test_returns_are_in_proportion_to_visits(return_to_current):
    model = geomob.EPR(return_to_current=return_to_current)
    path = paths(geomob.simulate(POINT, model, agents=100_000, steps=5, seed=4)) % 10**9
    past, chances = ([0, 0, 1, 0, 2], [3, 1, 1]) if return_to_current else ([0, 1, 0, 2], [2, 1, 0])
    after = path[(path[:, : len(past)] == past).all(axis=1), len(past)]
    assert_frequencies(after[after < 3], chances)
    assert (np.diff(path) == 0).any() == return_to_current
