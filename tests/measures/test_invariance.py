"""Row order, users' names and the globe's orientation change no measure."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import geomob
from geomob.geo.sphere import degrees_of, unit_vectors
from geomob.records.table import Tracks

pytestmark = pytest.mark.rough

MEASURES = [
    geomob.profile,
    partial(geomob.profile, method="svm"),
    partial(geomob.profile, method="em", weight="dwell"),
    geomob.cohesion,
    geomob.centres,
    geomob.cluster_radius,
    geomob.spread_over_time,
    geomob.shares_by_k,
    geomob.weight_by_rank,
    geomob.location_totals,
    geomob.mobility_network,
    partial(geomob.invasion_threshold, samples=3),
    lambda visits: geomob.confounders(visits).by_population,
]


@pytest.mark.parametrize("measure", MEASURES)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_shuffling_renaming_and_rotating_change_nothing(visits, measure, seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(100)
    turn = Rotation.from_rotvec(rng.normal(0, 2, 3))
    lon, lat = degrees_of(turn.apply(unit_vectors(visits["lon"], visits["lat"])))
    changed = visits.assign(user=[f"u{name}" for name in names[visits["user"]]], lon=lon, lat=lat)
    found = measure(changed.sample(frac=1, random_state=seed))
    if found.index.names[0] == "user":
        found = found.rename(
            {f"u{name}": user for user, name in enumerate(names)}, level=0
        ).sort_index()
    pd.testing.assert_frame_equal(found, measure(visits), atol=1e-6)


@pytest.mark.parametrize(
    "measure",
    [
        geomob.cohesion,
        geomob.centres,
        geomob.cluster_radius,
        geomob.spread_over_time,
        geomob.shares_by_k,
        geomob.weight_by_rank,
    ],
)
@pytest.mark.parametrize("rows", [0, 1, 200])
def test_few_records_give_the_same_columns_and_types(visits, measure, rows):
    pd.testing.assert_series_equal(measure(visits[:rows]).dtypes, measure(visits).dtypes)


def test_the_analysis_holds_each_measure_however_it_is_batched(visits, monkeypatch):
    whole = geomob.analyze(visits)
    monkeypatch.setattr(Tracks.batches, "__defaults__", (300,))
    analysis = geomob.analyze(visits)
    for measure in (geomob.profile, geomob.cohesion, geomob.centres, geomob.cluster_radius):
        table = measure(visits)
        pd.testing.assert_frame_equal(analysis.people[table.columns], table)
    pd.testing.assert_frame_equal(analysis.shares["em"], geomob.shares_by_k(visits, method="em"))
    pd.testing.assert_frame_equal(analysis.invasion, whole.invasion)
    assert analysis.balance_k == geomob.balance_k(visits)
