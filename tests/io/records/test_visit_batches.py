import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.io.records import sorting
from geomob.io.records import visits as visit_batches
from geomob.io.text import delimited


def calls(visits):
    return visits.assign(
        user=visits["user"].astype(str).str.zfill(2), location="t" + visits["location"].astype(str)
    )


def gps_log(visits):
    noise = np.random.default_rng(0).normal(0, 1e-4, len(visits))
    return visits.drop(columns="location").assign(
        time=visits["time"][0] + pd.to_timedelta(np.arange(len(visits)) % 200, unit="min"),
        lon=visits["lon"][::40].repeat(40).to_numpy() + noise,
        lat=visits["lat"][::40].repeat(40).to_numpy(),
    )


@pytest.mark.parametrize(
    ("shape", "name", "options"),
    [
        (lambda visits: visits, "r.parquet", {}),
        (calls, "r.csv", {"min_visits": 5}),
        (gps_log, "r.csv", {}),
    ],
)
def test_records_sorted_on_disk_give_the_results_of_those_in_memory(
    visits, monkeypatch, workspace, shape, name, options
):
    records = shape(visits.drop(columns="duration")).sample(frac=0.98, random_state=0)
    (records.to_csv if name.endswith("csv") else records.to_parquet)(name, index=False)
    whole = geomob.prepare(geomob.read_visits(name), **options)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2**16)
    for constant in ("ROWS_IN_MEMORY", "ROWS_PER_BATCH", "SAMPLE_ROWS"):
        monkeypatch.setattr(visit_batches, constant, 3000)
    with geomob.read_visit_batches(name, scratch=".", **options) as batches:
        assert len(list(batches)) > 2
        assert_frame_equal(pd.concat(batches, ignore_index=True), whole)
        found, expected = geomob.analyze(batches), geomob.analyze(whole)
    for table in ("people", "zones", "spread", "by_rank"):
        assert_frame_equal(getattr(found, table), getattr(expected, table), check_exact=True)
    assert found.notes == expected.notes
    assert {path.name for path in workspace.iterdir()} == {name, "sample_data"}


@pytest.fixture
def sorted_on_disk(visits, monkeypatch):
    visits.to_parquet("calls.parquet")
    monkeypatch.setattr(visit_batches, "ROWS_IN_MEMORY", 10)
    return geomob.read_visit_batches("calls.parquet")


def test_a_sort_with_too_little_memory_says_so(sorted_on_disk, monkeypatch):
    monkeypatch.setattr(sorting, "_MOST_BYTES", 100_000)
    with (
        pytest.raises(geomob.TooLargeError, match=r"calls\.parquet needs more .* memory"),
        sorted_on_disk,
    ):
        pass


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError("Out of Memory Error: failed to pin block\nSET threads=X"), "Close other"),
        (OSError("IO Error: No space left on device"), "another `scratch`"),
        (duckdb.OutOfMemoryException("Out of Memory Error: failed to offload"), "disk may be full"),
    ],
)
def test_a_sort_that_fails_midway_gives_the_remedy(sorted_on_disk, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(sorting, "_cut_between_people", fail)
    with pytest.raises(geomob.TooLargeError, match=words) as raised, sorted_on_disk:
        pass
    assert "SET" not in str(raised.value)
