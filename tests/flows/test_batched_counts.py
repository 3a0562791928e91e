import numpy as np
import pandas as pd
import pytest
from support import flow_counts, on_equator, places, squares

import geomob

ZONES = places(10 + np.arange(4) / 11.1195, 0)


def wanderers():
    """Six people around a clock change, of whom the last begins days before the others."""
    rng = np.random.default_rng(0)
    hours = np.sort(rng.uniform(0, 200, (6, 80)), axis=1) + 2070 - 60 * (np.arange(6) == 5)[:, None]
    return on_equator(*rng.integers(0, 4, (6, 80)) * 10, hours=hours.ravel().round(1))


@pytest.mark.parametrize("timezone", [None, "Europe/Rome", "Australia/Lord_Howe", "Asia/Kathmandu"])
@pytest.mark.parametrize("every", ["7min", "45min", "1h", "5h", "1D", "3D", "MS"])
def test_a_trip_is_in_its_slice_whichever_batch_begins_the_period(every, timezone):
    visits = wanderers()
    once = (person for _, person in visits.groupby("user"))
    found = geomob.count_flows(once, ZONES, every=every, timezone=timezone)
    edges = geomob.visits_per_time(visits, every=every, timezone=timezone).index
    arrivals = visits["time"][visits.groupby("user")["location"].diff().fillna(0) != 0]
    expected = pd.Series(edges[edges.searchsorted(arrivals, "right") - 1]).value_counts()
    assert found.groupby("time")["flow"].sum().to_dict() == expected.to_dict()


@pytest.mark.parametrize("zones", [None, squares()])
def test_tables_of_trips_add_up_with_fractions(zones):
    trips = pd.DataFrame(
        {"origin": list("BBAAC"), "destination": list("CCBBC"), "flow": [0.5, 1, 2, 0.25, 7]}
    )
    found = geomob.count_flows([trips[:1], trips[1:3], trips[3:]], zones)
    assert flow_counts(found) == {"AB": 2.25, "BC": 1.5}
    assert "Trips left out within one zone: 7." in found.attrs["notes"]


def test_ids_that_the_first_trips_show_to_be_stations_stay_so():
    def trips(origin, destination):
        points = {"origin_lon": 10.05, "destination_lon": 10.15}
        points |= {"origin_lat": 43.05, "destination_lat": 43.05}
        return pd.DataFrame({"origin": list(origin), "destination": list(destination)} | points)

    found = geomob.count_flows(iter([trips("CC", "DD"), trips("A" * 9 + "D", "B" * 10)]), squares())
    assert flow_counts(found) == {"AB": 12}


def test_batches_that_cut_through_a_person_are_refused():
    visits = wanderers()
    with pytest.raises(geomob.InputError, match="User 1 is in more than one batch"):
        geomob.count_flows([visits[:100], visits[100:]], ZONES)
