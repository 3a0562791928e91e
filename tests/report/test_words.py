import re

import pytest
from support import on_equator

import geomob
from geomob.measures.digits import in_km, in_percent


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
