from contextlib import closing

import numpy as np
import pytest

from geomob.measures.population import pair_counts


@pytest.mark.parametrize("zones", [50, 100_000])
@pytest.mark.parametrize("room", [700, 10**6])
def test_counts_are_exact_whether_or_not_they_spill(monkeypatch, zones, room):
    monkeypatch.setattr(pair_counts, "WORDS_IN_MEMORY", room)
    pairs = (np.random.default_rng(0).zipf(1.3, 20_000) % 10**6 * 7_654_321) % zones**2
    expected = np.unique(pairs, return_counts=True)
    with closing(pair_counts.PairCounter(zones)) as counter:
        for piece in np.array_split(pairs, 7):
            counter.add(pair_counts.run_of(piece))
        np.testing.assert_array_equal(np.hstack(list(counter)), expected)
        busiest, distinct = counter.busiest(10)
    assert list(busiest.counts) == sorted(expected[1])[-10:]
    assert distinct == len(expected[0])


def test_a_count_may_outgrow_its_word():
    with closing(pair_counts.PairCounter(2**21)) as counter:
        counter.add(pair_counts.run_of(np.repeat([5, 2**42 - 1], [3, 5_000_000])))
        assert np.hstack(list(counter)).tolist() == [[5, 2**42 - 1], [3, 5_000_000]]
