import numpy as np
import pandas as pd
import pytest
from support import KM_PER_DEGREE, on_equator

import geomob
from geomob.geo.sphere import haversine_km


def log(minutes, east, every=1):
    """Fixes along straight legs, a few metres off, indexed by their minute."""
    times = np.arange(0, minutes[-1] + 1, every)
    noise = np.random.default_rng(0).normal(0, 0.01, len(times))
    fixes = on_equator(np.interp(times, minutes, east) + noise, hours=times / 60)
    return fixes.assign(time=fixes["time"].dt.round("s")).drop(columns="location").set_axis(times)


def stays_of(fixes, **options):
    """Return each stay's km east and minutes."""
    visits = geomob.prepare(fixes, **options)
    east = ((visits["lon"] - 10) * KM_PER_DEGREE).round(1)
    return list(zip(east, (visits["duration"] / pd.Timedelta(minutes=1)).round(), strict=True))


def moved(fixes, minutes, km):
    return fixes.assign(lon=fixes["lon"] + fixes.index.isin(minutes) * km / KM_PER_DEGREE)


@pytest.mark.parametrize(("km", "silence"), [(2, 25), (11, 30), (30, 120), (900, 240)])
def test_a_silence_at_a_travellers_speed_is_no_stop(km, silence):
    out = 65 + silence
    fixes = log([0, 60, 65, out, out + 5, out + 65], [0, 0, 1.5, 1.5 + km, 3 + km, 3 + km])
    assert stays_of(fixes.drop(range(66, out))) == [(0, 60), (3 + km, 60)]


def test_a_stay_ends_when_a_silent_trip_begins():
    fixes = log([0, 60, 100, 160], [0, 0, 12, 12]).drop(range(61, 100))
    assert stays_of(fixes) == [(0, 60), (12, 60)]


@pytest.mark.parametrize(("km", "silence"), [(0, 30), (0.6, 30), (10, 480)])
def test_a_silence_too_long_for_its_distance_is_a_stop(km, silence):
    out = 10 + silence
    fixes = log([0, 10, out, out + 10], [0, 10, 10 + km, 20 + km]).drop(range(11, out))
    assert stays_of(fixes)[1] == (10, silence)


DAY = [0, 420, 450, 960, 990, 1430], [0, 0, 8, 8, 0, 0]


@pytest.mark.parametrize(
    ("every", "strays"),
    [(10, [120, 1200]), (10, [120, 130]), (5, [120, 125, 130]), (10, [120, 140, 160]),
     (1, range(120, 128)), (15, [600])],
)  # fmt: skip
@pytest.mark.parametrize("km", [0.25, 0.5, 5])
def test_a_stay_outlasts_stray_fixes(every, strays, km):
    fixes = log(*DAY, every)
    assert stays_of(moved(fixes, strays, km)) == stays_of(fixes)
    assert [east for east, _ in stays_of(fixes)] == [0, 8, 0]


def test_stray_fixes_are_counted_and_do_not_move_home():
    visits = geomob.prepare(moved(log(*DAY, 10), [120, 1200], 0.5))
    assert "Left out 2 rows straying briefly." in visits.attrs["notes"]
    assert geomob.profile(visits)["home"][0] == visits["location"][0]


@pytest.mark.parametrize("stray", [0, 10, 100, 300, 1420, 1430])
def test_a_stray_fix_at_an_end_of_the_log_or_beside_a_gap_is_no_stop(stray):
    fixes = log(*DAY, 10).drop(range(110, 300, 10))
    assert [east for east, _ in stays_of(moved(fixes, [stray], 0.5))] == [0, 8, 0]


def test_a_short_errand_is_no_stray():
    fixes = moved(log([0, 300], [0, 0], 10), [120, 130, 140], 0.5)
    assert stays_of(fixes) == [(0, 110), (0.5, 20), (0, 150)]


def test_a_lone_fix_between_two_gaps_is_a_stop():
    fixes = moved(log([0, 600], [0, 0], 10), [300], 0.5).loc[
        [*range(0, 101, 10), 300, *range(500, 601, 10)]
    ]
    assert [east for east, _ in stays_of(fixes)] == [0, 0.5, 0]


def stops_at(east, north=0.0):
    stops = on_equator(east, hours=np.arange(len(east)) * 3).drop(columns="location")
    return stops.assign(lat=north / KM_PER_DEGREE)


def test_stops_along_a_street_do_not_chain_into_one_location():
    east = np.array([0, 12, 0, 12, 0, *range(1, 13), 0]) / 12
    stops = stops_at(east + np.random.default_rng(0).normal(0, 0.003, len(east)))
    visits = geomob.prepare(stops)
    assert geomob.profile(visits)["rg_km"][0] == pytest.approx(east.std(), abs=0.02)
    assert visits["location"][east == 0].nunique() == visits["location"][east == 1].nunique() == 1


