"""One survey, written as several agencies would publish it."""

import numpy as np
import pandas as pd
import pytest

import geomob

PEOPLE = 120
DAYS = np.array(["mon", "tue", "wed", "thu", "fri", "sat", "sun"])


@pytest.fixture
def truth():
    """Trips out and home again, timed in minutes from midnight, and their people."""
    rng, person = np.random.default_rng(0), np.arange(PEOPLE)
    trips = pd.DataFrame(
        {
            "person": person.repeat(2),
            "start": (rng.integers(0, 240, (PEOPLE, 2)) + np.array([360, 1260])).ravel(),
            "minutes": rng.integers(10, 60, 2 * PEOPLE),
            "activity": np.column_stack([1 + person % 3, 0 * person]).ravel(),
            "km": rng.integers(10, 200, 2 * PEOPLE) / 10,
        }
    )
    return trips, pd.DataFrame({"person": person, "weight": 10.5 + person, "day": person % 7})


def plain(truth):
    trips, people = truth
    trips = trips.assign(
        depart=[f"{start // 60:02}:{start % 60:02}" for start in trips["start"]],
        to_activity=np.array(["home", "work", "school", "other"])[trips["activity"]],
    )
    return trips.drop(columns=["start", "activity"]), people.assign(day=DAYS[people["day"]])


def assert_true_to(survey, truth):
    trips, people = plain(truth)
    assert survey.departures.tolist() == truth[0]["start"].tolist()
    for name in ("minutes", "km"):
        assert survey.trips[name].tolist() == pytest.approx(trips[name].tolist())
    assert survey.trips["to_activity"].tolist() == trips["to_activity"].tolist()
    assert survey.people[["weight", "day"]].values.tolist() == people.iloc[:, 1:].values.tolist()


