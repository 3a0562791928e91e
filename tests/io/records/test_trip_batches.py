import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import squares

import geomob
from geomob.io.records import trips as trip_batches
from geomob.io.text import delimited
from geomob.records.trips.ends import end_places


@pytest.fixture
def rides(monkeypatch):
    """Trips between four stations, in a file that is read in many pieces."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2**14)
    monkeypatch.setattr(trip_batches, "TRIPS_IN_MEMORY", 500)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"bike_id": rng.integers(1, 50, 3000)}, dtype=object)
    table["end_time"] = pd.Timestamp("2025-01-06") + pd.to_timedelta(rng.permutation(3000), "min")
    for end in ("start", "end"):
        station = rng.integers(4, size=3000)
        table[f"{end}_station_id"] = station.astype(object)
        table[f"{end}_lon"] = 10.02 + station / 10 + rng.random(3000) / 20
        table[f"{end}_lat"] = 43.05
    return table


@pytest.mark.parametrize(
    ("column", "last"), [("end_station_id", 3), ("end_station_id", "007"), ("bike_id", None)]
)
def test_the_last_row_settles_the_type_of_ids_in_every_batch(rides, workspace, column, last):
    rides.loc[2999, column] = last
    rides.to_csv("rides.csv", index=False)
    whole = geomob.read_trips("rides.csv")
    with geomob.read_trip_batches("rides.csv", scratch=".") as batches:
        frames = list(batches)
    assert len(frames) > 2
    assert all(frame.dtypes.equals(whole.dtypes) for frame in frames)
    assert_frame_equal(pd.concat(frames, ignore_index=True), whole)
    assert frames[0].attrs == whole.attrs
    assert {path.name for path in workspace.iterdir()} == {"rides.csv", "sample_data"}
    with pytest.raises(geomob.GeomobError, match="inside their 'with' block"):
        list(batches)


@pytest.mark.parametrize("zones", [None, squares()])
def test_batches_of_trips_give_the_flows_and_places_of_one_table(rides, zones):
    rides.to_csv("rides.csv", index=False)
    whole = geomob.read_trips("rides.csv")
    with geomob.read_trip_batches("rides.csv") as batches:
        flows, places = geomob.count_flows(batches, zones, every="6h"), end_places(batches)
    assert flows["flow"].sum() == (rides["start_station_id"] != rides["end_station_id"]).sum()
    assert_frame_equal(flows, geomob.count_flows(whole, zones, every="6h"))
    first_points = rides.groupby("start_station_id")["start_lon"].first()
    assert list(places.geometry.x) == pytest.approx(list(first_points))
