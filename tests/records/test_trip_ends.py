import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.io.records import trips as trip_batches
from geomob.records.locating import point_ids
from geomob.records.trips.ends import end_places


def rides(count=600):
    origin, destination = np.random.default_rng(0).integers(0, 200, (2, count))
    return pd.DataFrame(
        {"origin_lon": 10 + origin / 100, "destination_lon": 10 + destination / 100}
    ).assign(origin_lat=45.0, destination_lat=45.0)


def assert_no_position_in(ids, lon):
    ends = pd.DataFrame({"id": pd.to_numeric(ids), "lon": lon}).drop_duplicates()
    points = point_ids(ends["lon"].to_numpy(), np.full(len(ends), 45.0))
    assert ends["id"].is_unique and ends["lon"].is_unique
    assert not np.isin(ends["id"], [points, -1 - points]).any()
    assert abs(ends.rank().corr().iloc[0, 1]) < 0.3


def test_the_ids_of_bare_ends_say_nothing_of_their_points():
    trips = rides()
    places, flows = end_places([trips]), geomob.count_flows(trips, within_zones=True)
    assert_no_position_in(places.index, places.geometry.x.to_numpy())
    drawn = places.geometry.x[flows["origin"]].to_numpy() * flows["flow"]
    assert drawn.sum() == pytest.approx(trips["origin_lon"].sum())
    assert_frame_equal(geomob.read_flows(trips), flows, check_dtype=False)
    assert not set(places.index) & set(end_places([trips[1:]]).index)


def test_batches_and_shuffled_rows_get_the_same_ids():
    shuffled = rides().sample(frac=1, random_state=0)
    assert_frame_equal(
        geomob.count_flows([shuffled[:250], shuffled[250:]]), geomob.count_flows(rides())
    )


@pytest.mark.parametrize("station", ["7", "north"])
def test_an_end_with_a_blank_id_gets_one_that_hides_its_point(station, monkeypatch):
    rides().assign(origin=station, origin_lon=9.0, destination="").to_csv("t.csv", index=False)
    trips = geomob.read_trips("t.csv")
    assert set(trips["origin"].astype(str)) == {station}
    assert_no_position_in(trips["destination"], trips["destination_lon"])
    monkeypatch.setattr(trip_batches, "TRIPS_IN_MEMORY", 10)
    with geomob.read_trip_batches("t.csv") as batches:
        assert_frame_equal(pd.concat(batches, ignore_index=True), trips)


def test_trips_between_the_cells_of_one_mast_go_nowhere():
    masts = pd.DataFrame({"id": ["A1", "A2", "B1"], "lon": [10.0, 10.0, 10.1], "lat": 45.0})
    trips = pd.DataFrame({"origin": ["A2", "A1", "A2"], "destination": ["B1", "B1", "A1"]})
    flows = geomob.count_flows(geomob.read_trips(trips, locations=masts))
    assert flows.to_numpy().tolist() == [["A1", "B1", 2]]
    assert "at the same point, as a mast's cells are: 1." in str(flows.attrs["notes"])
