import numpy as np
import pandas as pd
import pytest

from geomob.measures import sums


@pytest.mark.parametrize("zones", [50, 100_000])
@pytest.mark.parametrize("room", [700, 10**6])
def test_counts_are_exact_whether_or_not_they_spill(monkeypatch, zones, room):
    monkeypatch.setattr(sums, "KEYS_IN_MEMORY", room)
    pairs = (np.random.default_rng(0).zipf(1.3, 20_000) % 10**6 * 7_654_321) % zones**2
    expected = np.unique(pairs, return_counts=True)
    with sums.RunningSums() as total:
        for piece in np.array_split(pairs, 7):
            total.add(sums.sums_of(piece))
        np.testing.assert_array_equal(np.hstack(list(total)), expected)
        _, busiest, distinct = total.largest(10)
    assert list(busiest) == sorted(expected[1])[-10:]
    assert distinct == len(expected[0])


def test_large_keys_and_counts_stay_exact():
    found = sums.sums_of(np.repeat([5, 2**62 + 1], [3, 5_000_000]))
    assert [column.tolist() for column in found] == [[5, 2**62 + 1], [3, 5_000_000]]


@pytest.mark.parametrize("spacing", [1, 10**12])
def test_fractional_weights_add_up_under_keys_of_either_sign(monkeypatch, spacing):
    monkeypatch.setattr(sums, "KEYS_IN_MEMORY", 900)
    rng = np.random.default_rng(0)
    keys, weights = rng.integers(-800, 800, (9, 1000)) * spacing, rng.random((9, 1000))
    with sums.RunningSums() as total:
        for batch in zip(keys, weights, strict=True):
            total.add(sums.sums_of(*batch))
        found = sums.add_sums(total)
    expected = pd.Series(weights.ravel()).groupby(keys.ravel()).sum()
    np.testing.assert_array_equal(found.keys, expected.index)
    np.testing.assert_allclose(found.amounts, expected)
