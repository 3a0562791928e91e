"""Time is never invented or reordered."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import flow_counts, saved, squares

import geomob
from geomob.io.records import visits as batches


def times(*cells, header="time", **options):
    rows = "".join(f"a,{cell},1,1\n" for cell in cells)
    visits = geomob.read_visits(saved(f"user,{header},lon,lat\n{rows}"), **options)
    return list(visits["time"].dt.strftime("%Y-%m-%d %H:%M:%S"))


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("date,hour", "2024-05-16,8"),
        ("Date,HOUR", "16/05/2024,08:00"),
        ("date,hour,minute", "2024-05-16,8,0"),
        ("date,time", "20240516,800"),
        ("date,time", "2024-05-16,80000"),
        ("start_date,start_time", "2024-05-16,08:00"),
        ("call_date,call_time", "2024-05-16,08:00"),
        ("year,month,day,hour", "2024,5,16,8"),
        ("time", "2024051608"),
        ("time", "20240516080000000"),
    ],
)
def test_a_date_and_its_clock_are_read_together(header, cell):
    assert times(cell, header=header) == ["2024-05-16 08:00:00"]


def test_a_clock_under_an_unknown_name_is_not_passed_over():
    with pytest.raises(geomob.InputError, match="'ora' looks like one"):
        times("2024-05-16,08:30", header="date,ora")
    assert times("2024-05-16,08:30", header="date,ora", time="ora") == ["2024-05-16 08:30:00"]


@pytest.mark.parametrize("options", [{}, {"time_format": "%Y%m%d%H%M%S"}])
def test_hour_24_is_the_next_midnight_and_any_other_bad_cell_is_named(options):
    cells = "20240329080000", "20240329120000"
    assert times(*cells, "20240329240000", **options)[2] == "2024-03-30 00:00:00"
    with pytest.raises(geomob.InputError, match="'20240329250000' on line 4"):
        times(*cells, "20240329250000", **options)


@pytest.mark.parametrize(
    ("cell", "time_format"),
    [
        ("240310080000", "%y%m%d%H%M%S"),
        ("2403100800", "%y%m%d%H%M"),
        ("10032024080000", "dayfirst"),
        ("3102024080000", "monthfirst"),
    ],
)
def test_digits_that_do_not_show_their_order_are_never_taken_for_epoch_times(cell, time_format):
    with pytest.raises(geomob.InputError, match="time_format"):
        times(cell)
    assert times(cell, time_format=time_format) == ["2024-03-10 08:00:00"]


def test_the_account_gives_the_period():
    visits = geomob.read_visits(saved("user,time,lon,lat\na,1715846400,1,1\na,1715932800,1,1\n"))
    assert "from 2024-05-16 08:00 to 2024-05-17 08:00 UTC" in str(visits.attrs["notes"])


def test_the_hour_that_the_clocks_repeat_keeps_the_files_order():
    cells = (f"2024-10-27 {clock}" for clock in ("01:50", "02:40", "02:10", "02:50", "03:05"))
    found = [time[11:16] for time in times(*cells, timezone="Europe/Rome")]
    assert found == ["23:50", "00:40", "01:10", "01:50", "02:05"]


def test_sparks_times_are_utc():
    table = pa.table({"user": [1], "time": [pd.Timestamp("2024-05-06 08:00")], "x": [1], "y": [1]})
    pq.write_table(table, "r.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    visits = geomob.read_visits("r.parquet", timezone="Europe/Rome")
    assert visits["time"][0] == pd.Timestamp("2024-05-06T08:00Z")


@pytest.mark.parametrize("rows_in_memory", [10, 1])
def test_tied_times_keep_the_files_order(monkeypatch, rows_in_memory):
    monkeypatch.setattr(batches, "ROWS_IN_MEMORY", rows_in_memory)
    rows = [(12, 10.15), (8, 10.25), (9, 10.25), (9, 10.15)]
    saved("user,time,lon,lat\n" + "".join(f"a,2024-05-06 {h}:00,{x},43.05\n" for h, x in rows))
    with geomob.read_visit_batches("r.csv") as visits:
        assert flow_counts(geomob.count_flows(pd.concat(visits), squares())) == {"CB": 1}


@pytest.mark.parametrize(
    "text",
    [
        "start_time,end_time\n2024-05-06 08:00,2024-05-06 08:30\n2024-05-06 20:00,2024-05-07 07:00",
        "date,arrival_time,departure_time\n2024-05-06,08:00,08:30\n2024-05-06,20:00,07:00",
        "time,dwell_minutes\n2024-05-06 08:00,30\n2024-05-06 20:00,660",
    ],
)
def test_a_stop_lasts_until_its_end(text):
    places = "user,lon,lat", "p,10.15,43.05", "p,10.05,43.05"
    saved("\n".join(map(",".join, zip(places, text.split("\n"), strict=True))))
    visits = geomob.read_visits("r.csv")
    person = geomob.profile(visits, weight="dwell").iloc[0]
    assert person["rg_km"] == pytest.approx(8.1257 * (0.5 * 11) ** 0.5 / 11.5, rel=1e-4)
    assert person["home"] == visits["location"][1]


def phone_visit(start, end, name, point):
    place = {"placeID" if isinstance(point, str) else "placeId": name, "placeLocation": point}
    return {"startTime": start, "endTime": end, "visit": {"topCandidate": place}}


def takeout_visit(start, end, name, east):
    place = {"placeId": name, "latitudeE7": 430500000, "longitudeE7": east}
    span = {"startTimestamp": start, "endTimestamp": end}
    return {"placeVisit": {"location": place, "duration": span}}


NIGHT = "2024-05-06T00:00:00.000+02:00", "2024-05-06T07:00:00.000+02:00", "h"
DAY = "2024-05-06T08:00:00.000+02:00", "2024-05-06T17:00:00.000+02:00", "w"


@pytest.mark.parametrize(
    "stored",
    [
        [
            phone_visit(*NIGHT, "geo:43.05,10.05"),
            {"activity": {}},
            phone_visit(*DAY, "geo:43.05,10.15"),
        ],
        {
            "semanticSegments": [
                phone_visit(*NIGHT, {"latLng": "43.05°, 10.05°"}),
                {"timelinePath": []},
                phone_visit(*DAY, {"latLng": "43.05°, 10.15°"}),
            ]
        },
        {
            "timelineObjects": [
                takeout_visit(*NIGHT, 100500000),
                {"activitySegment": {}},
                takeout_visit(*DAY, 101500000),
            ]
        },
    ],
)
def test_a_google_timeline_is_one_persons_visits(stored):
    visits = geomob.read_visits(saved(json.dumps(stored), "me.json"))
    assert visits[["user", "location", "lon"]].to_numpy().tolist() == [
        ["me", "h", 10.05],
        ["me", "w", 10.15],
    ]
    assert list(visits["duration"].dt.total_seconds() / 3600) == [7, 9]
    assert "Left out 1 row of the timeline" in str(visits.attrs["notes"])


def test_thousands_in_a_duration_or_a_weight_are_not_decimals():
    header = "user,time,lon,lat,dwell_minutes,represents\n"
    visits = geomob.read_visits(saved(header + 'a,2024-05-16,1,1,"1,200","2,500"\n'))
    assert (visits["duration"][0], visits["represents"][0]) == (pd.Timedelta(hours=20), 2500)


def test_a_duration_that_may_be_thousands_is_refused():
    with pytest.raises(geomob.InputError, match="may be a decimal or a thousand"):
        geomob.read_visits(saved("user;time;lon;lat;dwell_minutes\na;2024-05-16;1,5;1,5;1.200\n"))


def test_a_time_of_zero_among_real_ones_is_no_time():
    real = ["2024-05-16 08:00:00", "2024-05-16 09:00:00"]
    assert times(1715846400, 0, 1715850000) == real
    assert times(*real, "1970-01-01 00:00:00", "0000-00-00 00:00:00") == real
    assert times(0, 60, time_format="s") == ["1970-01-01 00:00:00", "1970-01-01 00:01:00"]


@pytest.mark.parametrize(
    "cell",
    [
        "2019-03-30 20:00:00.375540658 +0000 UTC",
        "2019-03-30 21:00:00 +0100 CET m=+0.000012",
        "2019-03-30 17:00:00.5 -0300 -03",
        "Sat Mar 30 2019 21:00:00 GMT+0100 (Central European Standard Time)",
        "Sun Mar 31 2019 01:30:00 GMT+0530 (भारतीय मानक समय)",
        "Sat Mar 30 2019 13:00:00 GMT-0700 (GMT-07:00)",
        "2019-03-30T21:00+01:00[Europe/Rome]",
        "2019-03-30T20:00:00Z[UTC]",
        "30/Mar/2019:21:00:00 +0100",
    ],
)
def test_an_offset_gives_the_time_whatever_name_follows_it(cell):
    assert times(cell, timezone="Asia/Tokyo") == ["2019-03-30 20:00:00"]


def test_a_ships_log_from_go_opens():
    rows = (f"1,2024-07-30 {clock} +0000 UTC,45,10\n" for clock in ("06:00:00.375", "08:00:00"))
    name = saved("MMSI,time_utc,latitude,longitude\n" + "".join(rows))
    for options in ({}, {"user": "MMSI"}):
        assert geomob.read_visits(name, **options)["time"].dt.hour.tolist() == [6, 8]


def test_takeouts_unsigned_coordinates_are_negative():
    point = {"timestampMs": "1546300800000", "latitudeE7": -334000000, "longitudeE7": -706000000}
    unsigned = point | {"latitudeE7": 2**32 - 334000000, "longitudeE7": 2**32 - 706000000}
    visits = geomob.read_visits(saved(json.dumps({"locations": [point, unsigned]}), "me.json"))
    assert visits[["lon", "lat"]].to_numpy().tolist() == [[-70.6, -33.4]] * 2


@pytest.mark.parametrize("cell", ["737539200", "1605202408", "1102024080000"])
def test_a_number_that_may_count_from_2001_or_spell_a_date_asks_for_its_format(cell):
    with pytest.raises(geomob.InputError, match="`time_format`"):
        times(cell)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("time,lon,lat\na,1715846400000", "Took 1 row as milliseconds since 1970"),
        ("date,time,lon,lat\na,2024-05-16,830", "'date' and 'time' (as hhmm)"),
        ("date,time,lon,lat\na,2024-05-16,8", "'date' and 'time' (as hours)"),
    ],
)
def test_the_account_names_the_unit_of_a_number(cells, words):
    assert words in str(geomob.read_visits(saved(f"user,{cells},1,1\n")).attrs["notes"])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-11-03 01:30:00 EST",
        "2024-11-03 02:30 EDT",
        "Sun Nov 03 01:30:00 EST 2024",
        "3 Nov 2024 1:30 AM EST",
    ],
)
def test_an_abbreviation_is_read_only_in_the_zone_that_it_belongs_to(cell):
    assert times(cell, timezone="America/New_York") == ["2024-11-03 06:30:00"]
    with pytest.raises(geomob.InputError, match=r"Give the `timezone` that E.T stands for"):
        times(cell)
    with pytest.raises(geomob.InputError, match="no date in Europe/Rome"):
        times(cell, timezone="Europe/Rome")


@pytest.mark.parametrize("zone", ["Europe/Rome", "+0200 CEST", "+02:00 CEST"])
def test_the_zone_that_was_given_may_be_named_in_each_time(zone):
    assert times(f"2024-07-01 08:00:00 {zone}", timezone="Europe/Rome") == ["2024-07-01 06:00:00"]


@pytest.mark.parametrize("header", ["date,time", "date,hour"])
def test_what_may_be_decimal_hours_is_not_taken_for_a_clock(header):
    cells = "2024-05-16,8.00", "2024-05-16,8.50"
    with pytest.raises(geomob.InputError, match="may hold decimal hours"):
        times(*cells, header=header)
    assert times(*cells, header=header, time_format="%Y-%m-%d %H.%M")[1] == "2024-05-16 08:50:00"
    assert times(*cells, "2024-05-16,9.45", header=header)[1] == "2024-05-16 08:50:00"


def read_rows(header, *rows, **options):
    Path("rows.csv").write_text(
        "\n".join([f"user,lon,lat,{header}", *(f"a,11,43,{row}" for row in rows)])
    )
    return geomob.read_visits("rows.csv", **options)


@pytest.mark.parametrize(("header", "mark"), [("date,time,AM/PM", ","), ("time,time_ampm", " ")])
def test_a_column_of_am_and_pm_is_heeded(header, mark):
    rows = [f"2024-03-29{mark}{clock}" for clock in ("12:10,AM", "9:00,AM", "12:10,PM", "06:00,PM")]
    assert read_rows(header, *rows)["time"].dt.hour.tolist() == [0, 9, 12, 18]


def test_am_and_pm_under_another_name_are_asked_about_unless_the_clock_passes_noon():
    with pytest.raises(geomob.InputError, match="rename it 'time_ampm'"):
        read_rows("time,shift", "2024-03-29 01:00,PM")
    visits = read_rows("time,shift", "2024-03-29 01:00,PM", "2024-03-29 23:00,PM")
    assert visits["time"].dt.hour.tolist() == [1, 23]


def test_a_column_of_time_zones_is_heeded_or_asked_about():
    rows = "2024-03-29 18:00,Europe/Rome", "2024-03-29 19:00,America/New_York"
    assert read_rows("local_time,timezone", *rows)["time"].dt.hour.tolist() == [17, 23]
    with pytest.raises(geomob.InputError, match="may be in UTC"):
        read_rows("time,timezone", *rows)
    assert read_rows("time,timezone", *rows, timezone="UTC")["time"].dt.hour.tolist() == [18, 19]


@pytest.mark.parametrize("time_format", [None, "ms"])
def test_times_that_a_spreadsheet_rounded_are_refused(time_format):
    with pytest.raises(geomob.InputError, match="lost digits"):
        read_rows("time", "1.71173E+12", "1.71182E+12", time_format=time_format)


def test_digits_with_the_year_last_are_told_the_order_that_fits():
    with pytest.raises(geomob.InputError, match="`time_format`: dayfirst, or"):
        read_rows("time", "29032024180000")
