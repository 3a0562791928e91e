import numpy as np
import pytest
from pytest import approx
from scipy import stats

from geomob.measures.laws.entries import Entries, as_shares
from geomob.measures.resampling import (
    GROUPS,
    Dealer,
    Draws,
    effective_people,
    resampled_variance,
    share_interval,
    weight_sums,
)


def interval(chosen, weights=None, seed=0):
    weights = np.ones(len(chosen)) if weights is None else weights
    everybody = weight_sums(weights, np.ones(len(chosen), bool))
    return share_interval(weight_sums(weights, chosen), everybody, weights.max(), seed)


def test_hand_worked_sums_and_effective_people():
    weights = np.array([1.0, 1, 4])
    assert list(weight_sums(weights, np.array([False, True, True]))) == [5, 17]
    assert effective_people(weights) == 2


def test_four_people_who_agree_are_not_certain():
    # Half the chance of seeing none in four is 2.5% at this share.
    most = 1 - 0.05 ** (1 / 4)
    assert interval(np.zeros(4, bool)) == approx((0, most), abs=0.015)
    assert interval(np.ones(4, bool)) == approx((1 - most, 1), abs=0.015)


def test_many_people_get_the_normal_interval():
    reach = 1.96 * (0.2 * 0.8 / 10**6) ** 0.5
    assert interval(np.arange(10**6) % 5 == 0) == approx((0.2 - reach, 0.2 + reach), abs=reach / 20)


@pytest.mark.parametrize(("people", "most"), [(4, 0.995), (10, 0.98), (30, 0.965), (200, 0.96)])
def test_intervals_cover_every_true_share_about_as_often_as_they_claim(people, most):
    counts, truths = np.arange(people + 1), np.linspace(0.05, 0.95, 91)[:, None]
    low, high = np.array([interval(np.arange(people) < count) for count in counts]).T
    chances = stats.binom.pmf(counts, people, truths)
    coverage = (chances * ((low <= truths) & (truths <= high))).sum(axis=1)
    assert coverage.min() > 0.92
    assert 0.945 < coverage.mean() < most


@pytest.mark.parametrize("people", [15, 300])
def test_intervals_cover_a_share_that_goes_with_the_weights(people):
    rng, covered = np.random.default_rng(1), []
    for seed in range(400):
        is_heavy = rng.random(people) < 0.25
        chosen = rng.random(people) < np.where(is_heavy, 0.6, 0.1)
        low, high = interval(chosen, np.where(is_heavy, 9.0, 1.0), seed)
        covered.append(low <= 0.75 * 0.6 + 0.25 * 0.1 <= high)
    assert 0.92 < np.mean(covered) < 0.99


def test_the_variance_of_a_mean_is_scaled_to_everybody():
    values = np.random.default_rng(1).normal(0, 3, 10_000)
    found = resampled_variance(lambda rows: values[rows].mean(), len(values), 1, 1000, 100)
    assert found == approx(9 / 10_000, rel=0.15)


def dealt(keys, cuts=()):
    dealer = Dealer()
    for own in np.split(keys, cuts):
        dealer.add({"keys": Entries(np.arange(len(own)), own)}, len(own))
    return dealer.totals["keys"]


@pytest.mark.parametrize("people", [513, 700, 1024, 20_000])
@pytest.mark.parametrize("order", ["sorted", "alternating", "shuffled"])
def test_a_share_varies_as_in_a_sample_whatever_the_order_of_people(people, order):
    keys = np.arange(people) % 2
    if order != "alternating":
        keys = np.sort(keys) if order == "sorted" else np.random.default_rng(0).permutation(keys)
    for draws, slack in ((Draws.with_replacement(people, 1), 0.15), (Draws.halves(people, 1), 0.4)):
        shares = as_shares(draws.totals(dealt(keys), 2))[1:, 0]
        assert shares.std() == approx((0.25 / people) ** 0.5, rel=slack)


@pytest.mark.parametrize("cuts", [[0, 1], [100, 512], [511, 513, 513], [600, 1024]])
def test_a_person_has_one_group_in_any_batches_and_in_every_measure(cuts):
    keys, draws = np.arange(1500), Draws.with_replacement(1500, 1)
    assert np.array_equal(dealt(keys, cuts), dealt(keys))
    assert np.array_equal(draws.totals(dealt(keys, cuts), 1500), draws.counts(keys, keys, 1500))


def test_few_people_have_a_group_each():
    keys = np.arange(GROUPS)
    assert np.array_equal(dealt(keys, [7, 300]).keys % GROUPS, keys)
