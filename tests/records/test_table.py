import numpy as np
import pandas as pd

from geomob.records import table


def test_a_long_table_is_sorted_with_its_types_index_and_notes(monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 10)
    rng = np.random.default_rng(0)
    visits = pd.DataFrame(
        {
            "user": pd.Categorical(rng.choice(["b", "a", "c"], 50)),
            "time": pd.to_datetime(rng.permutation(50), unit="h", utc=True),
            "location": pd.Series(rng.choice(["x", "y"], 50), dtype=object),
            "lon": rng.random(50),
            "lat": rng.random(50),
            7: pd.array([None, 1] * 25, "Int64"),
        }
    ).set_axis(rng.integers(5, size=50))
    visits.attrs = {"notes": ["Read."]}
    found = table.check_visits(visits).frame
    pd.testing.assert_frame_equal(found, visits.sort_values(["user", "time"]))
    assert found.attrs == visits.attrs
