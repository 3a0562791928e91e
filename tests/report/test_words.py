from support import on_equator

import geomob


def test_headlines_count_the_classes_and_those_who_stay_put():
    commuter, rover = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]
    lines = geomob.headlines(geomob.analyze(on_equator(commuter, rover, rover, rover, [5])))
    assert lines[:2] == [
        "5 people made 21 visits.",
        "1 of them never move, and are in neither class.",
    ]
    assert lines[2].startswith("25.0% are returners")
    assert lines[3].startswith("Returners reach half of the people at k = 3.")


def test_a_model_is_described_with_the_intervals_that_it_has():
    lines = geomob.describe_model(geomob.EPR(intervals={"rho": [0.51234, 0.7]})).splitlines()
    assert lines[:3] == [
        "Fitted epr:",
        "  rho                 0.6  (95%: 0.5123 to 0.7)",
        "  gamma               0.21",
    ]
    assert geomob.describe_model(geomob.EPR()).startswith("epr:\n")
