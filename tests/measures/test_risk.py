from collections import Counter
from itertools import combinations
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geomob
from geomob.measures.risk import matches

START = pd.Timestamp("2024-01-29", tz="UTC")  # a Monday
# Locations 0 to 2, 3 to 5 and 6 to 8. Any others are outside.
ZONES = gpd.GeoDataFrame(
    geometry=[shapely.box(west - 0.5, -1, west + 2.5, 1) for west in (0, 3, 6)], crs=4326
)


def table(user, location, hours):
    time = START + pd.to_timedelta(hours, unit="h")
    columns = {"user": user, "time": time, "location": location, "lon": location, "lat": 0.0}
    return pd.DataFrame(columns).astype({"lon": float}).sort_values(["user", "time"])


def spelt(**people):
    rows = [(user, ord(letter) - 65) for user, own in people.items() for letter in own]
    return table(*map(list, zip(*rows, strict=True)), np.arange(len(rows)))


def drawn(seed, people=40, locations=10, most=9):
    random = np.random.default_rng(seed)
    user = np.arange(people).repeat(random.integers(1, most + 1, people))
    pull = 1 / np.arange(1, locations + 1) ** (seed % 3)
    location = random.choice(locations, len(user), p=pull / pull.sum())
    return table(user, location, random.choice([0, 1, 22, 30, 80, 170], len(user)) + user / 100)


def brute_force(visits, items, known):
    own = {user: list(each.dropna()) for user, each in items.groupby(visits["user"])}
    bags = [Counter(each) for each in own.values()]
    return [
        max(
            1 / sum(Counter(some) <= bag for bag in bags)
            for some in set(combinations(sorted(each), min(known, len(each))))
        )
        if each
        else np.nan
        for each in own.values()
    ]


