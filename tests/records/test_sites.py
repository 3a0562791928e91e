import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import on_equator

import geomob
from geomob.io.records import visits as visit_batches
from geomob.records import sites

MASTS = pd.DataFrame({"cell_id": ["A1", "A2", "B1"], "lon": [10.0, 10.0, 10.1], "lat": 45.0})
CELLS = ["A1", "A2", "B1", "A1", "A2", "B1", "A1", "A2"]


def calls(*people):
    return pd.concat(
        pd.DataFrame(
            {"user": user, "time": pd.date_range("2024-03-04", periods=len(cells), freq="4h")}
        ).assign(cell_id=cells)
        for user, cells in enumerate(people)
    )


def at_masts(*people):
    return calls(*people).merge(MASTS).rename(columns={"cell_id": "location"})


def by_person(visits):
    return [own for _, own in visits.groupby("user")]


@pytest.fixture
def on_disk(monkeypatch):
    for constant in ("ROWS_IN_MEMORY", "ROWS_PER_BATCH", "SAMPLE_ROWS"):
        monkeypatch.setattr(visit_batches, constant, 400)


@pytest.mark.parametrize(
    "door",
    [
        lambda: geomob.read_visits(calls(CELLS), locations=MASTS),
        lambda: geomob.prepare(geomob.read_visits(at_masts(CELLS))),
        lambda: at_masts(CELLS),
        lambda: at_masts(CELLS).astype({"location": "category"}),
    ],
)
def test_the_cells_of_one_mast_are_one_location(door, caplog):
    visits = door()
    person = geomob.profile(visits).iloc[0]
    assert (person["locations"], person["s_k"], person["home"]) == (2, pytest.approx(1), "A1")
    assert caplog.text.count(sites.MERGED.format(number=1)) == 1
    assert geomob.count_flows(visits).to_numpy().tolist() == [["A1", "B1", 2], ["B1", "A1", 2]]


@pytest.mark.parametrize("batched", [by_person, lambda visits: iter(by_person(visits))])
def test_a_mast_has_one_id_in_all_batches(batched):
    visits = at_masts(["A2", "A2", "B1"], ["A1", "A1", "B1"])
    assert list(geomob.profile(batched(visits))["home"]) == ["A2", "A2"]
    assert_frame_equal(geomob.profile(batched(visits)), geomob.profile(visits))


def test_masts_are_merged_before_the_filters():
    visits = at_masts(["A1", "A2"] * 3, ["A1", "B1"] * 3)
    assert set(geomob.prepare(visits, filters="vehicles")["user"]) == {1}


@pytest.mark.parametrize("batched", [lambda visits: visits, by_person])
def test_an_id_with_several_points_is_no_site(batched, monkeypatch):
    monkeypatch.setattr(sites, "ROWS_PER_BATCH", 1)
    visits = on_equator([0, 5, 0, 0], [9, 0, 9, 9]).assign(location=["h", "w", "h", "h"] * 2)
    assert list(geomob.profile(batched(visits))["locations"]) == [2, 2]


def towers(seed=0):
    """Calls of 60 people at 30 towers, two hours apart."""
    east = np.random.default_rng(seed).integers(0, 30, (60, 20)) * 3.0
    return on_equator(*east, hours=np.tile(np.arange(20) * 2, 60)).drop(columns="location")


def gps_stops():
    records = towers()
    return records.assign(lat=np.random.default_rng(0).normal(0, 1e-4, len(records)))


def gps_log():
    stops = gps_stops()[:120]
    fixes = stops.loc[stops.index.repeat(12)].reset_index(drop=True)
    return fixes.assign(time=fixes["time"] + pd.to_timedelta(fixes.index % 12 * 10, unit="min"))


def partly_named(prefix):
    records = towers()
    tower = records["lon"].rank(method="dense").astype(int)
    return records.assign(location=(prefix + tower.astype(str)).where(tower > 10))


def rides():
    stops = towers()
    return stops.rename(columns={"lon": "origin_lon", "lat": "origin_lat"}).assign(
        destination_lon=np.roll(stops["lon"], -1), destination_lat=0.0
    )


SHAPES = [towers, gps_stops, gps_log, rides, lambda: partly_named(""), lambda: partly_named("t")]


def ids_of(records):
    return list(geomob.prepare(geomob.read_visits(records))["location"])


@pytest.mark.parametrize("shape", SHAPES)
def test_ids_are_the_same_wherever_the_places_are_and_in_any_order_of_rows(shape):
    records = shape()
    mirrored = records.assign(**{name: 70 - records[name] for name in records if "lon" in name})
    assert len(set(ids_of(records))) >= 30
    assert ids_of(mirrored) == ids_of(records) == ids_of(records.sample(frac=1, random_state=0))


@pytest.mark.parametrize(
    "shape", [*SHAPES, lambda: at_masts(*[["A2", "B1"] * 10] * 30, *[CELLS] * 60)]
)
def test_records_sorted_on_disk_get_the_ids_and_the_account_of_a_frame(shape, on_disk):
    shape().to_csv("records.csv", index=False)
    whole = geomob.prepare(geomob.read_visits("records.csv"))
    with geomob.read_visit_batches("records.csv") as batches:
        frames = list(batches)
    assert len(frames) > 1
    assert_frame_equal(pd.concat(frames, ignore_index=True), whole)
    assert frames[0].attrs["notes"] == whole.attrs["notes"]


def test_bare_batches_get_the_ids_of_their_frame():
    records = towers()
    parts = [records[records["user"] // 30 == half] for half in (0, 1)]
    assert_frame_equal(geomob.count_flows(parts), geomob.count_flows(records))


def test_tables_that_were_read_apart_share_their_towers_once_joined():
    later = towers(1).assign(time=lambda records: records["time"] + pd.Timedelta(days=30))
    parts = [geomob.prepare(geomob.read_visits(records)) for records in (towers(), later)]
    assert geomob.prepare(pd.concat(parts))["location"].nunique() == 30
    assert len(geomob.count_flows(pd.concat(parts))["origin"].unique()) == 30


def test_a_batch_of_whole_ids_shares_masts_with_a_batch_of_text():
    parts = by_person(at_masts(["A1", "B1"], ["A1", "B1"]))
    parts[1] = parts[1].assign(location=[7, 8])
    assert geomob.count_flows(parts).to_numpy().tolist() == [["A1", "B1", 2]]


@pytest.mark.parametrize("is_looked_up", [False, True])
def test_cells_a_few_metres_apart_are_one_mast_but_venues_are_not(is_looked_up):
    masts = MASTS.assign(lat=[45, 45.00002, 45])
    for name, locations in (("cell_id", 2), ("venue", 3)):
        records, places = (own.rename(columns={"cell_id": name}) for own in (calls(CELLS), masts))
        visits = (
            geomob.read_visits(records, locations=places)
            if is_looked_up
            else geomob.read_visits(records.merge(places))
        )
        assert geomob.profile(visits)["locations"][0] == locations
