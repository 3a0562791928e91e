"""Feeds as agencies publish them."""

import datetime as dt
import zipfile
from pathlib import Path

import pytest
from support import saved
from timetables import MONDAY, STOPS, WEEK, feed, is_walked, points, tables, times, zipped

import geomob
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.transit import feed as feeds
from geomob.transit import tables as files

TRIP = "A 08:00, B 08:20, C 08:50"
CALLS = "trip_id,stop_sequence,stop_id,arrival_time,departure_time"
DATES = "service_id,date,exception_type\n"
FREQUENCIES = "trip_id,start_time,end_time,headway_secs\n"


def test_each_feed_must_run_on_the_date_and_is_refused_before_the_roads_are_read(command):
    Path("roads.gpkg").write_text("no roads")
    june = feed(TRIP, name="june.zip", calendar=WEEK + "1,1,0,0,0,0,0,0,20240601,20240630")
    message = "june.zip has no service on Monday 2024-05-13.*2024-06-03 to 2024-06-24, on Mondays"
    with pytest.raises(geomob.InputError, match=message):
        times([feed(TRIP), june], roads="roads.gpkg")
    with pytest.raises(geomob.InputError, match=r"share no day: feed\.zip runs from 2024-05-01"):
        times([feed(TRIP), june], day="")
    points().to_file("zones.gpkg")
    line = "travel-times zones.gpkg --roads roads.gpkg --mode transit -o t.csv --transit june.zip"
    assert "has no service" in command(f"{line} --depart '{MONDAY} 08:00'").text


def test_a_feed_of_another_place_is_refused_before_the_roads_are_read(command):
    Path("roads.gpkg").write_text("no roads")
    far = feed(TRIP, at={"A": 1000, "B": 1030, "C": 1100})
    with pytest.raises(geomob.InputError, match=r"stops lie at longitudes 8\.99 to 9\.89"):
        times(far, roads="roads.gpkg")
    points().to_file("zones.gpkg")
    line = "simulate zones.gpkg --model daily --roads roads.gpkg --transit feed.zip -o v.csv"
    assert "no stop in or near" in command(line).text


def test_a_time_alone_takes_a_busy_weekday_on_which_every_feed_runs(caplog):
    caplog.set_level("INFO")
    weeks = WEEK + "1,1,1,1,1,1,1,1,20240501,20991231\n2,0,0,1,0,0,1,0,20240501,20240630"
    one = feed(TRIP, TRIP, name="one.zip", trips="trip_id,service_id\nt0,1\nt1,2", calendar=weeks)
    other = feed(TRIP, calendar=WEEK + "1,1,1,1,1,1,1,1,20240510,20240630")
    assert times([one, other], day="")["AB"] == 20
    assert "Wednesday 2024-05-15 at 08:00" in caplog.text


@pytest.mark.parametrize(
    ("calendars", "runs", "rests"),
    [
        ({}, "2024-05-31", "2024-06-03"),
        ({"calendar": None, "calendar_dates": DATES + "1,20240512,1"}, "2024-05-12", MONDAY),
        ({"calendar_dates": DATES + "1,20240513,2\n1,20240609,1"}, "2024-06-09", MONDAY),
    ],
)
def test_either_calendar_is_enough(calendars, runs, rests):
    own = feed(TRIP, **calendars)
    assert times(own, day=runs)["AB"] == 20
    with pytest.raises(geomob.InputError, match="no service"):
        times(own, day=rests)


def test_blank_times_follow_the_distance_between_stops_or_along_the_shape():
    found = times(feed("A 08:00, B, C 08:10"))
    assert (found["AB"], found["BC"]) == (3, 10)
    rows = "\nt0,1,A,08:00:00,08:00:00,0\nt0,2,B,,,900\nt0,3,C,08:10:00,08:10:00,1000"
    assert times(feed(TRIP, stop_times=f"{CALLS},shape_dist_traveled{rows}"))["AB"] == 9


def test_a_frequency_gives_whole_headways_and_its_pattern_is_no_run(caplog):
    caplog.set_level("INFO")
    own = feed(TRIP, "C 07:00, D 07:30", frequencies=FREQUENCIES + "t0,06:00:00,07:00:00,600")
    assert [times(own, at)["AB"] for at in ("05:55", "06:01", "06:50")] == [25, 29, 20]
    assert is_walked(times(own, "06:51")["AB"], 30)
    assert times(own, "06:51")["CD"] == 39
    assert "whole headways" in caplog.text


def test_trips_run_through_midnight_by_the_calendar_of_their_own_day():
    own = feed("A 25:35, B 25:55", "B 31:40, C 32:00", "C 0:10, D 0:30")
    found = times(own, "01:30", day="2024-05-18")  # A Saturday, which has no service of its own.
    assert (found["AB"], found["AC"]) == (25, 390)
    assert times(own, "23:50")["CD"] == 40
    assert is_walked(times(own, "01:30")["AB"], 30)  # Nothing ran on Sunday.