def cells(visits, zones):
    location = visits["location"]
    return location if zones is None else (location // 3).where(location < 9)


def test_repeats_count_and_the_worst_combination_decides():
    risk = geomob.reidentification_risk(spelt(a="XXY", b="XY", c="YX"))
    assert risk.to_dict() == {"a": 1, "b": 1 / 3, "c": 1 / 3}
    assert (risk.name, risk.index.name) == ("risk", "user")


@pytest.mark.parametrize("known", [3, 10**12])
def test_all_is_known_of_someone_with_fewer_visits(known):
    risk = geomob.reidentification_risk(spelt(a="X", b="XY", c="XYZ", d="Z"), known)
    assert risk.tolist() == [1 / 3, 1 / 2, 1, 1 / 2]


@pytest.mark.parametrize("zones", [None, ZONES], ids=["own", "zones"])
@pytest.mark.parametrize("known", [1, 2, 3, 4, 6])
def test_locations_equal_a_brute_force_count(known, zones):
    for seed in range(6):
        visits = drawn(seed)
        found = geomob.reidentification_risk(visits, known, tessellation=zones)
        np.testing.assert_array_equal(found, brute_force(visits, cells(visits, zones), known))


def test_threads_and_unknown_floors_change_nothing(monkeypatch):
    monkeypatch.setattr(matches, "_STEPS_A_TASK", 50)
    monkeypatch.setattr(matches, "_QUICK_STEPS", 0)
    for seed, known in enumerate([2, 3, 4, 5, 3, 4]):
        visits = drawn(seed, people=60, locations=6, most=14)
        expected = brute_force(visits, visits["location"], known)
        np.testing.assert_array_equal(geomob.reidentification_risk(visits, known), expected)


@pytest.mark.parametrize("zones", [None, ZONES], ids=["own", "zones"])
@pytest.mark.parametrize(
    ("every", "timezone", "spelling"),
    [(None, None, "%j%H"), ("1D", "Asia/Tokyo", "%j"), ("W-MON", None, "%V"), ("MS", None, "%m")],
)
def test_times_equal_a_brute_force_count(every, timezone, spelling, zones):
    for known in (1, 2, 3):
        visits = drawn(known)
        when = visits["time"].dt.tz_convert(timezone or "UTC").dt.strftime(spelling).astype(int)
        found = geomob.reidentification_risk(
            visits, known, "location_time", tessellation=zones, every=every, timezone=timezone
        )
        expected = brute_force(visits, when * 100 + cells(visits, zones), known)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("zones", [None, ZONES], ids=["own", "zones"])
def test_home_and_work_equal_a_brute_force_count(zones):
    for seed in range(3):
        visits = drawn(seed)
        top = pd.DataFrame(
            [
                (user, location)
                for user, own in visits.groupby("user")["location"]
                for location, _ in Counter(own).most_common(2)
            ],
            columns=["user", "location"],
        )
        found = geomob.reidentification_risk(visits, by="home_work", tessellation=zones)
        np.testing.assert_array_equal(found, brute_force(top, cells(top, zones), 2))


def test_activities_say_where_home_and_work_are():
    visits = spelt(a="ZZZXY", b="XY", c="ZZX")
    activity = ["other"] * 3 + ["home", "work", "work", "home", "other", "other", "home"]
    assert geomob.reidentification_risk(visits, by="home_work").tolist() == [0.5, 1, 0.5]
    risk = geomob.reidentification_risk(visits.assign(activity=activity), by="home_work")
    assert risk.tolist() == [0.5, 0.5, 1]


def test_raw_fixes_are_grouped_and_need_zones_to_be_shared(caplog):
    fixes = table([0] * 60 + [1] * 60, ([0] * 30 + [4] * 30) * 2, np.tile(np.arange(60) / 12, 2))
    fixes[["lon", "lat"]] += np.random.default_rng(0).normal(0, 1e-4, (120, 2))
    fixes = fixes.drop(columns="location")
    assert geomob.reidentification_risk(fixes, tessellation=ZONES).tolist() == [0.5, 0.5]
    assert "No two people share" not in caplog.text
    assert geomob.reidentification_risk(fixes).tolist() == [1, 1]
    assert "No two people share a location" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": 0}, "`known` must be a whole number"),
        ({"by": "sequence"}, "`by` must be one of"),
        ({"every": "1D"}, "`every` does not apply"),
        ({"by": "home_work", "timezone": "UTC"}, "`timezone` does not apply"),
        ({"by": "home_work", "known": 3}, "`known` does not apply"),
        ({"by": "location_time", "every": "often"}, "`every` must be a span"),
    ],
)
def test_an_option_is_used_or_refused(options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.reidentification_risk(spelt(a="X"), **options)


def test_no_visits_are_refused():
    with pytest.raises(geomob.InputError, match="no visits"):
        geomob.reidentification_risk(spelt(a="X")[:0])


def test_too_many_combinations_are_refused_with_a_number_that_works(monkeypatch):
    monkeypatch.setattr(matches, "MOST_STEPS", 10**8)
    monkeypatch.setattr(matches, "_QUICK_STEPS", 10**6)
    user, location = np.nonzero(np.random.default_rng(0).random((500, 60)) < 0.8)
    visits = table(user, location, location)
    with pytest.raises(geomob.TooLargeError, match=r"Lower `known` to [34] or less"):
        geomob.reidentification_risk(visits, 9)
    assert geomob.reidentification_risk(visits, 4).max() < 0.01


@pytest.mark.parametrize("zones", [None, ZONES], ids=["own", "zones"])
def test_an_analysis_has_each_risk_and_the_shares_who_are_unique(zones):
    visits = drawn(1, people=80, locations=12)
    batches = [batch for _, batch in visits.groupby(visits["user"] // 30)]
    analysis = geomob.analyze(batches, zones, risk=True, known=3)

    def risk(*known, **options):
        return geomob.reidentification_risk(visits, *known, tessellation=zones, **options)

    pd.testing.assert_series_equal(analysis.people["risk"], risk(3))
    row = analysis.risk.unique.loc["locations" if zones is None else "zones"]
    assert row["no time"] == (risk(3) == 1).mean()
    assert row["day"] == (risk(3, "location_time", every="1D") == 1).mean()
    assert row["home and work"] == (risk(by="home_work") == 1).mean()


def test_squares_join_what_is_near():
    # Ten pairs of people, who are about 2 km apart, and ten more at about 30 km.
    east_km = np.repeat(np.arange(20) * 1000, 2) + np.tile([0, 1], 20) * np.repeat([2, 30], 20)
    visits = table(np.arange(40), np.arange(40), np.zeros(40))
    visits["lon"] = (east_km + 3.5) / 111.19 - 180
    unique = geomob.analyze(visits, risk=True).risk.unique["no time"]
    assert unique.tolist() == [1, 1, 0.5, 0]


@pytest.mark.parametrize(
    ("alone", "words"),
    [
        (0, "none"),
        (1, "almost none"),
        (4, "almost none"),
        (9, "20%"),
        (11, "20%"),
        (47, "almost all"),
    ],
)
def test_headlines_tell_nothing_of_under_five_people(alone, words):
    location = np.minimum(np.arange(50), alone)
    analysis = geomob.analyze(table(np.arange(50), location, np.zeros(50)), risk=True)
    assert f"single out {words} of these people" in geomob.headlines(analysis)[-3]


def test_a_few_people_get_no_shares():
    analysis = geomob.analyze(spelt(a="XXY", b="XY", c="YX"), risk=True)
    assert "%" not in geomob.headlines(analysis)[-1]
    assert analysis.people["risk"].tolist() == [1, 1 / 3, 1 / 3]


def test_the_command_prints_reports_and_tabulates_the_risk(command):
    visits = drawn(2, people=60)
    visits.assign(lat=0.5).to_parquet("visits.parquet")
    done = command("analyze visits.parquet --risk --known 3 -o people.csv --report page.html")
    line = next(own for own in done.text.splitlines() if own.startswith("Risk:"))
    page = Path("page.html").read_text(encoding="utf-8")
    assert "3 visits" in line
    assert line in page
    assert "<th>100 km squares</th>" in page
    expected = brute_force(visits, visits["location"], 3)
    np.testing.assert_allclose(pd.read_csv("people.csv")["risk"], expected, rtol=1e-5)
    assert "--known does not apply" in command("analyze visits.parquet --known 3").text


def test_with_zones_the_headlines_still_give_the_risk_of_the_records_themselves():
    visits = table(np.arange(600), np.arange(600).clip(1), np.zeros(600))
    lines = geomob.headlines(
        geomob.analyze(visits.assign(lon=visits["lon"] / 600), ZONES, risk=True)
    )
    assert "single out none of these people" in lines[-3]
    assert "over 99% at the records' own locations" in lines[-1]
