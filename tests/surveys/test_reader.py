import io
import logging
from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest

import geomob

TRIPS = """person,depart,minutes,from_activity,to_activity,km,origin,destination
1,07:05,25,home,work,4.5,1,2
1,17:00,30,work,home,4.5,2,1
2,09:30,10,other,home,,,1
2,21:00,15,home,other,1.25,1,1
2,25:10,12.5,other,home,1.25,1,1
"""
PEOPLE = """person,weight,day,starts_at_home,age
1,10.5,mon,1,40
2,20,sat,0,22
3,5,tue,1,81
"""


@pytest.fixture
def trips():
    return pd.read_csv(io.StringIO(TRIPS))


@pytest.fixture
def people():
    return pd.read_csv(io.StringIO(PEOPLE))


@pytest.fixture
def clean(workspace):
    (workspace / "trips.csv").write_text(TRIPS)
    (workspace / "people.csv").write_text(PEOPLE)
    return geomob.read_survey("trips.csv", "people.csv")


def assert_same(a, b):
    pd.testing.assert_frame_equal(a.trips, b.trips)
    pd.testing.assert_frame_equal(a.people, b.people)


def test_a_clean_survey_is_read_as_written(clean):
    assert clean.departures.tolist() == [425, 1020, 570, 1260, 1510]
    assert clean.trips["origin"].fillna(0).tolist() == [1, 2, 0, 1, 1]
    assert clean.people.loc[2].tolist() == [20, "sat", False, 22]
    assert repr(clean) == "<Survey of 3 people and 5 trips>"


def test_a_spreadsheets_habits_change_nothing(clean, workspace):
    (workspace / "t.csv").write_text(
        "Travel survey 2024\n\n"
        "PERSON;Depart;Minutes;From Activity;To Activity;KM;Origin;Destination\n"
        "002;01:10;12,5;Shopping;HOME;1,25;1;1\n001;5:00 PM;30;Work;Home;4,5;2;1\n;;;;;;;\n"
        "002;09:30:00;10;other;home;NA;;1\n001;7:05;25; HOME ;WORK;4,5;1;2\n"
        "002;21:00;15;home;leisure;1,25;1;1\n"
    )
    (workspace / "p.tsv").write_text(
        "Person\tWeight\tDay\tStarts at home\tage\n3\t5\tTues\tTRUE\t81\n\n"
        "1\t10,5\tMonday\tyes\t40\n2\t20\tSAT\tNo\t22\n"
    )
    assert_same(geomob.read_survey("t.csv", "p.tsv"), clean)


def test_frames_workbooks_and_parquet_agree(clean, trips, people):
    assert_same(geomob.read_survey(trips, people), clean)
    assert_same(geomob.read_survey(clean.trips, clean.people), clean)
    clocks = [time(7, 5), time(17), time(9, 30), time(21)]
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        trips.to_excel(book, index=False)
        for line, clock in enumerate([*clocks, timedelta(hours=25, minutes=10)], 2):
            book.sheets["Sheet1"][f"B{line}"] = clock
    trips.assign(depart=[*clocks, time(1, 10)]).to_parquet("t.parquet")
    clean.trips.to_parquet("spans.parquet")
    people.astype({"starts_at_home": bool}).to_parquet("p.parquet")
    people.to_excel("p.xlsx", index=False)
    assert_same(geomob.read_survey("t.xlsx", "p.parquet"), clean)
    assert_same(geomob.read_survey("t.parquet", "p.xlsx"), clean)
    assert_same(geomob.read_survey("spans.parquet", people), clean)


def test_text_ids_keep_their_zeros(trips, people):
    trips["person"], people["person"] = ["07", "07", "7", "7", "7"], ["07", "7", "a"]
    assert geomob.read_survey(trips, people).trips["person"].tolist() == trips["person"].tolist()


@pytest.mark.parametrize(
    "lacking", [["from_activity"], ["starts_at_home"], ["from_activity", "starts_at_home"]]
)
def test_where_trips_and_days_begin_follows_from_the_rest(clean, trips, people, lacking):
    tables = (table.drop(columns=lacking, errors="ignore") for table in (trips, people))
    assert_same(geomob.read_survey(*tables), clean)


def test_the_fewest_columns_give_equal_weekdays(trips, people):
    trips = trips[["person", "depart", "minutes", "to_activity"]]
    survey = geomob.read_survey(trips, people[["person"]])
    assert survey.people["weight"].tolist() == [1, 1, 1]
    assert set(survey.people["day"]) == {"wed"}
    assert survey.trips["km"].isna().all()


def test_a_route_stands_in_for_a_missing_straight_line(trips, people):
    survey = geomob.read_survey(trips.assign(route_km=13.8), people)
    assert survey.trips["km"].tolist() == pytest.approx([4.5, 4.5, 10, 1.25, 1.25])


def test_strangers_repeats_and_strange_words_are_counted(clean, trips, people, caplog):
    caplog.set_level(logging.INFO, "geomob")
    trips.loc[3, "to_activity"] = "Shopping"
    trips = pd.concat([trips, trips[:1], trips[:2].assign(person=9)])
    assert_same(geomob.read_survey(trips, people), clean)
    assert caplog.messages == [
        "Used 3 diaries, with 5 trips.",
        "Took 'to_activity' as 'other' in 1 row: 'shopping'.",
        "Left out 1 row repeating another trip.",
        "Left out 2 rows of trips whose person is not among the people.",
    ]