def test_ids_belong_to_their_feed_and_people_walk_between_feeds():
    first = feed("A 08:00, B 08:20", name="first.zip")
    second = feed(
        "A 08:25, B 08:35",
        "A 08:26, B 08:50",
        at={"A": 30.3, "B": 100},
        name="second.zip",
        calendar=WEEK + "1,1,1,0,0,0,0,0,20240501,20240531",
    )
    third = feed("A 08:00, B 08:01", name="third.zip", calendar_dates=DATES + "1,20240514,2")
    assert times([first, second])["AC"] == 50  # The 300 m take 5.2 minutes.
    assert times([first, second], column="km")["AC"] == pytest.approx(30 + 0.39 + 69.7, abs=1e-3)
    assert times([first, second, third])["AB"] == 1


def test_calls_are_ordered_by_number_and_may_share_a_time_or_a_stop():
    rows = ["100,A,8:30:00", "23,C,8:05:00", "1,A,8:05:00", "3,B,8:05:00", "101,D,8:45:00"]
    text = "trip_id,stop_sequence,stop_id,departure_time\n" + "\n".join(f"t0,{r}" for r in rows)
    found = times(feed(TRIP, stop_times=text))
    assert found[["AB", "BC", "CA", "BD"]].tolist() == [5, 5, 30, 45]
    assert is_walked(found["CB"], 70)
    assert times(feed(TRIP, stop_times=text), "08:10")["AD"] == 35


@pytest.mark.parametrize(
    ("kinds", "boards", "alights"), [("1,", 0, 1), (",1", 1, 0), ("2,3", 1, 1)]
)
def test_riders_pass_where_nobody_may_board_or_alight(kinds, boards, alights):
    rows = f"\nt0,1,A,8:00:00,8:00:00,,\nt0,2,B,8:20:00,8:20:00,{kinds}\nt0,3,C,8:50:00,8:50:00,,"
    found = times(feed(TRIP, stop_times=f"{CALLS},pickup_type,drop_off_type{rows}"))
    assert (found["BC"] == 50, found["AB"] == 20, found["AC"]) == (boards, alights, 50)


def test_stations_and_nodes_are_not_boarded(caplog):
    stops = "stop_id,stop_lon,stop_lat,location_type\nN,,,3\n" + "\n".join(
        f"{name},{km / KM_PER_DEGREE},0,{int(name == 'B')}" for name, km in STOPS.items()
    )
    found = times(feed("A 08:00, N 08:10, B 08:20, C 08:50", stops=stops))
    assert found["AC"] == 50 and is_walked(found["AB"], 30)
    assert "does not place their stop" in caplog.text and "name a station" in caplog.text


def test_stops_with_no_position_are_no_interchange(caplog):
    stops = "stop_id,stop_lon,stop_lat\nA,10,0\nB,0,0\nC,0,0\nD,10.9,0"
    made = feed("A 08:00, B 08:10, D 09:30", "C 08:15, D 08:20", stops=stops)
    ends = geomob.read_tessellation(saved("id,lon,lat\nA,10,0\nD,10.9,0"), id="id")
    run = {"depart": f"{MONDAY} 08:00", "window_minutes": 1}
    found = geomob.travel_times(ends, mode="transit", transit=made, **run)
    assert found["minutes"][1] == 90 and found["km"][1] == pytest.approx(100, abs=1)
    assert "does not place their stop" in caplog.text


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


UNTIDY = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": each_line(lambda line: ", ".join(f'"{value}"' for value in line.split(","))),
    "Windows": lambda text: text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text + "\n  \n,,\n",
    "no last line end": str.rstrip,
    "short rows": lambda text: text.replace("\n", ",note,more\n", 1),
    "long rows": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "repeated rows": lambda text: text + text.partition("\n")[2],
    "ids like numbers": lambda text: (
        text.replace("A,", "01,").replace("B,", "1,").replace("C,", "NA,")
    ),
}


@pytest.mark.parametrize("untidy", UNTIDY)
def test_untidy_text_gives_the_same_times(untidy):
    texts = tables("A 08:00, B, C 08:50")
    expected = times(zipped(texts))
    assert times(zipped({name: UNTIDY[untidy](texts[name]) for name in texts})).equals(expected)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_any_encoding_subfolder_route_type_or_empty_file_gives_the_same_times(encoding):
    texts = {name: text.replace("B,", "São,") for name, text in tables(TRIP).items()}
    texts |= {"transfers": "", "calendar_dates": DATES.strip(), "shapes": "broken"}
    texts["routes"] = "route_id,route_type\nr0,1501"
    own = zipped(texts, "own.zip", "gtfs/", encoding)
    with zipfile.ZipFile(own, "a") as archive:
        archive.writestr("__MACOSX/gtfs/stop_times.txt", "")
        archive.extractall("folder")
    assert times(own).equals(times(feed(TRIP))) and times("folder").equals(times(own))
    records = [
        geomob.Region(points(), transit=one).inputs["transit"].record for one in (own, "folder")
    ]
    assert records[0]["transit_sha256"] == records[1]["transit_sha256"]


