import logging

import h5py
import numpy as np
import pandas as pd
import pytest
from support import saved, times_table, towns

import geomob
from geomob.modes import MODE_NAMES

ZONES = towns(A=(0, 0), B=(5, 0), C=(9, 0))


def matrix(times, zones=ZONES):
    return geomob.Region(zones, travel_times=times).travel.minutes().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "origin,destination,minutes,km\nA,B,1.5,9\nB,A,3,9\nA,C,,\n",
        "Times by bus\n\nFROM_ID;TO_ID;Travel time (min)\nA;B;1,5\nB;A;3\n\nA;C;NA\n",
        "from_id,to_id,travel_time_p50\nA,B,1.5\nB,A,3\n",
        "source,target,duration_s\nA,B,90\nB,A,180\nA,C,inf\n",
        "Name,OriginID,DestinationID,Total_TravelTime\nA - B,2,1,1.5\nB - A,1,2,3\n",
        "origin,destination,minutes\nA,B,1.5\nB,A,3\nA,C,0\nB,C,99999\n",
        "origin,destination,seconds,km/h\nA,B,90,200\nB,A,180,100\nA,C,99999,0\n",
        "origin,destination,duration\nA,B,0:01:30\nB,A,0:03:00\nA,C,NA\n",
        "origin,destination,minutes\nA,B,1:30\nB,A,3:00\nA,C,\n",
        "zone,a,b,c\nA,0,1.5,\nB,3,0,\nC,,,0\n",
        "seconds,A,B,C\nA,0,90,\nB,180,0,\nC,,,0\n",
        ",A,B,C\nA,0,1.5,\nB,3,0,\nC,,,0\n",
    ],
)
def test_layouts(text):
    assert matrix(saved(text)) == [[0, 1.5, np.inf], [3, 0, np.inf], [np.inf, np.inf, 0]]


@pytest.mark.parametrize("half", ["", "0"])
def test_half_a_matrix_is_mirrored(half):
    text = f"zone,A,B,C\nA,0,4,9\nB,{half},0,6\nC,{half},{half},0\n"
    assert matrix(saved(text)) == [[0, 4, 9], [4, 0, 6], [9, 6, 0]]


def test_a_time_needs_its_unit():
    file = saved("origin,destination,duration\nA,B,90\n")
    with pytest.raises(geomob.InputError, match="set `unit` to seconds"):
        geomob.read_travel_times(file)
    for options in ({"seconds": "duration"}, {"unit": "seconds"}, {"column": 2, "unit": "seconds"}):
        assert geomob.read_travel_times(file, **options)["minutes"].tolist() == [1.5]
    with pytest.raises(geomob.InputError, match="only one of"):
        geomob.read_travel_times(file, minutes="duration", unit="seconds")