def test_an_overlap_from_rounding_shortens_the_trip_and_keeps_the_diary(trips, people):
    trips.loc[1, "depart"] = "07:27"
    assert geomob.read_survey(trips, people).trips["minutes"][:2].tolist() == [22, 30]


@pytest.mark.parametrize(("depart", "reason"), [("07:10", "overlap"), (None, "no time")])
def test_a_broken_diary_passes_its_weight_to_one_as_busy(trips, people, caplog, depart, reason):
    broken = trips[:2].assign(person=4, depart=["07:05", depart])
    people = pd.concat([people, people[:1].assign(person=4, weight=3)])
    survey = geomob.read_survey(pd.concat([trips, broken]), people)
    assert survey.people["weight"].to_dict() == pytest.approx({1: 13.5, 2: 20, 3: 5})
    assert "1 person" in caplog.text and reason in caplog.text


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("minutes", -9, "'minutes' is '-9' on row 0, and must be a number of 0 or more"),
        ("km", np.inf, "a number of 0 or more"),
        ("depart", "-1:00", "must be a clock"),
        ("depart", "7:75", "must be a clock"),
        ("depart", 705, "Give the `clock`: hhmm"),
        ("depart", "08:00", "No diary with a trip is usable.* overlap"),
        ("to_activity", "casa", "No trip has the 'to_activity' home"),
        ("person", "x", "the same ids"),
    ],
)
def test_bad_trips_are_refused(trips, people, column, value, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.read_survey(trips.assign(**{column: value}), people)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("person", 1, "repeat an id in 2 rows"),
        ("weight", -1, "a number of 0 or more"),
        ("weight", 0, "3 people with no weight"),
        ("day", 3, "a day such as mon"),
        ("starts_at_home", 2, "yes or no"),
    ],
)
def test_bad_people_are_refused(trips, people, column, value, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.read_survey(trips, people.assign(**{column: value}))


def test_swapped_or_empty_tables_are_refused(trips, people):
    with pytest.raises(geomob.InputError, match=r"trips lack .* `columns` depart=COLUMN"):
        geomob.read_survey(people, trips)
    for tables in ((trips[:0], people), (trips, people[:0])):
        with pytest.raises(geomob.InputError):
            geomob.read_survey(*tables)


def test_a_code_for_no_answer_is_no_length(clean, trips, people):
    assert_same(geomob.read_survey(trips.fillna({"km": 999}), people), clean)
    trips.loc[1, ["km", "minutes"]] = 99, 70
    assert geomob.read_survey(trips, people).trips["km"][1] == 99


@pytest.mark.parametrize("last", [999999, sum(range(100, 119))])
def test_a_placeholder_or_a_total_is_no_weight(trips, last):
    people = pd.DataFrame({"person": range(1, 21), "weight": [*range(100, 119), last]})
    with pytest.raises(geomob.InputError, match=f"weight={last} to `missing`"):
        geomob.read_survey(trips, people)
    assert len(geomob.read_survey(trips, people, missing={"weight": last}).people) == 19


@pytest.mark.parametrize("label", ["Return home", "Commuting", "Refused"])
def test_a_label_that_may_mean_more_is_not_other_unasked(trips, people, label):
    trips.loc[3, "to_activity"] = label
    with pytest.raises(geomob.InputError, match="may mean"):
        geomob.read_survey(trips, people)
    assert len(geomob.read_survey(trips, people, codes={"other": label}).trips) == 5


@pytest.mark.parametrize(
    ("ours", "own"), [("weight", "P_GEW"), ("weight", "XK7"), ("day", "Weekdag")]
)
def test_a_weight_or_day_under_another_name_is_asked_about(trips, people, ours, own):
    with pytest.raises(geomob.InputError, match=f"{ours}={own}"):
        geomob.read_survey(trips, people.rename(columns={ours: own}))


def test_utc_times_written_durations_and_dates_need_no_editing(clean, trips, people):
    left = pd.Timestamp("2024-03-05 05:00") + pd.to_timedelta(trips["depart"] + ":00")
    trips["depart"] = left.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    trips["minutes"] = ["0:25", "0:30", "0:10", "0:15", "0:12:30"]
    people["day"] = ["04/03/2024", "23/03/2024", "05/03/2024"]
    with pytest.raises(geomob.InputError, match="`timezone`"):
        geomob.read_survey(trips, people)
    survey = geomob.read_survey(trips, people, timezone="America/New_York", duration_unit="hours")
    assert survey.departures.tolist() == clean.departures.tolist()
    assert np.allclose(survey.trips["minutes"], clean.trips["minutes"])
    assert list(survey.people["day"]) == ["mon", "sat", "tue"]
    with pytest.raises(geomob.InputError, match="tue=05/03/2024 to `codes`"):
        geomob.read_survey(trips, people.assign(day="05/03/2024"))
