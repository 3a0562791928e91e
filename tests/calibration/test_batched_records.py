"""Batches give what one table gives, however they are cut."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.calibration import observed
from geomob.io.records import visits as reading
from geomob.territory.territory import Territory

pytestmark = pytest.mark.rough


@pytest.fixture(scope="module")
def records(tuscany):
    """People of uneven activity. Some leave the zones, and the first ten are never in them."""
    steps = np.random.default_rng(0).integers(20, 90, 120)
    visits = geomob.simulate(tuscany, geomob.EPR(), steps=steps, seed=1)
    return visits.assign(lat=visits["lat"].mask(visits["user"] < 10, -40.0))


def in_batches(visits):
    return [batch for _, batch in visits.groupby(visits["user"] // 10)]


@pytest.mark.parametrize("options", [{}, {"weight": "dwell", "method": "em"}])
def test_a_comparison_reads_each_population_once(records, visits, tuscany, options):
    whole = geomob.compare(records, [geomob.MixedEPR(), visits], tuscany, runs=1, **options)
    rivals = [geomob.MixedEPR(), iter(in_batches(visits))]
    batched = geomob.compare(iter(in_batches(records)), rivals, tuscany, runs=1, **options)
    assert list(batched.table) == ["observed", "floor", "mixed", "d-epr"]
    assert_frame_equal(batched.with_intervals, whole.with_intervals)
    assert_frame_equal(batched.residuals, whole.residuals)


@pytest.mark.parametrize("model", ["d-epr", "epr"])
def test_a_fit_takes_the_same_sample_from_batches(records, tuscany, monkeypatch, model):
    everybody = geomob.fit(records, tuscany, model=model)
    monkeypatch.setattr(observed, "MOST_RECORDS", 2000)
    whole = geomob.fit(records, tuscany, model=model)
    assert geomob.fit(iter(in_batches(records)), tuscany, model=model) == whole != everybody


def test_the_sample_is_even_in_activity_but_relevance_counts_everybody(tuscany, monkeypatch):
    visits = geomob.simulate(tuscany, "d-epr", steps=[8, 0, 4, 2, 6, 1, 7, 3, 5], seed=1)
    monkeypatch.setattr(observed, "MOST_RECORDS", 20)
    sample = observed.even_sample(visits, Territory(tuscany.drop(columns="relevance")), None)
    assert list(np.diff(sample.recorded.offsets)) == [5, 2, 8]
    assert sample.territory.relevance.sum() == 45


def test_the_commands_give_the_same_from_records_sorted_on_disk(
    command, visits, monkeypatch, caplog
):
    geomob.export("v.parquet", visits)
    monkeypatch.setattr(reading, "ROWS_IN_MEMORY", 1000)
    assert "on disk" in command("fit v.parquet --model d-epr -o m.json").text
    assert geomob.load_model("m.json") == geomob.fit(visits, model="d-epr")
    command("compare v.parquet --simulated v.parquet --model epr --weight dwell -o t.csv")
    assert caplog.text.count("on disk") == 3
    expected = geomob.compare(visits, {"epr": "epr", "v": visits}, weight="dwell")
    assert_frame_equal(pd.read_csv("t.csv", index_col=0), expected.with_intervals)


def test_no_visits_are_refused(visits, tuscany):
    with pytest.raises(geomob.InputError, match="no observed visits"):
        geomob.fit(visits[:0], tuscany)
    with pytest.raises(geomob.InputError, match="no observed visits"):
        geomob.compare(visits[:0], "epr", tuscany)
    with pytest.raises(geomob.InputError, match="'none' has no visits"):
        geomob.compare(visits, {"none": visits[:0]}, tuscany)
