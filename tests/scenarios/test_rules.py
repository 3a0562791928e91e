"""A new kind of change is only Python: the kernels follow any rule that it becomes."""

import pandas as pd
import pytest
from support import towns, trips_of

import geomob
from geomob.scenarios.kinds import KINDS
from geomob.scenarios.kinds.kind import Kind, Rule

pytestmark = pytest.mark.rough

ZONES = towns(here=(0, 0), east=(8, 0), west=(-8, 0), north=(0, 30))
ZONES = ZONES.assign(relevance=[100.0, 100, 0, 0], shops=[0, 1.0, 2, 1], posts=[0, 9.0, 1, 1])
HERE, EAST, WEST = (ZONES.index == name for name in ("here", "east", "west"))


@pytest.fixture
def run(monkeypatch):
    def run(*rules, start=None):
        class Trial(Kind):
            def rules(self, zones):
                return list(rules)

        monkeypatch.setitem(KINDS, "trial", Trial)
        # Without habits, and from a small zone, all first errands follow nearly one law.
        visits = geomob.simulate(
            ZONES, geomob.DailyEPR(rho=1, gamma=0), starts=["here"], agents=8000, hours=48, seed=1,
            attraction="shops", jobs="posts", timezone="UTC",
            scenario=geomob.Scenario([geomob.Change(kind="trial", start=start)]),
        )  # fmt: skip
        return trips_of(visits.assign(came_from=visits["activity"].shift()))

    return run


@pytest.mark.parametrize(
    ("rules", "ratio"),
    [
        ([Rule(0.5, origins=~EAST, destinations=EAST)], 0.5),
        ([Rule(3, homes=HERE, destinations=EAST)], 3),
        ([Rule(3, homes=WEST, destinations=EAST), Rule(3, ["work"], destinations=EAST)], 1),
        # Nearly every quick try fails, so the race's bounds must hold.
        ([Rule(0.002), Rule(0.25, destinations=EAST, beyond_km=1)], 0.25),
        ([Rule(0.002, beyond_km=1), Rule(0, destinations=EAST, beyond_km=20)], 1),
    ],
)
def test_a_weight_multiplies_the_odds_of_the_errands_that_it_covers(run, rules, ratio):
    def odds(trips):
        counts = trips.query("came_from == 'home' and activity == 'other'")["zone"].value_counts()
        return counts["east"] / counts["west"]

    assert odds(run(*rules)) / odds(run()) == pytest.approx(ratio, rel=0.1)


def test_a_weight_is_the_share_who_still_go_to_work(run):
    before, after = (
        trips.query("activity == 'work'").groupby("zone", observed=True)["user"].nunique()
        for trips in (run(), run(Rule(0.5, ["work"], destinations=EAST)))
    )
    assert after["east"] / before["east"] == pytest.approx(0.5, abs=0.035)
    assert after["west"] == before["west"]


@pytest.mark.parametrize("sends_home", [False, True])
def test_only_a_rule_that_says_so_ends_a_stay(run, sends_home):
    start = pd.Timestamp("2025-01-06T11:00Z")
    trips = run(Rule(0, ["work"], destinations=EAST, sends_home=sends_home), start=start)
    assert set(trips.query("left >= @start and activity == 'work'")["zone"]) == {"west", "north"}
    assert set(trips.query("left == @start")["origin"]) == ({"east"} if sends_home else set())


def test_a_rule_that_would_send_people_home_after_every_trip_is_refused(run):
    with pytest.raises(AssertionError):
        run(Rule(0, origins=EAST, sends_home=True))
