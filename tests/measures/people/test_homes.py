import numpy as np
import pandas as pd
import pytest
from support import on_equator

import geomob


def test_location_ranks():
    ranks = geomob.location_ranks(on_equator([5, 7, 7, 9, 5, 7, 9, 1]))
    assert ranks.drop(columns="user").to_numpy().tolist() == [
        [7, 3, 0.375, 1, 3],
        [5, 2, 0.25, 2, 4],
        [9, 2, 0.25, 3, 2],
        [1, 1, 0.125, 4, 1],
    ]


def test_night_is_on_the_local_clock():
    visits = on_equator([1, 1, 1, 2, 2, 3], [4], hours=[1, 2, 3, 14, 15, 16, 10])
    assert list(geomob.night_home(visits, timezone="UTC")["home"].fillna(-1)) == [1, -1]
    in_tokyo = geomob.night_home(visits, timezone="Asia/Tokyo").iloc[0]
    assert (in_tokyo["home"], in_tokyo["night_share"]) == (2, pytest.approx(2 / 3))
    np.testing.assert_allclose(
        geomob.max_distance_from_home(visits, night_timezone="Asia/Tokyo"), [1, np.nan]
    )


def test_a_stay_counts_the_night_that_it_lasts_through():
    visits = on_equator([1, 2, 2], hours=[18, 30, 46]).assign(
        duration=pd.to_timedelta([12, 16, 1], unit="h")
    )
    assert list(geomob.night_home(visits, timezone="UTC").iloc[0][["home", "night_share"]]) == [
        1,
        0.8,
    ]


def test_entropies():
    visits = on_equator([1, 1, 2, 3], [1, 1, 1, 1, 1, 1])
    assert geomob.entropy(visits).to_numpy() == pytest.approx(np.array([[np.log2(3), 1.5], [0, 0]]))
    assert list(geomob.location_entropy(visits).loc[1]) == pytest.approx([1, 2 - 0.75 * np.log2(3)])


def test_real_entropy_and_its_bound():
    # The sum is of the shortest run from each position that has not been seen before it.
    found = geomob.real_entropy(on_equator([1, 2, 1, 2, 1, 3, 1], [1, 1, 1]))
    assert found["real_bits"][0] == pytest.approx(7 * np.log2(7) / (1 + 1 + 3 + 3 + 2 + 1 + 2))
    bits, bound = found.iloc[0]
    assert -bound * np.log2(bound) - (1 - bound) * np.log2((1 - bound) / 2) == pytest.approx(bits)
    assert found["predictability"][1] == 1


def test_real_entropy_agrees_with_searching_text():
    tracks = np.random.default_rng(0).choice(3, (20, 60), p=[0.7, 0.2, 0.1])
    for bits, track in zip(
        geomob.real_entropy(on_equator(*tracks))["real_bits"], tracks, strict=True
    ):
        text = "".join(map(str, track))
        lengths = [
            next((j for j in range(i + 1, 61) if text[i:j] not in text[:i]), 61) - i
            for i in range(60)
        ]
        assert bits == pytest.approx(60 * np.log2(60) / sum(lengths))
