import re

import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.errors import InputError


@pytest.fixture
def weighted(tuscany):
    visits = geomob.simulate(tuscany, "d-epr", agents=60, hours=60, seed=1)
    return visits.assign(represents=np.where(visits["user"] % 3, 1.0, 5.0))


@pytest.fixture
def copied(weighted):
    copies = [
        weighted[weighted["represents"] > copy].assign(user=weighted["user"] + 1000 * copy)
        for copy in range(5)
    ]
    return pd.concat(copies, ignore_index=True).drop(columns="represents")


TOTALS = {
    "flows": lambda visits, zones: geomob.count_flows(visits, zones, every="1D"),
    "occupancy": geomob.occupancy,
    "visits_per_time": lambda visits, _: geomob.visits_per_time(visits).to_frame(),
    "location_totals": geomob.location_totals,
    "network": geomob.mobility_network,
    "visited_places": lambda visits, _: geomob.visited_places(visits, min_people=1),
    "shares_by_k": lambda visits, _: geomob.shares_by_k(visits),
    "balance_k": lambda visits, _: pd.DataFrame([geomob.balance_k(visits)]),
    "weight_by_rank": lambda visits, _: geomob.weight_by_rank(visits),
    "by_population": lambda visits, zones: geomob.confounders(visits, zones).by_population,
    "activity": lambda visits, zones: geomob.confounders(visits, zones).activity,
    "spread": lambda visits, zones: geomob.analyze(visits, zones).spread,
    "shares": lambda visits, zones: geomob.analyze(visits, zones).shares["bisector"],
    "quantiles": lambda visits, zones: geomob.analyze(visits, zones).spread_quantiles,
    "edge_weights": lambda visits, zones: geomob.analyze(visits, zones).edge_weights,
    "headline": lambda visits, _: pd.DataFrame(
        # The size of the sample is of the people who were seen.
        [
            re.sub(r"^Of the \d+", "", line.split("(")[0])
            for line in geomob.headlines(geomob.analyze(visits))
            if "95%" in line
        ]
    ),
}


@pytest.mark.parametrize("name", TOTALS)
def test_a_person_who_stands_for_five_counts_as_five_copies(weighted, copied, tuscany, name):
    halves = [half for _, half in weighted.groupby(weighted["user"] < 30)]
    found, expected = (TOTALS[name](visits, tuscany) for visits in (halves, copied))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-4)


def test_fractions_leave_nobody_behind_in_an_empty_zone(weighted, tuscany):
    fractions = geomob.occupancy(weighted.assign(represents=(weighted["user"] + 1) / 7), tuscany)
    whole = geomob.occupancy(weighted.drop(columns="represents"), tuscany)
    pd.testing.assert_frame_equal(fractions[["time", "zone"]], whole[["time", "zone"]])


def test_the_invasion_threshold_grows_with_the_residents(weighted):
    plain, tenfold = (
        geomob.invasion_threshold(weighted.assign(represents=each), samples=5) for each in (1, 10)
    )
    assert list(tenfold["r_star"]) == pytest.approx(list(10 * plain["r_star"]))
    assert list(tenfold["theta"]) == pytest.approx(list(plain["theta"]))


def test_the_report_counts_those_whom_people_stand_for(weighted, copied, tuscany):
    analysis = geomob.analyze(weighted, tuscany)
    geomob.write_report("report.html", analysis)
    bars = geomob.figures.ratio_distribution(analysis).patches
    people = sum(bar.get_height() * round(bar.get_width() / 0.05) for bar in bars)
    assert people == pytest.approx(geomob.profile(copied)["kind"].count())


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, "many", "changing"])
def test_a_bad_weight_is_refused(weighted, bad):
    column = np.arange(len(weighted)) if bad == "changing" else bad
    with pytest.raises(InputError, match="'represents'"):
        geomob.count_flows(weighted.assign(represents=column))


def test_batches_must_agree_on_having_weights(weighted):
    first = weighted["user"] < 30
    with pytest.raises(InputError, match="Only some batches"):
        geomob.occupancy([weighted[first].drop(columns="represents"), weighted[~first]])


def test_stops_keep_their_persons_weight():
    times = pd.date_range("2025-01-06", periods=40, freq="min")
    fixes = pd.concat(
        pd.DataFrame({"user": user, "time": times, "lon": 10.0, "lat": 43.0, "represents": each})
        for user, each in (("b", 2.0), ("a", 7.0))
    )
    stops = geomob.prepare(fixes, stops="stays")
    assert dict(zip(stops["user"], stops["represents"], strict=True)) == {"a": 7, "b": 2}
