from itertools import pairwise, permutations

import numpy as np
import pandas as pd
import pytest
from support import on_equator

import geomob
from geomob.measures.laws.timing import daily_peak


def test_places_are_counted_from_each_persons_own_first_record():
    visits = on_equator([0, 5, 0, 9], [1, 2], hours=[0, 24, 30, 49, 1000, 1001])
    found = geomob.places_over_time(visits, max_days=3)
    assert list(found["locations"]) == [1, 2, 2, 2.5]
    assert list(found["recorded_share"]) == [1, 0.5, 0.5, 0]


def test_ranks_average_peoples_shares(visits):
    found = geomob.rank_frequency(on_equator([5, 0, 0, 0], [1, 2, 3, 4], [7]), top=3)
    assert list(found["share"]) == pytest.approx([2 / 3, 1 / 6, 1 / 12])
    ranks = geomob.location_ranks(visits).groupby("frequency_rank")["share"].sum() / 100
    assert list(geomob.rank_frequency(visits, top=5)["share"]) == pytest.approx(list(ranks[:5]))


def test_returns_are_timed_to_the_nearest_hour_and_never_join_two_people():
    visits = on_equator([0, 5, 0, 0, 5], [0, 0], hours=[0, 1, 23.6, 24, 99, 100, 124.4])
    found = geomob.return_times(visits, max_hours=30)
    assert found["returns"][found["returns"] > 0].to_dict() == {0: 1, 24: 2}
    assert found.loc[24, "share"] == 0.5


def test_the_peak_is_the_level_at_a_day_over_the_levels_half_a_day_away():
    returns = np.zeros(48)
    returns[[10, 12, 15, 22, 24, 27, 38]] = 1, 2, 50, 2, 10, 50, 1
    assert daily_peak(returns) == 6
    assert np.isnan(daily_peak(np.zeros(48)))


def test_hours_follow_the_clock_of_each_home_even_on_a_journey():
    rome, tokyo = (12.5, 41.9), (139.7, 35.7)
    lon, lat = np.array([rome, rome, tokyo, tokyo]).T
    times = ["2024-01-01 08:30", "2024-07-07 22:30", "2024-07-09 00:00", "2024-01-01 08:30"]
    visits = pd.DataFrame(
        {"user": [0, 0, 0, 1], "time": pd.to_datetime(times), "location": [0, 0, 1, 1]}
    ).assign(lon=lon, lat=lat)
    for timezone, hours in ((None, [0, 9, 17, 26]), ("UTC", [8, 8, 24, 166])):
        found = geomob.visits_by_hour_of_week(visits, timezone=timezone)["visits"]
        assert list(found.index.repeat(found.astype(int))) == hours
    with pytest.raises(geomob.InputError, match="`timezone`"):
        geomob.visits_by_hour_of_week(visits, timezone="Rome")


def one_day_each(*days):
    return on_equator(*days, hours=np.concatenate([4 + np.arange(len(day)) for day in days]))


def test_motifs_are_networks_whatever_their_places():
    days = [0, 1, 0], [5, 3, 5, 3, 5], [0, 1, 2, 0], [0, 1, 0, 2, 0], [0, 1, 2, 1, 0], [4, 4]
    found = geomob.daily_motifs(one_day_each(*days, range(7)), timezone="UTC")
    assert found["days"].to_dict() == {
        "A>B B>A": 2, "A>B A>C B>A C>A": 2, "A>B B>C C>A": 1, "A": 1, "larger": 1,
    }  # fmt: skip
    assert list(found.loc["A>B A>C B>A C>A"]) == [3, 4, 2, 2 / 7]


def test_a_day_runs_from_three_and_begins_and_ends_at_home():
    visits = on_equator([0, 0, 1, 2, 1], hours=[4, 5, 33, 50, 51])
    closed, bare = (
        geomob.daily_motifs(visits, timezone="UTC", from_home=from_home)["days"].to_dict()
        for from_home in (True, False)
    )
    assert closed == {"A": 1, "A>B B>C C>A": 1, "A>B B>A": 1}
    assert bare == {"A": 2, "A>B": 1}


def test_motifs_agree_with_trying_every_renaming():
    days = np.random.default_rng(0).integers(0, 5, (300, 7)).tolist()

    def least(day):
        links = {(a, b) for a, b in pairwise(day) if a != b}
        return min(str(sorted((to[a], to[b]) for a, b in links)) for to in permutations(range(5)))

    found = geomob.daily_motifs(one_day_each(*days), timezone="UTC", from_home=False)
    assert list(found["days"]) == list(pd.Series(map(least, days)).value_counts())


def test_visitors_are_counted_by_ring_and_frequency():
    visits = on_equator([0, 0, 0, 0, 3, 3, 3, 5, 500], [9, 9, 9, 6, 6])
    table = geomob.visitation_law(visits).table
    assert table["visitors"][table["visitors"] > 0].to_dict() == {(2, 2): 2, (4, 1): 1}
    assert table.loc[(2, 2), "density"] == pytest.approx(2 / (np.pi * (16 - 4)) / 2)


@pytest.mark.parametrize("people", [0, 1, 9, 10])
def test_an_exponent_takes_ten_visitors_whomever_they_stand_for(people):
    visits = on_equator(*[[0, 0, 3, 20]] * people, *[[0, 0]] * 10).assign(represents=100)
    exponent = geomob.visitation_law([own for _, own in visits.groupby("user")]).exponent
    assert np.isnan(exponent) == (people < 10)
    if people:
        compared = geomob.compare(visits, visits).table.loc["visitation_exponent", "observed"]
        assert compared == pytest.approx(exponent, nan_ok=True)


@pytest.mark.parametrize("exponent", [2, 2.6])
def test_the_exponent_of_an_exact_law_is_found(exponent):
    rng, km, often = np.random.default_rng(0), np.arange(1.005, 128, 0.01), np.arange(1, 64)
    km, often = (
        rng.choice(values, 4000, p=chances / chances.sum())
        for values, chances in ((km, km ** (1 - exponent)), (often, often ** -float(exponent)))
    )
    visits = on_equator(
        *([0] * times + [far] * times for far, times in zip(km, often, strict=True))
    )
    assert geomob.visitation_law(visits).exponent == pytest.approx(exponent, abs=0.04)


@pytest.mark.parametrize(
    "law",
    [
        geomob.places_over_time,
        geomob.rank_frequency,
        geomob.return_times,
        geomob.visits_by_hour_of_week,
        geomob.daily_motifs,
        lambda visits: geomob.visitation_law(visits).table,
    ],
)
def test_somebody_who_stands_for_two_counts_twice_and_nobody_is_refused(visits, law):
    twice = visits["user"] < 30
    copied = pd.concat([visits, visits[twice].assign(user=visits["user"] + 1000)])
    pd.testing.assert_frame_equal(law(visits.assign(represents=1 + twice)), law(copied))
    with pytest.raises(geomob.InputError, match="no visits"):
        law(visits[:0])
