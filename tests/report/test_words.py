import re

import numpy as np
import pytest
from support import on_equator

import geomob
from geomob.digits import in_km, in_percent
from geomob.report.words import shareable_headlines

pytestmark = pytest.mark.rough


def test_headlines_count_the_classes_and_those_who_stay_put():
    commuter, rover = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]
    lines = geomob.headlines(geomob.analyze(on_equator(commuter, rover, rover, rover, [5])))
    assert lines[:2] == [
        "5 people made 21 visits.",
        "1 of them never moves, and is in neither class.",
    ]
    assert lines[2].startswith("25% count as returners (95% interval: 1% to 7")
    assert lines[3].startswith("Returners reach half of the people at k = 3 (95% interval: 2 or")
    assert "not tested" in lines[4]
    assert not re.search(r"\d\.\d", " ".join(lines))


@pytest.fixture(scope="module")
def one_crowd(italy):
    return geomob.simulate(italy, "d-epr", agents=3000, steps=199, seed=1)


def thinned(visits, count):
    return visits.sample(frac=1, random_state=1).groupby("user").head(count)


def test_no_dichotomy_is_claimed_from_few_visits(one_crowd):
    analysis = geomob.analyze(thinned(one_crowd, 5))
    _, *_, share, balance, verdict = (lines := geomob.headlines(analysis))[:5]
    assert analysis.dichotomy.has_two_peaks and analysis.well_recorded is None
    assert "count as returners" in share and "Few visits make false returners" in share
    assert "papers" not in balance and "few visits alone can make two" in verdict
    assert "dichotomy" not in " ".join(lines)


@pytest.mark.parametrize("method", ["bisector", "em"])
def test_headlines_go_by_the_people_with_enough_visits(one_crowd, method):
    is_full = one_crowd["user"] < 300
    full = geomob.analyze(one_crowd[is_full], method=method)
    visits = one_crowd.loc[[*one_crowd.index[is_full], *thinned(one_crowd[~is_full], 5).index]]
    mixed = geomob.analyze(visits, method=method)
    found, text = mixed.well_recorded, " ".join(geomob.headlines(mixed))
    assert mixed.dichotomy.has_two_peaks and mixed.returner_share > found.returner_share + 0.2
    assert found.dichotomy == full.dichotomy
    assert f"Of the 300 people with 50 visits or more, {found.returner_share:.0%} count as" in text
    assert f"Counting everybody gives {mixed.returner_share:.0%}" in text
    assert f"or more at k = {found.balance_k} " in text and "No dichotomy shows" in text
    if method == "bisector":
        assert found[1:] == full.well_recorded[1:]


def test_no_dichotomy_is_claimed_where_one_class_is_the_more_active():
    far = np.random.default_rng(1).uniform(20, 200, 100)
    people = [[0, 0, km, km, 5] * 10 for km in far] + [[0, 0, 1, 1, km] * 30 for km in far]
    text = " ".join(geomob.headlines(geomob.analyze(on_equator(*people))))
    assert "unequal activity could explain them" in text and "dichotomy" not in text
    assert "100% of the less active half count as returners, and 0% of the more active" in text


@pytest.mark.parametrize("few", [1, 2, 3, 4])
def test_shareable_headlines_count_no_small_group(few):
    commuter, rover = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]
    assert shareable_headlines(geomob.analyze(on_equator(*[rover] * few))) == [
        "The records are of fewer than 5 people."
    ]
    people = [rover] * 10 + [commuter] * few + [[5]] * few
    lines = shareable_headlines(geomob.analyze(on_equator(*people)))
    assert lines[1] == "No share of returners is given: under 5 people could decide it."


def test_shareable_headlines_hide_one_person_of_great_weight():
    visits = on_equator(*[[0, 0, 100, 100, 1], [0, 0, 1, 1, 100]] * 10)
    visits["represents"] = np.where(visits["user"] == 0, 7777, 1)
    lines = shareable_headlines(geomob.analyze(visits))
    assert lines[1] == "They stand for at least 22 people." and lines[2].startswith("No share")


@pytest.mark.parametrize(
    ("share", "people", "text"),
    [(0.187, 1142, "19%"), (0.187, 10**4, "18.7%"), (0.002, 500, "0.2%")],
)
def test_a_share_has_the_digits_that_its_people_bear(share, people, text):
    assert in_percent(share, people) == text


@pytest.mark.parametrize(
    ("km", "people", "text"),
    [(4.26, 4, "4 km"), (4.26, 400, "4.3 km"), (255.4, 400, "255 km"), (0.34, 4, "300 m")],
)
def test_a_distance_has_the_digits_that_its_people_bear(km, people, text):
    assert in_km(km, people) == text


def test_a_weekly_rhythm_takes_one_line(monkeypatch):
    rhythm = [1.0] * 168
    rhythm[4 * 24 + 18], rhythm[24 + 3] = 3.0, 0.1
    monkeypatch.setattr(geomob.EPR, "parameters", lambda _: {"rhythm": rhythm})
    assert geomob.describe_model(geomob.EPR()).splitlines()[1:] == [
        "  rhythm              busiest on Friday at 18:00, quietest on Tuesday at 03:00"
    ]


def test_a_model_is_described_with_the_intervals_that_it_has():
    lines = geomob.describe_model(geomob.EPR(intervals={"rho": [0.51234, 0.7]})).splitlines()
    assert lines[:3] == [
        "Fitted epr:",
        "  rho                 0.6  (95%: 0.5123 to 0.7)",
        "  gamma               0.21",
    ]
    assert geomob.describe_model(geomob.EPR()).startswith("epr:\n")


def test_shareable_headlines_cap_one_persons_visits():
    lines = shareable_headlines(geomob.analyze(on_equator([0, 5] * 1500, *[[0, 5] * 5] * 5)))
    assert lines[0] == "6 people made at least 80 visits."


def test_shareable_headlines_do_not_set_a_few_thin_records_apart():
    full = [[0, 5] * 30 + [9 + far] for far in range(0, 300, 10)]
    text = " ".join(shareable_headlines(geomob.analyze(on_equator(*full, *[[0, 5, 9]] * 2))))
    assert "32 people" in text
    assert "30 people" not in text