@pytest.mark.parametrize("km", [0.05, 0.1, 0.3])
def test_no_location_is_wider_than_twice_the_radius(km):
    stops = stops_at(*np.random.default_rng(1).uniform(0, 15 * km, (2, 1000)))
    labels = geomob.prepare(stops, locate="cluster", cluster_km=km)["location"].to_numpy()
    lon, lat = stops["lon"].to_numpy(), stops["lat"].to_numpy()
    apart = haversine_km(lon[:, None], lat[:, None], lon, lat)
    assert km < apart[labels[:, None] == labels].max() <= 2 * km


def test_a_cloud_of_stops_keeps_its_core_when_a_street_leads_from_it():
    cloud = np.random.default_rng(2).normal(0, 0.02, (2, 200))
    street = np.array([np.arange(12, 0, -1) * 0.08, np.zeros(12)])
    visits = geomob.prepare(stops_at(*np.hstack([street, cloud])))
    assert visits["location"].value_counts().iloc[0] >= 198


def cut_to(fixes, unit):
    return fixes.assign(time=fixes["time"].dt.floor(unit))


@pytest.mark.parametrize(
    ("fixes", "fault"),
    [
        (cut_to(log(*DAY, 10), "D"), "have no clock"),
        (cut_to(log([0, 4000], [0, 50], 10), "D"), "have no clock"),
        (cut_to(log(*DAY, 10), "D").round({"lon": 2}), "have no clock"),
        (cut_to(log([0, 40], [0, 3]), "D"), "have no clock"),
        (cut_to(log(*DAY, 5), "h"), "are too coarse"),
    ],
)
def test_a_log_with_no_clock_is_refused(fixes, fault):
    fixes.to_csv("log.csv", index=False)
    records = geomob.read_visits("log.csv")
    with pytest.raises(geomob.InputError, match=f"{fault}.*set `stops` to none"):
        geomob.profile(records)
    assert len(geomob.prepare(records, stops="none")) == len(fixes)


@pytest.mark.parametrize(("a_day", "points"), [(1, 1000), (8, 1000), (30, 6), (150, 6)])
def test_calls_and_check_ins_with_only_dates_are_visits(a_day, points):
    east = np.random.default_rng(0).integers(0, points, 10 * a_day) * 0.5
    records = on_equator(east, hours=np.arange(len(east)) // a_day * 24).drop(columns="location")
    person = geomob.profile(geomob.read_visits(records)).iloc[0]
    assert (person["visits"], person["locations"]) == (len(east), len(set(east)))


def test_a_log_with_no_stay_leaves_nothing_and_says_why():
    with pytest.raises(geomob.InputError, match="1 person with no stop"):
        geomob.prepare(log([0, 60], [0, 30]), stops="stays")


def test_copies_of_one_row_are_no_log():
    copies = on_equator([0] * 100, hours=[0] * 100).drop(columns="location")
    assert len(geomob.prepare(copies, drop_duplicates=True)) == 1


@pytest.mark.parametrize(("every", "fixes"), [(1, 25), (1, 120), (5, 12)])
def test_a_long_excursion_between_two_impossible_jumps_is_no_stop(every, fixes):
    day = log(*DAY, every)
    assert stays_of(moved(day, range(200, 200 + every * fixes), 900)) == stays_of(day)


def test_a_jump_that_is_never_undone_is_kept_and_counted():
    visits = geomob.prepare(moved(log([0, 600], [0, 0]), range(300, 601), 900))
    assert len(visits) == 2
    assert any(note.startswith("Jumps") and note.endswith(": 1.") for note in visits.attrs["notes"])


@pytest.mark.parametrize("strays", [[0, 1], [98, 99], [300, 301, 302], [1429, 1430]])
def test_a_few_strays_beside_a_gap_are_no_stop(strays):
    fixes = log(*DAY).drop(range(100, 300))
    assert [east for east, _ in stays_of(moved(fixes, strays, 0.7))] == [0, 8, 0]


def test_a_few_fixes_that_the_other_side_of_a_gap_bears_out_are_a_stop():
    fixes = moved(log([0, 600], [0, 0]).drop(range(100, 300)), range(98, 302), 0.7)
    assert [east for east, _ in stays_of(fixes)] == [0, 0.7, 0]


@pytest.mark.parametrize(("parked", "expected"), [(500, [0, 10, 0]), (3000, [0, 10, 10, 0])])
def test_a_trip_whose_first_fix_is_late_begins_where_the_last_ended(parked, expected):
    fixes = log([0, 20, parked, parked + 20], [0, 10, 10, 0]).drop(range(21, parked + 2))
    assert [east for east, _ in stays_of(fixes)] == expected


def test_a_late_first_fix_near_the_way_in_does_not_move_the_stop():
    minutes = np.array([0, 1, 2, 3, 500, 501, 502])
    fixes = on_equator([0, 1, 1.85, 2, 1.72, 1, 0], hours=minutes / 60).drop(columns="location")
    assert [east for east, _ in stays_of(fixes, stops="both")] == [0, 2, 0]
