"""The rule of five, against plain counting."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from geomob.measures.laws.entries import Entries
from geomob.report import crowds


def random_entries(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 300)
    person = rng.zipf(1.2, size) % rng.integers(2, 2000)
    return Entries(person, rng.geometric(0.15, size), rng.choice([0, 0.5, 1, 40], size))


def people_at(entries, chosen):
    return len(set(entries.person[chosen & (entries.amount > 0)]))


def test_every_bin_holds_five_people_and_five_lie_at_or_beyond_each_end():
    drawn = 0
    for entries in map(random_entries, range(100)):
        bins = crowds.bins(entries)
        if not len(bins.low):
            continue
        drawn += 1
        key = entries.key.clip(bins.low[0], bins.high[-1] - 1)
        assert (bins.high[:-1] <= bins.low[1:]).all()
        for low, high in zip(bins.low, bins.high, strict=True):
            assert people_at(entries, (low <= key) & (key < high)) >= 5
    assert drawn > 80


def test_a_bin_with_its_own_crowd_stays_narrow():
    bins = crowds.bins(
        Entries(np.arange(48), np.repeat([0, 7, 20, 21, 22, 90], [20, 2, 20, 2, 2, 2]))
    )
    assert [own.tolist() for own in bins] == [[0, 20, 21], [1, 21, 22], [22, 20, 6], [0, 0, 1]]


def test_totals_are_those_of_the_keys_that_five_people_add_to():
    for entries in map(random_entries, range(50)):
        for key, total in crowds.totals(entries).items():
            assert people_at(entries, entries.key == key) >= 5
            assert 0 < total <= entries.amount[entries.key == key].sum() + 1e-9


@pytest.mark.parametrize(("rare", "share"), [(4, 1), (5, 0.8)])
def test_what_shares_leave_over_is_a_crowd_or_nothing(rare, share):
    keys = np.append(np.zeros(20, np.int64), 1 + np.arange(rare))
    assert crowds.shares(Entries(np.arange(len(keys)), keys)).to_dict() == approx({0: share})


def test_a_mean_is_exact_unless_somebody_stands_out():
    values, weights = np.array([3, 4, 5, 6, 7, 9.0]), np.array([1, 2, 1, 2, 1, 2])
    assert crowds.mean_and_deviation(values, weights)[0] == approx(np.average(values, 0, weights))
    assert crowds.mean_and_deviation([1, 1, 1, 1, 1, 1e6], np.ones(6))[0] == approx(8 / 6)
    assert crowds.mean_and_deviation([1, 1, 1, 1, 1, 2], [1, 1, 1, 1, 1, 1e6])[0] == approx(11 / 8)
    assert np.isnan(crowds.mean_and_deviation([1, 2, 3, 4, 5, np.nan], [1, 1, 1, 1, 0, 1])[0])


def test_a_quantile_is_the_mean_of_five_who_are_not_at_either_end():
    values = 10 + np.arange(13.0) ** 2 / 10
    found = crowds.quantiles(values, np.ones(13), [0.25, 0.5, 0.75])
    assert found == approx([np.nan, values[4:9].mean(), np.nan], nan_ok=True)
    heavy_first = np.repeat([3, 1], [25, 75])
    assert crowds.quantiles(np.arange(100), heavy_first, [0.5]) == approx([24])


def test_shares_of_the_same_people_never_differ_by_one_to_four():
    for people in range(5, 60):
        for first in range(0, people + 1, 3):
            exact = np.arange(people + 1)
            shown = people * crowds.stepped_shares(exact / people, np.ones(people), first / people)
            is_safe = (np.minimum(exact, people - exact) >= 5) | np.isin(exact, [0, people])
            assert pd.notna(shown).tolist() == is_safe.tolist()
            assert np.abs(shown - exact)[is_safe].max() < 5
            assert np.diff(np.unique(shown[is_safe].round(3))).min() >= 5
            assert not is_safe[first] or shown[first] == approx(first)
