import pandas as pd
import pytest
from support import places

from geomob.territory.naming import zone_labels

TOWNS = ["Pisa", "Lucca", "Prato"]
ZONES = places([1, 2, 3], 0).assign(province="Tuscany", code=["A1", "A2", "A3"], comune=TOWNS)


@pytest.mark.parametrize(
    ("zones", "expected"),
    [
        (ZONES, TOWNS),
        (ZONES.set_index("comune"), TOWNS),
        (ZONES.set_index("code"), ["Pisa (A1)", "Lucca (A2)", "Prato (A3)"]),
        (ZONES.set_index("code").drop(columns="comune"), ["A1", "A2", "A3"]),
        (ZONES.drop(columns="comune"), ["zone 0", "zone 1", "zone 2"]),
        (ZONES.assign(comune=["東京", " ", None]), ["東京", "zone 1", "zone 2"]),
        (ZONES.assign(NAME_3=["Pisa 01", "Pisa 02", "Po"]), ["Pisa 01", "Pisa 02", "Po"]),
    ],
)
def test_zones_go_by_their_names_where_a_column_has_them(zones, expected):
    assert list(zone_labels(zones)) == expected


def test_a_zone_without_a_name_keeps_its_id():
    zones = places(range(1, 6), 0, ids=pd.Index(range(11, 16), name="id"))
    labels = zone_labels(zones.assign(name=[*TOWNS, "Siena", None]))
    assert list(labels[-2:]) == ["Siena (14)", "zone 15"]