def test_service_on_demand_is_left_out_and_a_trip_past_midnight_is_mended(caplog):
    texts = tables("A 22:30, B, C 02:15", "C 23:00, D 22:00")
    texts["stop_times"] = (
        texts["stop_times"].replace("\n", ",start_pickup_drop_off_window\n", 1)
    ).replace("B,,", "B,,,22:00:00")
    found = times(zipped(texts), "22:30")
    assert found["AC"] == 225 and is_walked(found["AB"], 30) and is_walked(found["CD"], 50)
    for words in ("1 stop time left out, as service on", "1 stop time moved", "2 stop times left"):
        assert words in caplog.text


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
def test_times_are_on_the_agencys_clock_on_the_days_when_it_changes(day):
    texts = tables(TRIP, clock="Europe/Rome", calendar=WEEK + "1,1,1,1,1,1,1,1,20240101,20241231")
    texts["stops"] = each_line(lambda line: line + ",Asia/Tokyo")(texts["stops"])
    texts["stops"] = texts["stops"].replace("Asia/Tokyo", "stop_timezone", 1)
    assert times(zipped(texts), "07:55", day=day)["AB"] == 25


def test_a_night_when_the_clocks_go_forward_is_an_hour_shorter():
    saturday = {"calendar": None, "calendar_dates": DATES + "1,20240330,1"}
    own = feed("A 27:00, B 27:20", clock="Europe/Rome", **saturday)
    assert times(own, "03:55", day="2024-03-31")["AB"] == 25


def test_feeds_on_different_clocks_meet_on_the_local_one():
    first = feed("A 08:00, B 08:20", name="first.zip")
    second = feed("B 10:30, C 10:50", clock="Europe/Rome")
    assert times([first, second])["AC"] == 50
    moment = dt.datetime(2024, 5, 13, 8, tzinfo=dt.UTC)
    table = geomob.travel_times(points(), mode="transit", transit=second, depart=moment)
    assert table.attrs == {"mode": "transit", "depart": "2024-05-13T10:00:00+02:00"}


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"stop_times": None}, "no GTFS feed"),
        ({"stops": ""}, "stops.txt in feed.zip is missing or empty"),
        ({"agency": "agency_id;agency_timezone\n1;UTC", "stops": "stop_id;x\nA;1"}, "with commas"),
        ({"trips": "trip_id;service_id\nt0;1"}, "no column 'trip_id', 'service_id'"),
        ({"trips": "trip_id,service_id\nt0,1\nt0,2"}, "different rows for the trip_id 't0'"),
        ({"trips": "trip_id,service_id\nt0,Main St, 5"}, "more values than columns"),
        ({"trips": "trip_id,service_id\nother,1"}, "no trip to ride.*trips.txt lacks"),
        ({"stop_times": CALLS + "\nt0,1,A,8 am,8 am"}, "'8 am' as its arrival_time"),
        ({"stops": "stop_id,stop_lon,stop_lat\nA,650000,4800000"}, "no degrees"),
        ({"calendar": None}, "runs on no day"),
        ({"calendar": WEEK + "1,1,1,1,1,1,0,0,1/5/2024,20240531"}, "'1/5/2024' as its start_date"),
        ({"frequencies": FREQUENCIES + "t0,06:00:00,07:00:00,0"}, "headway_secs above 0"),
    ],
)
def test_a_broken_feed_is_refused_with_the_cause(changed, message):
    with pytest.raises(geomob.InputError, match=message):
        times(zipped(tables(TRIP) | changed))


def test_what_is_no_feed_is_refused():
    Path("cut.zip").write_bytes(feed(TRIP).read_bytes()[:-30])
    for given, message in (("cut.zip", "not a whole zip"), ([], "a list"), ("x.zip", "no file")):
        with pytest.raises(geomob.InputError, match=message):
            times(given)


def test_a_feed_past_a_limit_is_refused_before_it_is_unpacked_or_expanded(monkeypatch):
    endless = feed(TRIP, frequencies=FREQUENCIES + "t0,00:00:00,999:00:00,1\n" * 1000)
    with pytest.raises(geomob.TooLargeError, match=f"{feeds.MOST_CALLS:,} stop times"):
        times(endless)
    monkeypatch.setattr(files, "MOST_BYTES", 2000)
    assert times(feed(TRIP, shapes=" " * 5000))["AB"] == 20
    large = feed(TRIP, transfers=" " * 5000)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(geomob.TooLargeError, match="GB of text"):
        times(large)
