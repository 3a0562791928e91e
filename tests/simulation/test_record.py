import json

import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pytest
from support import places

import geomob

pytestmark = pytest.mark.rough

TOWNS = places([10, 11, 12], 43)
SHIFTED = places([12.1, 11.1, 10.1], 43)


def run(**options):
    return geomob.simulate(TOWNS, "d-epr", **{"agents": 10, "seed": 1} | options)


def record_of(file):
    if file.endswith(".parquet"):
        return json.loads(pq.read_schema(file).metadata[b"geomob_run"])
    row = pyogrio.read_dataframe(file, layer="run").iloc[0]
    return {name: None if pd.isna(value) else value for name, value in row.items()}


@pytest.mark.parametrize("file", ["a.parquet", "a.gpkg"])
@pytest.mark.parametrize("length", [{"hours": 50}, {"steps": 20}, {"steps": range(20, 30)}])
def test_only_a_whole_run_is_recorded_as_that_run(file, length):
    visits = run(**length)
    few = visits["user"] < 5
    geomob.export(file, iter([visits[few], visits[~few]]), TOWNS)
    whole = record_of(file)
    assert (whole["agents"], whole["seed"], "taken_from" in whole) == (10, 1, False)

    for part, agents in ((visits[few], 5), (visits[~few], 5), (visits.drop(index=3), 10)):
        geomob.export(file, iter([part]), TOWNS, overwrite=True)
        record = record_of(file)
        assert (record["agents"], record["seed"], record["model"]) == (agents, None, None)
        assert json.loads(record["taken_from"])["agents"] == 10


def test_part_of_a_run_keeps_its_visits():
    part = run(hours=50).query("user < 5")
    geomob.export("a.parquet", part, TOWNS)
    pd.testing.assert_frame_equal(pd.read_parquet("a.parquet"), part)


def test_batches_of_two_runs_are_recorded_as_neither():
    geomob.export("a.parquet", [run().query("user < 5"), run(seed=2).query("user >= 5")])
    record = record_of("a.parquet")
    assert (record["seed"], record["agents"], "taken_from" in record) == (None, None, False)


def test_other_zones_give_a_zone_column_and_are_not_the_runs_input():
    visits = run(steps=20)
    geomob.export("own.parquet", visits, TOWNS)
    geomob.export("other.parquet", visits, SHIFTED)
    assert list(pd.read_parquet("own.parquet")) == list(visits)
    assert list(pd.read_parquet("other.parquet")["zone"]) == list(2 - visits["location"])
    own, other = record_of("own.parquet"), record_of("other.parquet")
    assert (len(own["input_sha256"]), other["input_sha256"]) == (64, None)
    assert other["zones_sha256"] != own["input_sha256"]


def test_every_batch_has_a_zone_if_any_needs_one():
    visits = run(steps=0, starts=[0, 2], agents=2)
    at_zone, elsewhere = visits[:1], visits[1:].assign(lon=11.2)
    for batches in ([at_zone, elsewhere], iter([elsewhere, at_zone])):
        geomob.export("a.parquet", batches, TOWNS, overwrite=True)
        assert list(pd.read_parquet("a.parquet").sort_values("user")["zone"]) == [0, 1]
    with pytest.raises(geomob.InputError, match="as a list"):
        geomob.export("b.parquet", iter([at_zone, elsewhere]), TOWNS)


def test_a_dataset_of_d_epr_has_no_zone_column(tuscany):
    geomob.simulate_to_files(tuscany, geomob.DensityEPR(), dataset="run", agents=3, steps=5)
    assert list(pd.read_parquet("run")) == ["user", "time", "location", "lon", "lat", "duration"]


@pytest.mark.parametrize(
    "option",
    [{"tracks": 1}, {"flow_lines": 1}, {"k": 3}, {"method": "em"}, {"people": pd.DataFrame()}],
)
def test_a_table_refuses_the_options_of_a_map(option):
    with pytest.raises(geomob.InputError, match=f"`{next(iter(option))}` applies only to a map"):
        geomob.export("a.csv", run(steps=3), **option)


def test_a_map_is_not_labelled_with_another_k_than_its_peoples(visits):
    people = geomob.profile(visits, k=3, method="em")
    with pytest.raises(geomob.InputError, match="`k` and `weight`"):
        geomob.export("a.gpkg", visits, people=people)
    geomob.export("a.gpkg", visits, k=3, method="em", tracks=0)
    assert list(pyogrio.read_dataframe("a.gpkg", layer="people")["kind"]) == list(people["kind"])
    assert [record_of("a.gpkg")[name] for name in ("k", "method")] == [3, "em"]
