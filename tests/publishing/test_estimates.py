"""A release's own noise cannot be seeded, so these draw it here, or leave it next to none."""

import numpy as np
import pandas as pd
import pytest
from support import districts, flow_counts

import geomob
from geomob.publishing import flows
from geomob.publishing.denoising import as_whole, cumulative_shares, denoised
from geomob.publishing.noise import Budget, Noisy
from geomob.publishing.people import people_by_count
from geomob.publishing.statistics import STATISTICS, TRIP_STEPS

pytestmark = pytest.mark.rough

GRID = districts(
    **{f"{x}-{y}": (5 * x, 5 * y, 5 * x + 5, 5 * y + 5) for x in range(10) for y in range(10)}
)


@pytest.fixture
def seeded(monkeypatch):
    rng, spend = np.random.default_rng(0), Budget.spend

    def with_seed(self, name, counts):
        _, scale, epsilon = spend(self, name, np.zeros(1))
        up, down = rng.geometric(-np.expm1(-1 / scale), (2, len(counts)))
        return Noisy(counts + up - down, scale, epsilon)

    monkeypatch.setattr(Budget, "spend", with_seed)


def people(agents, steps, zones=GRID, **parameters):
    model = geomob.MixedEPR(**parameters)
    return geomob.simulate(zones, model, agents=agents, steps=steps, seed=1)


def test_with_next_to_no_noise_the_counts_are_the_true_ones():
    visits = people(300, 3)
    release = geomob.publish(visits, GRID, epsilon=1e6)
    assert release.people == 300 and release.warnings == []
    assert flow_counts(release.flows) == flow_counts(geomob.count_flows(visits, GRID))
    shares = visits["location"].value_counts().reindex(GRID.index, fill_value=0) / 4
    assert release.zones["relevance"].tolist() == pytest.approx(shares.tolist(), abs=1e-3)
    assert "protects hardly anybody" in geomob.headlines(release)[0]


def test_batches_are_read_once_and_count_as_their_frame_does():
    visits = people(300, 30)
    batches = (own for _, own in visits.groupby(visits["user"] // 70))
    one, other = (geomob.publish(own, GRID, epsilon=1e6) for own in (visits, batches))
    pd.testing.assert_frame_equal(one.flows, other.flows)
    assert one.model == other.model


def test_empty_pairs_add_nothing_to_the_total_and_yet_may_appear(seeded):
    zones = GRID.assign(relevance=[1e6] * 5 + [1e-3] * 95)
    visits = people(3000, 9, zones)
    real, release = geomob.count_flows(visits, GRID), geomob.publish(visits, GRID)
    assert release.flows["flow"].sum() == pytest.approx(real["flow"].sum(), 0.15)
    assert flow_counts(release.flows).keys() - flow_counts(real).keys()
    busy = visits["location"].isin(GRID.index[:5]).mean() * 3000
    assert release.zones["relevance"][:5].sum() == pytest.approx(busy, 0.1)


@pytest.mark.thorough
def test_busy_people_are_scaled_up_and_synthetic_ones_resemble_them(seeded):
    visits = people(4000, 59, reach_km=8, rho=0.5, min_wait_hours=6, tau_hours=200)
    release = geomob.publish(visits, GRID, epsilon=3)
    assert release.flows["flow"].sum() == pytest.approx(
        geomob.count_flows(visits, GRID)["flow"].sum(), 0.15
    )
    scores = geomob.compare(visits, {"made": release.simulate(seed=1)}, GRID).table["made"]
    assert scores["mean_ks"] < 0.1 and scores["ks_wait_hours"] < 0.2


def test_of_too_many_pairs_the_likeliest_are_counted_and_the_rest_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(flows, "MOST_PAIRS", 300)
    monkeypatch.setattr(flows, "_BUSIEST_ZONES", 20)
    visits = people(2000, 4)
    release, real = geomob.publish(visits, GRID, epsilon=1e6), geomob.count_flows(visits, GRID)
    listed, truth = flow_counts(release.flows), flow_counts(real)
    assert len(listed) <= 600 and listed.items() <= truth.items()
    assert release.unlisted_share == pytest.approx(
        1 - sum(listed.values()) / sum(truth.values()), abs=0.005
    )
    assert "not listed" in geomob.headlines(release)[-1]


def test_denoising_beats_cutting_off_at_zero():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(3000) < 0.05, rng.exponential(100, 3000), 0)
    noisy = truth + rng.laplace(0, 10, 3000)
    errors = [np.abs(own - truth).sum() for own in (denoised(noisy, 10, 0 * noisy), noisy.clip(0))]
    assert errors[0] < 0.4 * errors[1]


@pytest.mark.parametrize(
    ("counts", "most_off"),
    [([2000, 500, 500, 400, 400, 300, 200, 70, 15, 2], 0.35), ([600, 50, 50, 40, 40, 50, 40], 3)],
)
def test_a_histograms_empty_tail_adds_few_trips(counts, most_off):
    truth = np.pad(counts, (0, len(TRIP_STEPS) - len(counts)))
    noise = np.random.default_rng(0).laplace(0, 25, (60, len(truth)))
    borders = (TRIP_STEPS[:-1] + TRIP_STEPS[1:]) / 2
    totals = [people_by_count(Noisy(truth + own, 25, 0), borders) @ TRIP_STEPS for own in noise]
    assert totals == pytest.approx([truth @ TRIP_STEPS] * 60, most_off)


@pytest.mark.parametrize("steps", [4, 11, 40])
def test_flows_are_off_by_about_their_noise(steps):
    visits = people(3000, steps, reach_km=8)
    real, release = geomob.count_flows(visits, GRID), geomob.publish(visits, GRID, epsilon=1e6)
    assert release.flows["flow"].sum() == pytest.approx(real["flow"].sum(), 0.02)
    both = release.flows.merge(real, on=["origin", "destination"])
    assert ((both["flow_x"] - both["flow_y"]).abs() <= 3 * both["noise"] + 1).mean() > 0.93


def test_every_day_of_an_even_week_counts_alike():
    visits = people(3000, 27)
    hours = 6 * visits.groupby("user").cumcount()
    visits["time"] = pd.Timestamp("2024-03-04T03:00Z") + pd.to_timedelta(hours, unit="h")
    days = geomob.publish(visits, GRID, epsilon=1e6).histograms.query("statistic == 'weekday'")
    assert days["count"].tolist() == pytest.approx([3000 * 4 / 7] * 7, 0.1)


def test_small_sums_by_hand():
    assert as_whole(np.full(6, 0.35)).tolist() == [0, 1, 0, 0, 1, 0]
    assert cumulative_shares(np.array([5.0, -2, 4, 3])).tolist() == pytest.approx([0.4, 0.4, 0.7])
    assert sum(own.per_cent for own in STATISTICS.values()) == 100
