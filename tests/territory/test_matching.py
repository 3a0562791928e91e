import pandas as pd
import pytest
from support import places

import geomob
from geomob.territory.matching import keyed_for, matching_rows

ZONES = places([1, 2, 3, 4], 0).assign(code=["01", "02", "03", "09"], name=list("abcd"))


def test_a_lost_leading_zero_matches_only_where_it_is_unambiguous():
    assert list(matching_rows(pd.Index(["01", "02"]), pd.Series([2, 3, 1]))) == [1, -1, 0]
    assert list(matching_rows(pd.Index(["01", "001"]), pd.Series([1]))) == [-1]


def test_names_match_in_any_case_but_codes_do_not():
    ids = pd.Index(["Lagoa", "Povoação", "aB3", "Ħal Luqa"])
    assert list(matching_rows(ids, pd.Series(["HAL LUQA"]))) == [3]
    assert list(matching_rows(ids, pd.Series(["POVOACAO", "LAGOA", "Ab3"]))) == [1, 0, -1]


def test_zones_without_ids_take_the_column_that_holds_the_codes():
    assert keyed_for(ZONES, pd.Series([1, 9]), "flows").index.name == "code"
    assert keyed_for(ZONES, pd.Series(["a", "d"]), "flows").index.name == "name"


@pytest.mark.parametrize(
    "zones", [ZONES, ZONES.drop(columns="code"), ZONES.iloc[1:], ZONES.assign(old=[3, 1, 7, 8])]
)
def test_codes_are_never_matched_to_row_numbers(zones):
    with pytest.raises(geomob.InputError, match="`id`"):
        keyed_for(zones, pd.Series([1, 3]), "flows")
