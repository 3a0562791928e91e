import numpy as np
import pandas as pd
import pyogrio
import pytest
from scipy import stats

import geomob
from geomob.calibration.comparing.intervals import Gaps, of_distance, of_value
from geomob.measures.resampling import Draws

PEOPLE, TRIALS = 80, 200


def share_covering(truth, estimates):
    return np.mean([low <= truth <= high for _, low, high in estimates])


def resampled_shares(rng, chances, seed):
    """Each person's ten values are all the same, so only resampling people can be right."""
    keys = rng.choice(len(chances), PEOPLE, p=chances).repeat(10)
    draws = Draws.with_replacement(PEOPLE, seed)
    return draws.counts(np.arange(PEOPLE).repeat(10), keys, len(chances)) / len(keys)


def test_the_interval_of_a_value_covers_it():
    rng = np.random.default_rng(0)
    shares = (resampled_shares(rng, [0.3, 0.7], seed)[:, 0] for seed in range(2 * TRIALS))
    assert 0.93 <= share_covering(0.3, (of_value(own, PEOPLE) for own in shares)) <= 0.98


@pytest.mark.parametrize("is_cumulative", [True, False])
@pytest.mark.parametrize("chance", [0.5, 0.55, 0.65])
def test_the_interval_of_a_distance_covers_it_even_at_zero(is_cumulative, chance):
    rng, laws = np.random.default_rng(1), stats.binom.pmf(np.arange(9), 8, [[0.5], [chance]])

    def estimate(seed):
        gaps = np.subtract(*(resampled_shares(rng, law, seed) for law in laws))
        return of_distance([Gaps((gaps.cumsum(1) if is_cumulative else gaps)[None], is_cumulative)])

    # These laws cross once, so both distances are the same.
    truth = np.abs(laws[0] - laws[1]).sum() / 2
    assert 0.92 <= share_covering(truth, map(estimate, range(TRIALS))) <= 0.995


def test_the_intervals_of_compare_cover_what_a_great_many_people_give(tuscany):
    towns = tuscany.set_geometry(tuscany.centroid).nlargest(30, "relevance")
    true, other = geomob.DensityEPR(exponent=1, tau_hours=99), geomob.DensityEPR(rho=0.4)

    def compared(people, seed):
        observed = geomob.simulate(towns, true, agents=people, steps=30, seed=1000 + seed)
        return geomob.compare(observed, {"other": other}, towns, runs=1, seed=seed)

    # The scores by location change with the number of people, so no great number is their truth.
    by_location = ["ks_visits_per_location", "ks_homes_per_location", "flows_cpc"]
    results, truth = [compared(50, seed) for seed in range(25)], compared(20_000, 99).table
    truth.loc[by_location] = sum(own.table for own in results).loc[by_location] / len(results)
    covers = [
        ((own.low <= truth) & (truth <= own.high)).where(own.low < own.high) for own in results
    ]
    by_row = pd.concat(covers).astype(float).groupby("measure").mean()
    assert 0.92 <= by_row.stack().mean() <= 0.985
    assert by_row.min().min() >= 0.8


def test_intervals_are_printed_and_written_but_need_ten_people(visits):
    result = geomob.compare(visits, "epr", runs=1)
    geomob.write_comparison("r.gpkg", result)
    written = pyogrio.read_dataframe("r.gpkg", layer="intervals")
    row = written.set_index(["population", "measure"]).loc["epr", "mean_ks"]
    assert list(row) == list(result.with_intervals.loc["mean_ks", ["epr", "epr_low", "epr_high"]])
    assert result.in_words().loc["mean_ks", "epr"] in str(result)
    assert geomob.compare(visits[visits["user"] < 9], "epr", runs=1).low.isna().all(axis=None)


def test_people_who_come_sorted_get_the_interval_of_a_sample():
    """The first half make a short move, and the second half a long one."""
    people = 2048
    far = np.where(np.arange(people) < people / 2, 10.1, 14.0)
    visits = pd.DataFrame(
        {
            "user": np.arange(people).repeat(2),
            "time": pd.to_datetime(["2025-01-06", "2025-01-07"] * people, utc=True),
            "lon": np.column_stack([np.full(people, 10.0), far]).ravel(),
            "lat": 43.0,
        }
    )
    result = geomob.compare(visits, {"same": visits}, seed=1)
    width = (result.high - result.low).loc["long_move_share", "observed"]
    assert width == pytest.approx(2 * 1.96 * (0.25 / people) ** 0.5, rel=0.2)
    # Each stays in a group with their twin, so no resample tells the two apart.
    assert result.high.loc["ks_jump_km", "same"] == pytest.approx(0)
