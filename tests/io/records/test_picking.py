"""No total is counted on top of its parts, and none is guessed at."""

import h5py
import pandas as pd
import pytest
from support import districts, flow_counts, saved, towns

import geomob
from geomob.errors import InputError

BY_MODE = """origin,destination,mode,flow
A,B,Auto,120
A,B,Bahn,80
A,B,Alle,200
B,C,Auto,40
B,C,Bahn,199
B,C,Alle,239
C,A,Auto,100
C,A,Bahn,50
C,A,Alle,150
"""
ALL = {"AB": 200, "BC": 239, "CA": 150}


def read(text, **options):
    return flow_counts(geomob.read_flows(saved(text), **options))


@pytest.mark.parametrize(
    "text",
    [
        BY_MODE,
        BY_MODE.replace("Alle,200", "Alle,260"),
        BY_MODE.replace("Auto", "1").replace("Bahn", "2").replace("Alle", "0"),
        BY_MODE.replace("origin,destination", "pickup_zone,dropoff_zone"),
        "lon_o,lat_o,lon_d,lat_d,mode,flow\n1,2,3,4,car,5\n1,2,3,4,,9\n",
    ],
)
def test_a_pair_that_repeats_under_categories_is_asked_about(text):
    with pytest.raises(InputError, match=r"repeat under 'mode'.*`where`"):
        geomob.read_trips(saved(text))


@pytest.mark.parametrize(
    "where", ["mode = 'Alle'", "MODE <> 'Alle'", "\"mode\" IN ('Auto', 'Bahn')"]
)
def test_the_rows_that_were_picked_are_added_up(where, caplog):
    caplog.set_level("INFO", "geomob")
    assert read(BY_MODE, where=where) == ALL
    assert f"Picked {3 if '=' in where else 6} of the table's 9 rows" in caplog.text


def test_all_adds_up_every_row():
    assert sum(read(BY_MODE, where="all").values()) == 1178


def test_a_total_is_found_in_the_last_part_of_a_long_table():
    for part, rows in enumerate([range(25_000), range(25_000, 25_009)]):
        lines = "".join(f"{row},0,1,2\n" for row in rows)
        saved(f"origin,destination,sex,flow\n{lines}", f"parts/{part}.csv")
    saved("origin,destination,sex,flow\n7,0,0,5\n", "parts/2.csv")
    with pytest.raises(InputError, match="repeat under 'sex'"):
        geomob.read_flows("parts")
    assert flow_counts(geomob.read_flows("parts", where="sex = 0")) == {"70": 5}


def test_each_column_of_categories_must_be_settled():
    rows = [f"A,B,{code},{name},{sex},3" for code, name in enumerate("xyz") for sex in "TM"]
    text = "\n".join(["origin,destination,code,name,sex,flow", *rows])
    with pytest.raises(InputError, match="repeat under 'sex'"):
        read(text, where="code > 0 AND name <> 'sex'")
    assert read(text, where="code > 0 AND sex = 'T'") == {"AB": 6}
    assert read(text, where='code = 0 AND "sex" IS NOT NULL') == {"AB": 6}


@pytest.mark.parametrize(
    "text",
    [
        "origin,destination,mode\nA,B,car\nA,B,bus\nA,B,bus\n",
        "origin,destination,mode,count\nA,B,car,1\nA,B,bus,1\nA,B,bus,1\n",
        "trip_id,origin,destination,mode,flow\n1,A,B,car,1\n2,A,B,bus,2\n",
        "user,origin,destination,mode,flow\np,A,B,car,1\nq,A,B,bus,2\n",
        "date,weekday,origin,destination,flow\n2024-05-06,mon,A,B,1\n2024-05-07,tue,A,B,2\n",
        "id,origin,destination,km,year,flow\n1,A,B,4.5,2021,1\n2,A,B,4.7,2021,2\n",
    ],
)
def test_single_trips_and_slices_of_time_need_no_choice(text):
    assert read(text) == {"AB": 3}


def test_typed_columns_are_picked_as_text_is():
    rows = {"origin": "A", "destination": "B", "year": [2011, 2021], "flow": [5, 7]}
    assert geomob.read_trips(pd.DataFrame(rows), where="year > 2015")["flow"].tolist() == [7]


@pytest.mark.parametrize(
    ("where", "words"), [("kind = 'Alle'", "names none of"), ("mode = 'alle'", "holds 'Alle'")]
)
def test_a_wrong_condition_is_refused(where, words):
    with pytest.raises(InputError, match=words):
        read(BY_MODE, where=where)


def test_margins_of_an_unknown_name_are_asked_about():
    text = ",A,B,Exits\nA,1,2,3\nB,4,5,9\nEntries,5,7,12\n"
    with pytest.raises(InputError, match="set `where` to") as asked:
        read(text)
    assert read(text, where=str(asked.value).split('"')[1]) == {"AA": 1, "AB": 2, "BA": 4, "BB": 5}
    assert sum(read(text, where="all").values()) == 48


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("flows r.csv", "--flow-where"),
        (
            "simulate z.gpkg --relevance relevance --model daily --agents 9 --commuting r.csv",
            "--commuting-where",
        ),
    ],
)
def test_commands_name_their_own_flag(command, line, flag):
    saved(BY_MODE)
    districts(500, A=(0, 0, 1, 1), B=(1, 0, 2, 1), C=(2, 0, 3, 1)).to_file("z.gpkg")
    assert f"pick the rows to use with {flag}" in command(f"{line} -o out.csv").text
    done = command(f"""{line} -o out.csv {flag} "mode = 'Alle'" """)
    assert done.code == 0
    assert "Used 3 rows" in done.text


def test_flows_are_read_from_omx(command):
    with h5py.File("trips.omx", "w") as file:
        file["data/car"], file["data/bus"] = [[0, 4], [5, 0]], [[1, 0], [2, 0]]
        file["lookup/taz"] = [7, 9]
    assert "Choose with --flow" in command("flows trips.omx -o out.csv").text
    assert command("flows trips.omx --flow bus -o out.csv").code == 0
    assert flow_counts(pd.read_csv("out.csv")) == {"77": 1, "97": 2}


def test_a_frame_is_asked_about_as_its_file_is():
    frame, zones = pd.read_csv(saved(BY_MODE)), towns(A=(0, 0), B=(5, 0), C=(9, 0))
    for use in (
        geomob.count_flows,
        lambda flows: geomob.common_part(flows, flows),
        lambda flows: geomob.model_flows(zones, "radiation", observed=flows),
        lambda flows: geomob.simulate(zones, "daily", agents=1, hours=1, commuting=flows),
    ):
        with pytest.raises(InputError, match=r"repeat under 'mode'.*read_flows"):
            use(frame)
        use(frame[frame["mode"] == "Alle"])
    assert flow_counts(geomob.read_flows(frame, where="mode = 'Alle'")) == ALL
