import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from support import saved

import geomob
from geomob.records.table import ACTIVITIES, MODES

HOUR = pd.Timedelta(hours=1)
ZONES = gpd.GeoDataFrame(geometry=[shapely.box(9.9, 42.9, 10.25, 43.1)], crs=4326)


@pytest.fixture
def day():
    return pd.DataFrame(
        {
            "user": 1,
            "time": pd.Timestamp("2024-03-05", tz="UTC") + HOUR * np.array([0, 8, 12, 15, 18]),
            "location": [1, 2, 3, 2, 1],
            "lon": [10, 10.1, 10.3, 10.1, 10],
            "lat": 43.0,
            "duration": HOUR * np.array([7, 3, 2, 2, 5]),
            "trip_duration": pd.to_timedelta([None, *[HOUR] * 4]),
            "activity": pd.Categorical(["home", "work", "other", "work", "home"], dtype=ACTIVITIES),
            "represents": 2.5,
            "mode": pd.Categorical([None, "car", "transit", "walk", "car"], dtype=MODES),
            "route_km": [np.nan, 9.5, 20, 17, 9.25],
        }
    )


def told(table):
    assert table["mode"].dtype == MODES
    return list(
        zip(table["mode"].astype(object).fillna(""), table["route_km"].fillna(0), strict=True)
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet", "gpkg"])
def test_visits_keep_their_modes_in_a_file(day, suffix):
    geomob.export(f"day.{suffix}", day)
    assert told(geomob.read_visits(f"day.{suffix}")) == told(day)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_table_of_trips_gives_its_visits_back(day, suffix):
    file = geomob.write_table(f"trips.{suffix}", geomob.trip_table(day)).path
    again = geomob.read_visits(file)
    names = ["activity", "represents", "mode", "route_km"]
    pd.testing.assert_frame_equal(again[names], day[names])
    assert told(geomob.read_trips(file)) == told(day)[1:]


def test_batches_on_disk_keep_the_modes(day, monkeypatch):
    monkeypatch.setattr("geomob.io.records.visits.ROWS_IN_MEMORY", 1)
    monkeypatch.setattr("geomob.io.records.trips.TRIPS_IN_MEMORY", 1)
    file = geomob.write_table("trips.csv", geomob.trip_table(day)).path
    with geomob.read_visit_batches(file) as visits, geomob.read_trip_batches(file) as trips:
        assert told(pd.concat(visits)) == told(day)
        assert told(pd.concat(trips)) == told(day)[1:]


def test_weights_of_single_trips_are_not_a_persons(day):
    visits = geomob.read_visits(geomob.trip_table(day).assign(represents=[1, 2, 3, 4]))
    assert "represents" not in visits and "Passed over 'represents'" in str(visits.attrs["notes"])


def test_a_trip_from_a_dropped_visit_passes_nothing_on(day):
    visits = geomob.prepare(day, ZONES, locate="zones")
    assert told(visits) == [("", 0), ("car", 9.5), ("", 0), ("car", 9.25)]


def test_records_that_are_joined_up_lose_the_trip_between(day):
    minute = pd.Timedelta(minutes=1)
    records = day.drop(columns=["duration", "trip_duration"])
    repeated = geomob.prepare(records.iloc[[0, 1, 1, 2, 3, 4]], drop_duplicates=True)
    assert told(repeated) == told(day)
    records.loc[2, "time"] = records["time"][1] + minute
    sound = geomob.prepare(records, max_speed_kmh=200)
    assert told(sound) == [("", 0), ("car", 9.5), ("", 0), ("car", 9.25)]


def test_usual_words_for_modes_are_read():
    rows = zip(
        range(10, 15),
        ["On foot", "BUS", "Vélo", "plane", ""],
        ["1.5", "?", "-1", "7", ""],
        strict=True,
    )
    text = "".join(
        f"1,2024-03-05 {hour}:00,a{hour},10.{hour},43,{mode},{km}\n" for hour, mode, km in rows
    )
    visits = geomob.read_visits(saved("user,time,location,lon,lat,Travel mode,route_km\n" + text))
    assert told(visits) == [("walk", 1.5), ("transit", 0), ("bike", 0), ("", 7), ("", 0)]
    assert "unknown the mode of 1 row" in str(visits.attrs["notes"])


@pytest.mark.parametrize("mode", ["4G", 3, None])
def test_a_column_of_other_modes_is_passed_over(day, mode):
    assert "mode" not in geomob.read_visits(day.drop(columns="route_km").assign(mode=mode))


def test_a_frames_modes_may_be_text(day):
    assert told(geomob.trip_table(day.astype({"mode": object}))) == told(day)[1:]
