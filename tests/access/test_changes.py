"""What a scenario does to access."""

import pyogrio
import pytest
from support import at_sea, lines, times_table, towns
from timetables import MONDAY, feed, points

import geomob
from geomob import Change, InputError

pytestmark = pytest.mark.rough

# A walker at 6 km/h needs 10 minutes from A to B, 25 on to C, and 45 on to D.
ROW = towns([100, 200, 300, 400], A=(0, 0), B=(1, 0), C=(3.5, 0), D=(8, 0))
ROW = ROW.assign(jobs=[100, 200, 300, 0], shops=1)
STREET = lines([(0, 0), (8, 0)], highway=["residential"])
ON_FOOT = {"mode": "walk", "walk_kmh": 6, "roads": STREET}
BY_CAR = {"mode": "car", "walk_kmh": 4.5}  # which is the default, and so not refused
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
    assert geomob.headlines(access)[0].count("nobody") == 2


def test_a_site_is_a_destination_at_its_own_point():
    access = under(Change(kind="attract", jobs=50, **at(6)))
    assert access["reachable_baseline"].tolist() == TODAY
    assert access["reachable_difference"].tolist() == [0, 0, 50, 50]
    assert access["nearest_minutes_difference"].tolist() == pytest.approx([0, 0, 0, -25], abs=0.01)


def test_a_site_stands_at_its_zone_if_it_has_no_point_or_the_times_are_by_zone():
    assert under(Change(kind="attract", jobs=50, zones="D"))["nearest_minutes"]["D"] == 0
    by_table = {"travel_times": times_table(CD=40), "roads": None} | BY_CAR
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


@pytest.mark.parametrize(("depart", "gain"), [(None, 5), ("22:00", 5), ("04:59", 5), ("05:00", 0)])
def test_the_hour_decides_whether_a_daily_change_holds(depart, gain):
    site = Change(kind="attract", jobs=5, zones="D", daily="22:00-05:00")
    assert under(site, depart=depart)["reachable_difference"]["D"] == gain


def test_each_hour_has_the_changes_that_hold_then():
    site = Change(kind="attract", jobs=5, zones="D", daily="09:00-10:00")
    access = under(site, depart="08:30", hourly="08:00-10:00")
    assert access.filter(regex="^reachable.*difference").loc["D"].tolist() == [0, 0, 5, 0]
    page = geomob.write_report("a.html", access).path.read_text(encoding="utf-8")
    assert "Through the day" in page
    whole_day = under(site, depart="08:30", hourly="00:00-24:00")
    assert len(whole_day.filter(regex=r"^reachable_at_\d+$").columns) == 24


def test_moved_jobs_leave_in_proportion_and_keep_the_total():
    move = Change(kind="move_jobs", jobs=100, from_zones=["A", "C"], **at(8))
    access = under(move)
    assert access["own_amount"].tolist() == [75, 200, 225, 0]
    assert access["reachable_difference"].tolist() == [-25, -100, -75, 100]
    assert not under(move, within_minutes=90)["reachable_difference"].any()
    words = geomob.headlines(access)[0]
    assert "400 people (40%) can reach more" in words
    assert "600 people (60%) can reach fewer" in words
    by_points = under(move, to=ROW, amount="jobs")
    assert by_points["reachable"].tolist() == access["reachable"].tolist()


def test_no_more_jobs_move_than_there_are():
    with pytest.raises(InputError, match=r"Change 1 .* have 100 jobs, so 101 cannot leave"):
        under(Change(kind="move_jobs", jobs=101, from_zones="A", zones="D"))


def test_new_homes_add_exactly_their_people():
    homes = Change(kind="new_homes", people=800, **at(3.4))
    access = under(homes)
    assert (access["people"] - access["people_baseline"]).tolist() == [0, 0, 800, 0]
    assert access["reachable"].tolist() == TODAY
    assert "The 800 new residents typically reach 500 jobs." in " ".join(geomob.headlines(access))
    assert under(homes, to="relevance")["reachable_difference"].tolist() == [0, 800, 800, 0]
    with pytest.raises(InputError, match="adds people, so give"):
        under(homes, zones=ROW.drop(columns="relevance"))


def test_a_new_path_joins_two_banks_and_is_on_the_map():
    # From E to F is 1 km across the river, and 9 km by the bridge.
    zones = towns(E=(0, 0), F=(0, 1)).assign(jobs=[1, 20])
    roads = lines([(0, 0), (4, 0), (4, 1), (0, 1)], highway=["residential"])
    lines([(0, 0), (0, 1)]).to_file("path.gpkg")
    path = Change(kind="new_roads", lines="path.gpkg", modes=["walk"])
    access = under(path, zones=zones, roads=roads)
    assert access["reachable_difference"].tolist() == [20, 1]
    geomob.write_access("a.gpkg", access)
    assert {"new_lines", "joins"} <= set(pyogrio.list_layers("a.gpkg")[:, 0])


def test_a_closed_road_cuts_a_zone_off():
    roads = lines([(0, 0), (4, 0)], [(4, 0), (5, 0)], [(5, 0), (8, 0)], name=list("xyz"), kmh=60)
    access = under(Change(kind="close_roads", where="name = 'y'"), roads=roads, **BY_CAR)
    assert access["reachable_difference"].tolist() == [0, 0, 0, -600]
    assert access["nearest_minutes"].isna().tolist() == [False, False, False, True]


def test_a_lower_speed_adds_its_minutes():
    roads = lines([(0, 0), (3.5, 0)], [(3.5, 0), (8, 0)], name=list("xy"), speed=60)
    slower = Change(kind="change_roads", where="name = 'y'", kmh=30)
    access = under(slower, roads=roads, **BY_CAR)
    assert access["nearest_minutes_difference"].tolist() == pytest.approx([0, 0, 0, 4.5], abs=0.01)
    with pytest.raises(InputError, match="`mode` is walk"):
        under(slower)


def test_a_new_line_is_ridden():
    points({"B": 30, "C": 100}).to_file("stops.gpkg")
    line = Change(kind="new_line", stops="stops.gpkg", every_minutes=20, kmh=140)
    options = {"transit": feed("A 08:00, B 08:10"), "depart": f"{MONDAY} 08:00"}
    access = geomob.accessibility(
        points().assign(jobs=[0, 0, 7, 0]),
        "jobs",
        scenario=geomob.Scenario([line]),
        window_minutes=1,
        **options,
    )
    # From A, the bus meets the line's 08:20, which takes half an hour.
    assert access["nearest_minutes"].tolist()[:3] == [50, 30, 0]
    assert access["reachable_difference"].tolist() == [0, 7, 0, 0]
    assert "walking alone" not in " ".join(geomob.headlines(access))


def test_a_line_with_no_timetable_is_said_to_be_compared_with_walking():
    points({"B": 30, "C": 100}).to_file("stops.gpkg")
    line = geomob.Scenario([Change(kind="new_line", stops="stops.gpkg", every_minutes=20, kmh=30)])
    options = {"mode": "transit", "depart": f"{MONDAY} 08:00", "scenario": line}
    access = geomob.accessibility(points().assign(jobs=7), "jobs", **options)
    assert "compared with walking alone" in geomob.headlines(access)[2]


def test_an_error_gives_the_scenario_s_own_number():
    with pytest.raises(InputError, match=r"^Change 2 of the scenario \(close_roads\)"):
        under(Change(kind="stay_home"), Change(kind="close_roads", where="highway = 'x'"))
