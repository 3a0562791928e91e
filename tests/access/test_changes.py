"""What a scenario does to access."""

import pytest
from support import at_sea, lines, times_table, towns

import geomob
from geomob import Change, InputError

# A walker at 6 km/h needs 10 minutes from A to B, 25 on to C, and 45 on to D.
ROW = towns([100, 200, 300, 400], A=(0, 0), B=(1, 0), C=(3.5, 0), D=(8, 0))
ROW = ROW.assign(jobs=[100, 200, 300, 0], shops=1)
STREET = lines([(0, 0), (8, 0)], highway=["residential"])
ON_FOOT = {"mode": "walk", "walk_kmh": 6, "roads": STREET}
TODAY = [300, 600, 500, 0]


def at(km):
    return dict(zip(("lon", "lat"), at_sea((km, 0))[0].tolist(), strict=True))


def under(*changes, zones=ROW, **options):
    options = {"to": "jobs"} | ON_FOOT | options
    return geomob.accessibility(zones, scenario=geomob.Scenario(changes), **options)


def test_an_empty_scenario_changes_nothing():
    access = under()
    assert access["reachable"].tolist() == access["reachable_baseline"].tolist() == TODAY
    assert not access.filter(like="difference").to_numpy().any()
    assert "a gain to nobody and a loss to nobody" in geomob.headlines(access)[0]


def test_a_site_is_a_destination_at_its_own_point():
    access = under(Change(kind="attract", jobs=50, **at(6)))
    assert access["reachable_baseline"].tolist() == TODAY
    assert access["reachable_difference"].tolist() == [0, 0, 50, 50]
    assert access["nearest_minutes_difference"].tolist() == pytest.approx([0, 0, 0, -25], abs=0.01)


def test_a_site_stands_at_its_zone_if_it_has_no_point_or_the_times_are_by_zone():
    assert under(Change(kind="attract", jobs=50, zones="D"))["nearest_minutes"]["D"] == 0
    by_table = {"travel_times": times_table(CD=40), "roads": None, "mode": "car", "walk_kmh": 4.5}
    access = under(Change(kind="attract", jobs=50, **at(6)), **by_table)
    assert access["reachable_difference"].tolist() == [0, 0, 0, 50]


def test_the_region_says_which_column_is_the_jobs():
    site = Change(kind="attract", jobs=50, **at(8))
    assert under(site, to="shops", jobs="shops")["reachable"]["D"] == 51
    with pytest.raises(InputError, match="`to` is not the zones' `jobs`"):
        under(site, to="shops")


def test_a_change_that_cannot_bear_is_named_and_alone_is_refused(caplog):
    lockdown = Change(kind="stay_home")
    assert under(lockdown, Change(kind="attract", jobs=5, zones="D"))["reachable"]["D"] == 5
    assert "Change 1 (stay_home) cannot alter this access" in caplog.text
    for idle in (lockdown, Change(kind="close_roads", zones="A", modes=["car"])):
        with pytest.raises(InputError, match=r"cannot alter this access.*Choose another"):
            under(idle)


@pytest.mark.parametrize(
    ("depart", "gain"),
    [
        (None, 5),
        ("08:00", 5),
        ("2025-01-07 23:59", 0),
        ("2025-01-08 00:00", 5),
        ("2025-01-10 00:00", 0),
        ("2025-01-08 01:00+05:00", 0),
    ],
)
def test_a_date_decides_whether_a_change_holds(depart, gain):
    site = Change(kind="attract", jobs=5, zones="D", start="2025-01-08", end="2025-01-10")
    assert under(site, depart=depart)["reachable_difference"]["D"] == gain
