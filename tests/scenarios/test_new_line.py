import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import places, saved, trips_of
from timetables import MONDAY, feed, points

import geomob
from geomob import Change, Scenario
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.simulation.door_to_door import door_to_door, with_moment

pytestmark = pytest.mark.rough

AT = {"A": 0, "B": 12, "C": 24}
TOWNS = points(AT).assign(relevance=[3000.0, 3000, 3000])
RUN = {"agents": 3000, "hours": 48, "seed": 1, "timezone": "UTC"}
TUESDAY = pd.Timestamp("2025-01-07T00:00Z")


def line(*kms, **keys):
    places([km / KM_PER_DEGREE for km in kms], [0] * len(kms)).to_file("stops.gpkg")
    return Change(kind="new_line", stops="stops.gpkg", **{"every_minutes": 10, "kmh": 72} | keys)


def minutes(*changes, depart="08:00", window=1):
    region = geomob.Region(TOWNS, transit=feed("A 08:00, B 08:30", at=AT))
    options = {"mode": "transit", "walk_kmh": 4.5, "window_minutes": window, "max_rides": 3}
    options = with_moment(region, options | {"depart": f"{MONDAY} {depart}"})
    return door_to_door(region, options, changes=changes)[0].round(1)


def test_a_line_runs_both_ways_at_its_headway_and_speed():
    times = minutes(line(0, 12, 24), depart="08:07")
    assert times.tolist() == [[0, 13, 23], [13, 0, 13], [23, 13, 0]]


def test_people_change_between_the_feed_and_the_line():
    assert minutes()[0, 2] > 180
    assert minutes(line(12, 24, every_minutes=20))[0, 2] == 50  # The 08:00, and then the 08:40.


def test_a_column_gives_the_stops_their_order():
    rows = "".join(
        f"{km / KM_PER_DEGREE},0,{order}\n" for km, order in ((24, 30), (0, 4), (12, 20))
    )
    stops = saved(f"lon,lat,Sequence\n{rows}")
    change = Change(kind="new_line", stops=stops, every_minutes=10, kmh=72)
    assert minutes(change, depart="08:07")[0].tolist() == [0, 13, 23]


def visits(*changes, **options):
    model = geomob.DailyEPR(cars_per_person=0.1)
    return geomob.simulate(TOWNS, model, scenario=Scenario(changes), **RUN | options)


def between_towns(found, since=TUESDAY):
    return trips_of(found).query("origin != zone and left >= @since")


@pytest.mark.parametrize("has_feed", [False, True])
def test_a_line_wins_riders_once_it_opens_and_changes_nobody_else(has_feed):
    options = {"transit": feed("A 08:00, B 08:50", at=AT)} if has_feed else {}
    before, after = visits(**options), visits(line(0, 12, start=TUESDAY), **options)
    trips = [trips_of(own).drop(columns="duration") for own in (before, after)]
    assert_frame_equal(*(own[own["left"] < TUESDAY].reset_index(drop=True) for own in trips))
    riders = [(between_towns(own)["mode"] == "transit").sum() for own in (before, after)]
    assert riders[1] > 1.2 * riders[0] + 10
    stayers = before.groupby("user")["zone"].transform("nunique") == 1
    kept = after["user"].isin(before["user"][stayers])
    assert_frame_equal(before[stayers].reset_index(drop=True), after[kept].reset_index(drop=True))


def test_a_line_with_daily_hours_takes_riders_only_in_them():
    options = {"transit": feed("B 03:00, C 03:50", at=AT)}
    found = between_towns(visits(line(0, 12, daily="06:00-10:00"), **options))
    assert set(found.query("mode == 'transit' and zone != 'C'")["left"].dt.hour) == {6, 7, 8, 9}


@pytest.mark.parametrize(
    ("kms", "keys", "message"),
    [
        ((0,), {}, "at least two"),
        ((900, 910), {}, "None of its 'stops' is in or near"),
        ((0, 12, 3000), {}, "stops 2 and 3 are 2,988 km apart"),
        ((0, 12), {"kmh": None}, "Give its `kmh`"),
        ((0, 12), {"every_minutes": None}, "how often"),
        ((0, 12), {"share": 0.5}, "`share` does not apply"),
    ],
)
def test_refusals(kms, keys, message):
    with pytest.raises(geomob.InputError, match=message):
        visits(line(*kms, **keys))


def test_a_what_if_counts_the_lines_riders_and_says_that_a_feed_is_short():
    trains = (f"{a} {hour}:00, {b} {hour}:10" for hour in range(10, 18) for a, b in ("BC", "CB"))
    run = RUN | {"transit": feed(*trains, at=AT)}
    change, model = line(0, 12), geomob.DailyEPR(cars_per_person=0.1)
    result = geomob.what_if(TOWNS, model, Scenario([change]), **run)
    rides = trips_of(visits(change, **run)).query("mode == 'transit' and origin != zone")
    on_line = rides[(rides["origin"] == "A") | (rides["zone"] == "A")]
    assert 0 < len(on_line) < len(rides)
    found = result.totals.loc["new_line_trips_per_day", "difference"]
    assert found == pytest.approx(on_line["represents"].sum() / 2, 0.02)
    assert "only from 10:00 to 17:00" in " ".join(geomob.headlines(result))


def test_a_first_line_is_compared_with_walking():
    found = geomob.accessibility(
        TOWNS, "relevance", mode="transit", depart="08:00", scenario=Scenario([line(0, 12)])
    )
    assert found["reachable_baseline"].tolist() == [3000] * 3
    assert found["reachable"].tolist() == [6000, 6000, 3000]


def test_a_new_stop_nearby_puts_no_old_one_out_of_reach():
    region = geomob.Region(points({"home": -2.5, "B": 12}), transit=feed("A 09:00, B 09:10", at=AT))
    options = {"mode": "transit", "walk_kmh": 4.5, "window_minutes": 1, "max_rides": 3}
    options = with_moment(region, options | {"depart": f"{MONDAY} 08:00"})
    assert door_to_door(region, options, changes=[line(-2.5, -20)])[0][0, 1] == 70


def test_a_stop_that_is_not_on_earth_is_refused():
    stops = saved("lon,lat\n0,0.01\n0.1,0.01\n0.1,131\n")
    with pytest.raises(geomob.InputError, match="131"):
        minutes(Change(kind="new_line", stops=stops, every_minutes=10, kmh=20))


def test_a_shapefile_keeps_the_order_of_stops_and_a_zigzag_is_pointed_out(caplog):
    caplog.set_level("INFO", "geomob")
    stops = places([km / KM_PER_DEGREE for km in (0, 24, 1, 12)], [0] * 4)
    for columns, zigzags in (({"stop_seque": [1, 4, 2, 3]}, False), ({}, True)):
        stops.assign(**columns).to_file("stops.shp")
        minutes(Change(kind="new_line", stops="stops.shp", every_minutes=10, kmh=72))
        assert ("out of order" in caplog.text) == zigzags
    assert "4 stops over 24.0 km, in 20 minutes" in caplog.text
