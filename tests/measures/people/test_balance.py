import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import on_equator

import geomob
from geomob.measures.people.balance import MOST_BALANCE_K, ReturnerShares
from geomob.measures.resampling import weight_sums

COMMUTER, ROVER = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]


def shares_of(s_by_k, method="bisector", seed=0):
    table = pd.DataFrame(s_by_k, columns=range(1, s_by_k.shape[1] + 1))
    weights = np.ones(len(table))
    return ReturnerShares(table, weights, method, weight_sums(weights, s_by_k > 0.5), seed)


@pytest.mark.parametrize("people", [8, 40, 300])
def test_the_interval_covers_the_true_balance_k(people):
    # A person turns returner at each k with a chance of 0.07, so half have done so at k = 11.
    rng, ks, found = np.random.default_rng(1), np.arange(1, MOST_BALANCE_K + 1), []
    for seed in range(60):
        s_by_k = 1.0 * (ks > rng.geometric(0.07, (people, 1)))
        low, high = shares_of(s_by_k, seed=seed).balance_interval()
        found.append((low, high or np.inf))
    low, high = np.transpose(found)
    assert np.mean((low <= 11) & (high >= 11)) > 0.9
    # The median of n such waits has a standard error of 1 / (0.0726 √n).
    assert np.median(high - low) == approx(2 * 1.96 / 0.0726 / people**0.5, rel=0.35)


def test_em_is_less_sure_than_a_fixed_cut_when_there_is_one_peak():
    s_k = np.random.default_rng(1).normal(0.5, 0.1, (500, 1))
    fixed, learnt = (np.ptp(shares_of(s_k, method).interval(1)) for method in ("bisector", "em"))
    assert fixed == approx(2 * 1.96 * 0.5 / 500**0.5, rel=0.05)
    assert learnt > 1.1 * fixed


def test_those_whom_people_stand_for_move_the_share_but_add_no_certainty():
    visits = on_equator(*[COMMUTER] * 10, *[ROVER] * 30)
    plain, many = (geomob.analyze(visits.assign(represents=each)) for each in (1, 1000))
    assert many.returner_share_interval == approx(plain.returner_share_interval)
    assert plain.balance_k_interval == (3, 3)
    tilted = geomob.analyze(visits.assign(represents=np.where(visits["user"] < 10, 3, 1)))
    low, high = tilted.returner_share_interval
    assert (tilted.returner_share, (low + high) / 2) == approx((0.5, 0.5), abs=0.02)
    assert tilted.balance_k_interval == (2, 3)


@pytest.mark.parametrize(("method", "k"), [("svm", 3), ("bisector", 12), ("bisector", 101)])
def test_the_interval_is_about_the_share_by_the_chosen_method_and_k(italy, method, k):
    # The SVM needs people with s_k near 0, and a whole country has room for many.
    visits = geomob.simulate(italy, "epr", agents=200, steps=199, seed=1)
    analysis = geomob.analyze(visits, method=method, k=k)
    low, high = analysis.returner_share_interval
    share = (geomob.profile(visits, method=method, k=k)["kind"] == "returner").mean()
    assert low <= share == analysis.returner_share <= high


def test_the_seed_fixes_the_draws(visits):
    first, again, other = (geomob.analyze(visits, seed=seed) for seed in (1, 1, 2))
    assert first.returner_share_interval == again.returner_share_interval
    assert first.returner_share_interval != other.returner_share_interval
    assert not first.invasion.equals(other.invasion)
