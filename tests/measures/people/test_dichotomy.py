import numpy as np
import pandas as pd
import pytest
from diptest import diptest
from support import on_equator

import geomob
from geomob.measures.people.dichotomy import dichotomy_of


def dip_of(s_k, locations=9, **more):
    return dichotomy_of(pd.DataFrame({"s_k": s_k, "locations": locations, **more}), 2)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_commuters_and_rovers_are_told_from_d_eprs_agents(italy, rng):
    far = rng.uniform(20, 200, 150)
    people = [[0, 0, km, km, rng.uniform(1, 9)] * 10 for km in far]
    people += [[0, 0, 1, 1, km] * 10 for km in far]
    split = geomob.analyze(on_equator(*people))
    crowd = geomob.analyze(geomob.simulate(italy, "d-epr", agents=1000, steps=200, seed=1))
    assert split.dichotomy.has_two_peaks and crowd.dichotomy.p_value > 0.5
    assert "50% are returners" in geomob.headlines(split)[1]
    assert "There is a dichotomy" in geomob.headlines(split)[3]
    assert "count as returners" in geomob.headlines(crowd)[1]
    assert "No dichotomy shows" in geomob.headlines(crowd)[3]


def test_distinct_values_are_tested_as_they_are(rng):
    s_k = rng.beta(0.8, 0.8, 300)
    dip, p_value = diptest(s_k)
    assert dip_of(s_k).dip == pytest.approx(dip, abs=1e-10)
    assert dip_of(s_k).p_value == pytest.approx(p_value, abs=0.01)


def test_returners_by_definition_make_no_peak(rng):
    s_k = np.append(rng.beta(1, 4, 300), np.ones(200))
    found = dip_of(s_k, locations=np.where(s_k == 1, 2, 9))
    assert (found.people, found.has_two_peaks) == (300, False)
    assert dip_of(s_k).people == 300  # By dwell, further locations may have no weight.
    assert dip_of(s_k.clip(max=0.999)).has_two_peaks


def test_ties_make_no_peak_and_hide_none(rng):
    rounded = rng.beta(3, 3, 2000).round(1)
    assert diptest(rounded)[1] < 0.001 and dip_of(rounded).p_value > 0.5
    assert dip_of(np.repeat([0.01, 1.02], 50)).has_two_peaks


@pytest.mark.filterwarnings("error")
def test_a_ripple_among_a_million_people_is_no_dichotomy(rng):
    s_k = rng.random(10**6)
    found = dip_of(s_k[(np.abs(s_k - 0.5) > 0.2) | (rng.random(10**6) > 0.1)])
    assert found.p_value < 0.05 and not found.has_two_peaks
    assert found.valley == pytest.approx(0.9, abs=0.02)


def test_two_peaks_among_the_explorers_are_no_dichotomy(rng):
    found = dip_of(rng.normal(np.repeat([0.1, 0.35], 200), 0.02))
    assert found.p_value < 0.001 and not found.has_two_peaks


def test_those_whom_people_stand_for_shape_the_peaks(rng):
    s_k = rng.random(1000)
    assert not dip_of(s_k, represents=1000).has_two_peaks
    assert dip_of(s_k, represents=np.where(np.abs(s_k - 0.5) > 0.3, 5, 1)).has_two_peaks


def test_too_few_people_are_not_tested(rng):
    assert dip_of(rng.random(19)) is None
