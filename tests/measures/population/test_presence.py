import numpy as np
import pandas as pd
import pytest
from support import squares

import geomob
from geomob.measures.population import stays

MIDDLES = {"A": 10.05, "B": 10.15, "C": 10.25, "D": 10.35, "sea": 11.0}


def diary(*rows, start="2025-01-06"):
    """Visits from rows of user, zone, and the hours of arrival and of leaving."""
    user, zone, arrival, leaving = map(np.array, zip(*rows, strict=True))
    return pd.DataFrame(
        {
            "user": user,
            "time": pd.Timestamp(start, tz="UTC") + pd.to_timedelta(arrival, unit="h"),
            "location": zone,
            "lon": [MIDDLES[name] for name in zone],
            "lat": 43.05,
            "duration": pd.to_timedelta(leaving - arrival, unit="h"),
        }
    )


def by_slice(table):
    """Spell each slice as {"AB": 2}, with ? for no zone."""
    names = table.drop(columns=["time", "people"]).fillna("?").agg("".join, axis=1)
    return [
        dict(zip(names[rows.index], rows["people"].round(9), strict=True))
        for _, rows in table.groupby("time")
    ]


def test_travellers_count_in_the_zone_that_they_left():
    visits = diary(
        (1, "A", 0, 0.5), (1, "B", 1.25, 2), (1, "A", 2.5, 3),
        (2, "B", 0, 1), (2, "C", 1.5, 1.75),  # and then a trip that the end cuts short
    )  # fmt: skip
    visits["represents"] = visits["user"].map({1: 100, 2: 10})
    assert by_slice(geomob.mixing(visits, squares())) == [
        {"AA": 100, "BB": 10},
        {"AA": 25, "AB": 75, "BB": 5, "BC": 5},
        {"AA": 50, "AB": 50, "BC": 10},
    ]
    assert by_slice(geomob.presence(visits, squares()))[1] == {"A": 25, "B": 80, "C": 5}


def test_a_slice_that_is_covered_in_part_is_a_mean_over_that_part():
    table = geomob.presence(diary((1, "A", 0.5, 0.75), (1, "B", 0.75, 1.25)), squares())
    assert by_slice(table) == [{"A": 0.5, "B": 0.5}, {"B": 1}]
    assert table["time"].dt.minute.eq(0).all()


def test_home_is_where_the_home_visits_are_or_else_the_most_visited_place():
    visits = diary((1, "A", 0, 1), (1, "B", 1, 2), (1, "C", 2, 3), (1, "B", 3, 4))
    assert set(geomob.mixing(visits, squares())["home"]) == {"B"}
    visits["activity"] = ["other", "work", "home", "work"]
    assert set(geomob.mixing(visits, squares())["home"]) == {"C"}


def test_time_outside_every_zone_has_no_zone():
    visits = diary((1, "A", 0, 1), (1, "sea", 1, 4), (2, "sea", 0, 2), (2, "D", 2, 4))
    table = geomob.mixing(visits, squares(), every="1D")
    assert by_slice(table) == [{"AA": 0.25, "A?": 0.75, "?D": 0.5, "??": 0.5}]


def test_only_a_long_silence_has_no_zone():
    calls = diary(
        (1, "A", 0, 0), (1, "B", 12, 12), (1, "A", 60, 60), (1, "A", 72, 72),
        (2, "C", 6, 6), (2, "C", 18, 18),
        (3, "D", 54, 54),
    ).drop(columns="duration")  # fmt: skip
    assert by_slice(geomob.mixing(calls, squares(), every="1D")) == [
        {"AA": 0.5, "A?": 0.5, "CC": 0.75, "C?": 0.25, "D?": 1},
        {"A?": 1, "C?": 1, "D?": 1},
        {"AA": 0.5, "A?": 0.5, "C?": 1, "DD": 0.75, "D?": 0.25},
    ]


def test_a_stated_trip_is_no_silence_however_long():
    visits = diary((1, "A", 0, 1), (1, "B", 36, 48))
    visits["trip_duration"] = pd.to_timedelta([None, 35], unit="h")
    table = geomob.presence(visits, squares(), every="1D")
    assert by_slice(table) == [{"A": 1}, {"A": 0.5, "B": 0.5}]


@pytest.mark.parametrize(("start", "hours"), [("2025-03-29 23:00", 23), ("2025-10-25 22:00", 25)])
def test_a_day_with_a_clock_change_is_a_mean_over_its_own_hours(start, hours):
    visits = diary((1, "A", 0, 10), (1, "B", 10, hours + 24), start=start)
    daily = geomob.presence(visits, squares(), every="1D", timezone="Europe/Rome")
    assert daily["people"].tolist() == pytest.approx([10 / hours, 1 - 10 / hours, 1])
    assert daily["time"].dt.hour.eq(0).all()
    assert len(geomob.presence(visits, squares(), timezone="Europe/Rome")) == hours + 24


@pytest.mark.parametrize("every", ["25min", "1h", "5h", "1D"])
def test_residents_match_plain_numpy(tuscany, monkeypatch, every):
    monkeypatch.setattr(stays, "_KEYS_AT_ONCE", 1000)
    run = {"agents": 150, "hours": 58.5, "start_time": "2025-03-29T07:10", "seed": 1}
    visits = geomob.simulate(tuscany, "daily", **run)
    table = geomob.mixing(visits, tuscany, every=every, timezone="Europe/Rome")

    start, hour = visits["time"].min(), pd.Timedelta(hours=1)
    times = pd.DatetimeIndex(table["time"].unique())
    edges = np.append((times - start) / hour, 58.5).clip(0)
    since = (visits["time"] - start) / hour
    until = since.groupby(visits["user"]).shift(-1, fill_value=58.5)
    shares = np.diff(edges.clip(since.to_numpy()[:, None], until.to_numpy()[:, None]))
    people = shares / np.diff(edges) * visits[["represents"]].to_numpy()
    home = visits.groupby("user")["zone"].transform("first")
    expected = pd.DataFrame(people, columns=times).groupby([home, visits["zone"]]).sum()
    found = table.pivot(index=["home", "zone"], columns="time", values="people").fillna(0)
    assert found.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(found, expected, atol=1e-6)
    np.testing.assert_allclose(found.sum(), tuscany["relevance"].sum())
    assert (table["people"] > 0).all()

    margin = table.groupby(["time", "zone"], as_index=False)["people"].sum()
    present = geomob.presence(visits, tuscany, every=every, timezone="Europe/Rome")
    pd.testing.assert_frame_equal(present, margin)


def test_an_empty_batch_and_a_person_who_stands_for_nobody_add_nothing():
    visits = diary((1, "A", 0, 1), (2, "B", 0, 1)).assign(represents=[3, 0])
    assert by_slice(geomob.mixing([visits[:0], visits], squares())) == [{"AA": 3}]


@pytest.mark.parametrize(
    ("visits", "message"),
    [
        (diary((1, "A", 0, 0)), "cover no time"),
        (diary((1, "sea", 0, 1)), "None of the visits"),
        (diary((1, "A", 0, 1))[:0], "no visits"),
    ],
)
def test_visits_with_nothing_to_average_are_refused(visits, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.mixing(visits, squares())