def test_a_missing_pair_has_no_route_unless_all_are_listed_one_way(caplog):
    found = matrix(times_table(AB=4, BC=6, CB=None, AZ=1))
    assert found == [[0, 4, np.inf], [4, 0, 6], [np.inf, np.inf, 0]]
    assert "3 of 6 pairs of zones have no route" in caplog.text
    assert "not among the zones: 'Z'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B,4\nA,B,5\n", "different times for the same pair"),
        ("A,B,-1\n", "leave the time blank"),
        ("X,Y,4\n", "joins two of the zones"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(geomob.InputError, match=message):
        matrix(saved("origin,destination,minutes\n" + text))


def test_codes_are_not_matched_to_row_numbers():
    with pytest.raises(geomob.InputError, match="zones have no ids"):
        matrix(saved("origin,destination,minutes\n1,2,4\n"), ZONES.reset_index(drop=True))


IN_SECONDS = [
    "from_id,to_id,travel_time\nA,B,600\nA,C,1800\nB,C,1200\n",
    ",A,B,C\nA,0,600,1800\nB,600,0,1200\nC,1800,1200,0\n",
]
FAR = towns(A=(0, 0), B=(10, 0), C=(30, 0))
MINUTES = [[0, 10, 30], [10, 0, 20], [30, 20, 0]]


@pytest.mark.parametrize("text", IN_SECONDS)
@pytest.mark.parametrize(
    "line", ["simulate z.gpkg --model daily --agents 9", "flows z.gpkg --model gravity"]
)
def test_seconds_are_not_taken_for_minutes(command, line, text):
    FAR.to_file("z.gpkg")
    line += f" --relevance relevance --travel-times {saved(text)} -o out.csv"
    refused = command(line)
    assert refused.code
    assert "1.0 km/h" in refused.text.replace("1.00", "1.0")
    assert "Set --travel-times-unit to seconds" in refused.text
    done = command(f"{line} --travel-times-unit seconds")
    assert done.code == 0
    assert "Read as seconds, the --travel-times make a median speed of 60.0 km/h" in done.text
    assert matrix(geomob.read_travel_times("r.csv", unit="seconds"), FAR) == MINUTES


def test_a_flag_of_the_times_needs_their_file(command):
    refused = command("flows r.csv --travel-times-unit seconds -o out.csv")
    assert "belongs to a file of --travel-times" in refused.text


@pytest.mark.parametrize(("unit", "factor"), [("seconds", 60), ("hours", 1 / 60)])
def test_the_speed_of_a_frame_is_checked_too(unit, factor, caplog):
    frame = times_table(AB=10 * factor, AC=30 * factor, BC=20 * factor)
    with pytest.raises(geomob.InputError, match="`travel_times_unit`"):
        geomob.generate_flows(FAR, geomob.Gravity(), travel_times=frame)
    assert matrix(geomob.read_travel_times(frame, unit=unit), FAR) == MINUTES
    insisted = matrix(geomob.read_travel_times(frame, unit="minutes"), FAR)
    assert insisted[0][1] == pytest.approx(10 * factor)
    assert "hard to believe" in caplog.text


def test_long_times_in_seconds_are_not_taken_for_no_route():
    with pytest.raises(geomob.InputError, match="`travel_times_unit`"):
        matrix(times_table(AB=18_000), towns(A=(0, 0), B=(400, 0)))


def test_a_second_time_beside_the_usual_one_is_asked_about():
    with pytest.raises(geomob.InputError, match="`column`, from 'wait_min', 'travel_time'"):
        geomob.read_travel_times(saved("from_id,to_id,travel_time,wait_min\nA,B,30,4\n"))


@pytest.mark.parametrize("numbers", ["OID", "ID"])
def test_arcgis_lines_go_by_their_names_and_not_their_row_numbers(numbers):
    header = f"Origin{numbers},Destination{numbers},DestinationRank,Total_Time"
    file = saved(f"{header},OriginName,DestinationName\n1,2,1,5,3,1\n3,1,2,70,2,3\n")
    for table in (file, pd.read_csv(file)):
        found = geomob.read_travel_times(table, minutes="Total_Time")
        assert found.to_numpy().tolist() == [[3, 1, 5], [2, 3, 70]]
    with pytest.raises(geomob.InputError, match="its own row numbers"):
        geomob.read_travel_times(saved(f"{header}\n1,2,1,5\n"), unit="minutes")
    assert len(geomob.read_travel_times("r.csv", origin=0, destination=1, unit="minutes")) == 1


def test_a_pair_that_the_router_dropped_has_no_route(caplog):
    found = matrix(times_table(AB=10, BA=11, AC=30, CA=31, CB=20), FAR)
    assert found == [[0, 10, 30], [11, 0, np.inf], [31, 20, 0]]
    assert "1 of 6 pairs of zones have no route" in caplog.text


def test_the_zeros_of_half_a_matrix_are_mirrored_between_near_zones_too(caplog):
    caplog.set_level(logging.INFO, "geomob")
    near = towns(A=(0, 0), B=(1, 0), C=(9, 0))
    assert matrix(saved(",A,B,C\nA,0,4,9\nB,0,0,6\nC,0,0,0\n"), near)[1] == [4, 0, 6]
    assert "3 pairs will take as long on the way back" in caplog.text


def omx(matrices, **lookups):
    with h5py.File("skim.omx", "w") as file:
        for group, members in (("data", matrices), ("lookup", lookups)):
            for name, values in members.items():
                file[f"{group}/{name}"] = values
        for name in matrices:
            file["data"][name].attrs["NA"] = -1
    return "skim.omx"


def test_omx_is_read_by_its_lookup():
    file = omx({"minutes": [[0, 30, -1], [31, 0, 10], [20, 11, 0]]}, zone=[b"C", b"A", b"B"])
    assert matrix(file, FAR) == [[0, 10, 31], [11, 0, 20], [30, np.inf, 0]]


def test_omx_asks_for_what_it_does_not_say():
    file = omx({"SOV_TIME": [[0, 60], [90, 0]], "SOV_DIST": np.ones((2, 2))}, a=[7, 8], b=[1, 2])
    options = {}
    for name, value in {"column": "sov_time", "unit": "seconds", "origin": "a"}.items():
        with pytest.raises(geomob.InputError, match=f"`{name}`"):
            geomob.read_travel_times(file, **options)
        options[name] = value
    found = geomob.read_travel_times(file, **options).query("minutes > 0")
    assert found.to_numpy().tolist() == [[8, 7, 1.5], [7, 8, 1]]
    numbered = geomob.read_travel_times(omx({"minutes": np.ones((2, 2))}), origin="from_1")
    assert set(numbered["destination"]) == {1, 2}
    with pytest.raises(geomob.InputError, match="cannot be read as OMX"):
        geomob.read_travel_times(saved("no HDF5", "skim.omx"))


def test_a_census_that_lists_the_ways_to_work_is_mirrored_on_request(command):
    FAR.to_file("z.gpkg")
    file = saved("origin,destination,minutes\nA,B,10\nB,A,11\nA,C,30\nC,B,20\n")
    line = f"flows z.gpkg --relevance relevance --model gravity --travel-times {file}"
    assert "set --travel-times-mirror" in command(f"{line} -o a.csv").text
    assert "no route" not in command(f"{line} --travel-times-mirror -o b.csv").text
    assert matrix(geomob.read_travel_times(file, mirror=True), FAR)[1:] == [
        [11, 0, 20],
        [30, 20, 0],
    ]


@pytest.mark.parametrize("corner", ["km", "Distance (miles)", "km/h"])
def test_a_matrix_of_lengths_is_not_taken_for_minutes(corner):
    with pytest.raises(geomob.InputError, match="seems to hold no times"):
        geomob.read_travel_times(saved(f"{corner},A,B\nA,0,5\nB,5,0\n", "km.csv"))


def by_mode(times):
    travel = geomob.Region(ZONES, travel_times=times).travel
    return {MODE_NAMES[mode]: own[0, 1] for mode, own in travel.by_mode().items()}


def test_times_are_the_cars_unless_a_mode_is_named():
    file = saved("origin,destination,minutes\nA,B,60\n")
    assert by_mode(file) == {"car": 60}
    assert by_mode(geomob.read_travel_times(file, mode="walk")) == {"walk": 60}
    frame = pd.read_csv(file)
    frame.attrs["mode"] = "bike"
    frame.to_parquet("bike.parquet")
    assert by_mode(frame) == by_mode("bike.parquet") == {"bike": 60}
    for name in ("written.csv", "written.parquet"):
        assert by_mode(geomob.write_table(name, frame).path) == {"bike": 60}
    assert by_mode(geomob.read_travel_times(frame, mode="walk")) == {"walk": 60}
    with pytest.raises(geomob.InputError, match="`mode`"):
        geomob.read_travel_times(file, mode="plane")


def test_a_table_may_hold_several_modes(caplog):
    text = "from_id,to_id,Mode,minutes\nA,B,Walking,60\nA,B,BUS,20\nB,A,bus,22\nA,B,plane,1\n"
    assert by_mode(saved(text)) == {"walk": 60, "transit": 20}
    assert "Left out 1 travel time whose 'Mode'" in caplog.text
    assert matrix(saved(text))[0][1] == 20
    assert matrix(saved(text + "A,B,driving,25\n"))[0][1] == 25
    assert len(geomob.read_travel_times(saved(text), mirror=True)) == 4
    assert by_mode(geomob.read_travel_times(saved(text), mode="walk")) == {"walk": 60}
    with pytest.raises(geomob.InputError, match="No travel time has the `mode` bike"):
        geomob.read_travel_times(saved(text), mode="bike")


def test_a_table_with_one_mode_for_each_pair_joins_all_its_zones():
    text = "origin,destination,minutes,mode\nA,B,6,car\nB,C,30,ferry\n"
    assert matrix(saved(text))[1] == [6, 0, 30]


def test_codes_of_modes_leave_the_times_the_cars(caplog):
    file = saved("origin,destination,minutes,mode\nA,B,6,3\n")
    assert by_mode(file) == {"car": 6} and "names no mode" in caplog.text
    assert by_mode(geomob.read_travel_times(file, mode="transit")) == {"transit": 6}


def test_the_record_tells_one_modes_times_from_anothers():
    file = saved("origin,destination,minutes\nA,B,60\n")
    tables = (geomob.read_travel_times(file, mode=mode) for mode in (None, "car", "walk"))
    plain, car, walk = (geomob.Region(ZONES, travel_times=own).travel.record for own in tables)
    assert plain == car != walk
