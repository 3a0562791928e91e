import numpy as np
import pandas as pd
import pytest
from support import km, on_equator

import geomob
from geomob.geo.distances import distances_km

VISITS = on_equator([0, 3, 3, -1], [50, 40], hours=[0, 0.5, 2, 3, 1, 5])


def test_jumps_and_waits_align_with_the_rows_in_any_order():
    shuffled = VISITS.iloc[[4, 2, 0, 5, 3, 1]].set_axis(list("aabbcc"))
    np.testing.assert_allclose(geomob.jump_lengths(shuffled), [np.nan, 0, np.nan, 10, 4, 3])
    np.testing.assert_allclose(geomob.waiting_times(shuffled), [np.nan, 1.5, np.nan, 4, 1, 0.5])
    assert geomob.jump_lengths(shuffled).index.equals(shuffled.index)


def test_distance_travelled_and_from_home():
    assert list(geomob.distance_travelled(VISITS)) == pytest.approx([7, 10])
    assert list(geomob.max_distance_from_home(VISITS)) == pytest.approx([4, 10])


def test_mean_square_displacement():
    assert list(geomob.mean_square_displacement(VISITS, hours=[0, 0.5, 4])) == pytest.approx(
        [0, 4.5, 50.5]
    )


def test_visits_per_time_keeps_empty_slices_and_local_days():
    assert list(geomob.visits_per_time(VISITS)) == [2, 1, 1, 1, 0, 1]
    times = pd.to_datetime(["2024-03-30T23:30Z", "2024-03-31T21:59Z", "2024-03-31T22:00Z"])
    counts = geomob.visits_per_time(
        on_equator([1, 2, 3]).assign(time=times), every="1D", timezone="Europe/Rome"
    )
    assert {str(day): count for day, count in counts.items()} == {
        "2024-03-31 00:00:00+01:00": 2,
        "2024-04-01 00:00:00+02:00": 1,
    }


@pytest.mark.parametrize("degrees", [1e-4, 10, 180])
def test_the_fast_distances_are_the_haversine(degrees):
    rng = np.random.default_rng(0)
    lon, lat = rng.uniform([[-180], [-90]], [[180], [90]], (2, 5000))
    ends = (
        lon,
        lat,
        lon + rng.uniform(-degrees, degrees, 5000),
        (lat + rng.uniform(-degrees, degrees, 5000)).clip(-90, 90),
    )
    np.testing.assert_allclose(distances_km(*ends), km(*ends), rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize(
    "measure",
    [
        geomob.jump_lengths, geomob.waiting_times, geomob.distance_travelled, geomob.entropy,
        geomob.max_distance_from_home, geomob.location_ranks, geomob.real_entropy,
        geomob.location_entropy, geomob.visits_per_time,
        lambda visits: geomob.night_home(visits, timezone="UTC"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("rows", [0, 1])
def test_few_records_give_the_same_columns_and_types(visits, measure, rows):
    few, many = (pd.DataFrame(measure(table)) for table in (visits[:rows], visits))
    pd.testing.assert_series_equal(few.dtypes, many.dtypes)
    assert len(few) == rows


def test_parts_of_a_day_keep_to_the_local_clock():
    visits = on_equator([1, 2]).assign(
        time=pd.to_datetime(["2023-10-28T12:00Z", "2023-10-30T12:00Z"])
    )
    assert set(geomob.visits_per_time(visits, every="6h", timezone="Europe/Rome").index.hour) == {
        0,
        6,
        12,
        18,
    }
    with pytest.raises(geomob.InputError, match="MS"):
        geomob.visits_per_time(visits, every="ME")
