import inspect
from dataclasses import is_dataclass

import numpy as np
import pandas as pd
import pytest

import geomob

MEASURES = [
    name
    for name in geomob.__all__
    if inspect.isfunction(function := getattr(geomob, name))
    and function.__module__.startswith(("geomob.measures", "geomob.flows.counting"))
]
OPTIONS = {
    "count_flows": {"every": "5h", "timezone": "Europe/Rome"},
    "invasion_threshold": {"samples": 5},
    "mean_square_displacement": {"hours": [1, 30]},
    "night_home": {"timezone": "Europe/Rome"},
}


def assert_same(found, expected):
    if is_dataclass(expected):
        assert_same(vars(found), vars(expected))
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_same(tuple(found.values()), tuple(expected.values()))
    elif isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, pd.DataFrame | pd.Series):
        pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


@pytest.mark.parametrize("given_as", [list, iter])
@pytest.mark.parametrize("name", MEASURES)
def test_batches_give_what_their_table_gives(visits, tuscany, name, given_as):
    measure, options = getattr(geomob, name), OPTIONS.get(name, {})
    if given_as is iter and "tessellation" in inspect.signature(measure).parameters:
        options = options | {"tessellation": tuscany}
    batches = given_as(batch for _, batch in visits.groupby(visits["user"] // 37))
    assert_same(measure(batches, **options), measure(visits, **options))


@pytest.mark.parametrize("name", ["jump_lengths", "location_entropy", "visits_per_time"])
def test_a_person_in_two_batches_is_refused(visits, name):
    with pytest.raises(geomob.InputError, match="User 0 is in more than one batch"):
        getattr(geomob, name)([visits[:5], visits[5:]])