def hhmm(minutes):
    return (minutes // 60 * 100 + minutes % 60).map("{:04}".format)


@pytest.fixture
def american(truth):
    """People numbered within households, miles, numeric codes, and negative ones for no answer."""
    trips, people = truth

    def keys(table):
        return {"HOUSEID": 9000 + table["person"] // 2, "PERSONID": 1 + table["person"] % 2}

    made = keys(trips) | {
        "STRTTIME": hhmm(trips["start"] % 1440),
        "TRVLCMIN": trips["minutes"],
        "WHYTO": trips["activity"].map({0: "01", 1: "03", 2: "08", 3: "11"}),
        "WHYFROM": "-9",
        "TRPMILES": trips["km"] * 1.38 / 1.609344,
    }
    pd.DataFrame(made).assign(PERSONID=made["PERSONID"].map("{:02}".format)).to_csv(
        "trips.csv", index=False
    )
    known = {"WTPERFIN": people["weight"], "TRAVDAY": (people["day"] + 1) % 7 + 1, "FRSTHM": "01"}
    pd.DataFrame(keys(people) | known).to_csv("people.csv", index=False)


# Each option, after the refusal that asks for it.
STEPS = [
    ("minutes=COLUMN", "--columns minutes=TRVLCMIN,route_km=TRPMILES,from_activity=WHYFROM"),
    ("add weight=WTPERFIN to --columns", "--columns weight=WTPERFIN"),
    ("add day=TRAVDAY to --columns", "--columns day=TRAVDAY"),
    ("--codes mon=CODE", "--codes sun=1,mon=2,tue=3,wed=4,thu=5,fri=6,sat=7"),
    ("--columns person=COLUMN+PERSONID", "--columns person=HOUSEID+PERSONID"),
    ("Give the --clock: hhmm", "--clock hhmm"),
    ("add all=negative to --missing", "--missing all=negative"),
    ("--codes home=CODE,work=CODE,school=CODE", "--codes home=1+2,work=3,school=8"),
    ("Give the --length-unit of 'TRPMILES'", "--length-unit miles"),
]


@pytest.mark.usefixtures("american")
def test_the_refusals_lead_to_the_options_that_open_a_survey(command):
    line = "compare trips.csv --people people.csv --agents 100"
    for message, option in STEPS:
        done = command(line)
        assert done.code == 1 and message in done.text
        line += f" {option}"
    assert "Used 120 diaries, with 240 trips." in command(line).text


@pytest.mark.usefixtures("american")
def test_an_american_survey(truth):
    survey = geomob.read_survey(
        "trips.csv",
        "people.csv",
        columns="person=houseid+personid,minutes=TRVLCMIN,route_km=TRPMILES,weight=WTPERFIN,"
        "day=TRAVDAY,starts_at_home=FRSTHM",
        codes={"home": [1, 2], "work": 3, "school": "08", "yes": 1, "no": 2}
        | {day: (number + 1) % 7 + 1 for number, day in enumerate(DAYS)},
        clock="hhmm",
        length_unit="miles",
    )
    assert_true_to(survey, truth)
    assert survey.people.index[:2].tolist() == ["9000-1", "9000-2"]
    assert survey.people["starts_at_home"].all()


def test_a_french_survey_in_one_workbook(truth):
    trips, people = truth
    made = {"ZFD": 7, "ECH": 100 + trips["person"], "D11": 1000 * trips["km"]}
    made |= {"D4A": trips["start"] // 60, "D4B": trips["start"] % 60}
    made["D8"] = [f"{end // 60}h{end % 60:02}" for end in trips["start"] + trips["minutes"]]
    made["D5A"] = np.array(["Domicile", "Travail, habituel", "École", "Achats"])[trips["activity"]]
    dates = pd.Timestamp("2014-03-03") + pd.to_timedelta(people["day"], unit="D")
    known = {"ZFP": 7, "ECH": 100 + people["person"], "COEQ": people["weight"], "DATE": dates}
    with pd.ExcelWriter("emd.xlsx", engine="openpyxl") as book:
        pd.DataFrame(made).to_excel(book, sheet_name="depl", index=False)
        pd.DataFrame(known).to_excel(book, sheet_name="pers", index=False)
    survey = geomob.read_survey(
        "emd.xlsx",
        "emd.xlsx",
        layer="depl",
        people_layer="pers",
        columns="person=ZFP+ECH,trip_person=ZFD+ECH,depart=D4A+D4B,arrive=D8,to_activity=D5A,"
        "km=D11,weight=COEQ,day=DATE",
        codes="home=domicile,work=Travail, habituel,school=école",
        length_unit="m",
    )
    assert_true_to(survey, truth)


def test_usual_names_and_minutes_from_midnight(truth):
    trips, people = plain(truth)
    start = truth[0]["start"]
    own = {"pid": trips["person"], "start": start % 1440, "end": (start + trips["minutes"]) % 1440}
    pd.DataFrame(own | {"purpose": trips["to_activity"], "km": trips["km"]}).to_csv("t.csv")
    assert_true_to(geomob.read_survey("t.csv", people, clock="minutes"), truth)
    people[["person"]].to_csv("ids.csv", index=False)
    survey = geomob.read_survey("t.csv", "ids.csv", clock="minutes")
    assert repr(survey) == "<Survey of 120 people and 240 trips>"


CLOCKS = {
    "hhmm": hhmm,
    "hh.mm": lambda start: start // 60 + start % 60 / 100,
    "minutes": lambda start: start,
    "hours": lambda start: start / 60,
    "seconds": lambda start: start * 60,
    "days": lambda start: start / 1440,
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_numbers_are_read_by_their_own_clock_and_by_no_other(truth, clock):
    trips, people = plain(truth)
    trips["depart"] = CLOCKS[clock](truth[0]["start"])
    assert_true_to(geomob.read_survey(trips, people, clock=clock), truth)
    for other in {*CLOCKS, None} - {clock}:
        with pytest.raises(geomob.InputError, match="`clock`"):
            geomob.read_survey(trips, people, clock=other)


def test_twelve_hours_need_am_and_pm(truth):
    trips, people = plain(truth)
    trips.loc[1::2, "depart"] = "5:30"
    with pytest.raises(geomob.InputError, match="AM or PM"):
        geomob.read_survey(trips, people)


def test_durations_in_seconds_need_their_unit(truth):
    trips, people = plain(truth)
    trips["minutes"] *= 60
    with pytest.raises(geomob.InputError, match="Give the `duration_unit`"):
        geomob.read_survey(trips, people)
    assert_true_to(geomob.read_survey(trips, people, duration_unit="seconds"), truth)


def test_a_repeated_number_like_a_code_must_be_explained(truth):
    trips, people = plain(truth)
    trips.loc[1:11:2, "minutes"] = 888
    with pytest.raises(geomob.InputError, match="add minutes=888 to `missing`"):
        geomob.read_survey(trips, people)
    assert len(geomob.read_survey(trips, people, missing="minutes=888").people) == PEOPLE - 6
    assert geomob.read_survey(trips, people, missing="minutes=none").trips["minutes"].max() == 888


def test_work_under_another_name_is_not_taken_for_other(truth):
    trips, people = plain(truth)
    trips["to_activity"] = trips["to_activity"].replace({"work": "job", "school": "Education"})
    with pytest.raises(geomob.InputError, match="`codes` work=CODE, from 'job'"):
        geomob.read_survey(trips, people)
    assert_true_to(geomob.read_survey(trips, people, codes={"work": "job"}), truth)


def test_origins_in_other_codes_are_not_taken_for_other(truth):
    trips, people = plain(truth)
    with pytest.raises(geomob.InputError, match="No trip leaves home"):
        geomob.read_survey(trips.assign(from_activity=["H", "W"] * PEOPLE), people)


@pytest.mark.parametrize("code", ["-9", "\u22129,0", "-9.0E+00"])
def test_a_code_for_no_answer_is_known_however_it_is_spelt(truth, code):
    trips, people = plain(truth)
    trips["km"] = [code, *trips["km"][1:].astype(str)]
    for missing in ("all=negative", {"km": -9}):
        assert geomob.read_survey(trips, people, missing=missing).trips["km"].isna().sum() == 1


def test_a_chosen_column_must_have_answers(truth):
    trips, people = plain(truth)
    with pytest.raises(geomob.InputError, match="'w2' is empty"):
        geomob.read_survey(trips, people.assign(w2=np.nan), columns="weight=w2")


def test_several_days_under_one_id_are_refused(truth):
    trips, people = plain(truth)
    week = pd.concat([trips.assign(n=day, minutes=trips["minutes"] + day) for day in (1, 2)])
    with pytest.raises(geomob.InputError, match=r"`columns` person=COLUMN\+COLUMN"):
        geomob.read_survey(week, people)
    days = pd.concat([people.assign(n=day) for day in (1, 2)])
    assert len(geomob.read_survey(week, days, columns="person=person+n").trips) == len(week)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "start=depart"}, "cannot use 'start'"),
        ({"columns": "depart=when"}, "gives 'when' as 'depart'"),
        ({"columns": "km=km+minutes"}, "takes one column"),
        ({"codes": "home=1,work=1"}, "stands for both home and work"),
        ({"codes": "yes=1,no=2"}, "starts_at_home=COLUMN"),
        ({"missing": -9}, "must be a dict"),
        ({"missing": "origin=0"}, "origin=COLUMN"),
        ({"clock": "hhmm"}, "needs no `clock`"),
        ({"columns": "km=none", "length_unit": "m"}, "needs the lengths"),
    ],
)
def test_an_option_that_cannot_be_used_is_refused(truth, options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.read_survey(*plain(truth), **options)
