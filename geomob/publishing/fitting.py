"""Match the mixed model to the noisy histograms, by counting its agents in the same bins."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from geomob.calibration.matching import Effort, Walks, matched, width_km
from geomob.calibration.signature import SCORED
from geomob.compiled import Floats, Ints
from geomob.models.mixed import MixedEPR
from geomob.publishing.clock import share_noise, with_clock
from geomob.publishing.denoising import cumulative_shares
from geomob.publishing.noise import Noisy
from geomob.publishing.people import people_by_count
from geomob.publishing.statistics import Bins, movement
from geomob.territory.territory import Territory

# Noise hides what a longer search would find.
_EFFORT = Effort(rounds=7, trials=26)
_VISITS_PER_TRIAL, _FEWEST_AGENTS, _LEAST_ERROR = 20_000, 150, 0.02


def visit_counts(noisy: Noisy, limits: Floats, people: int) -> Ints:
    """Give so many people their numbers of visits, in rising order, by the noisy histogram."""
    sums = np.append(
        0, people_by_count(noisy, limits + 0.5).cumsum() + 1e-9 * np.arange(1, len(limits) + 2)
    )
    edges = np.log(np.concatenate([[0], limits, [2 * limits[-1]]]) + 0.5)
    shares = (np.arange(people) + 0.5) / people
    return np.rint(np.exp(np.interp(shares * sums[-1], sums, edges))).astype(np.int64).clip(1)


def fitted(
    noisy: Mapping[str, Noisy], bins: Bins, zones: Territory, workers: int | None
) -> MixedEPR:
    """Fit on ``zones`` whose relevance is their estimated people."""
    limits = bins.limits
    mean = visit_counts(noisy["visits"], limits["visits"], 1000).mean()
    agents = int(max(_VISITS_PER_TRIAL / mean, _FEWEST_AGENTS))
    counts = visit_counts(noisy["visits"], limits["visits"], agents)
    order = np.argsort(zones.rank)
    sums = zones.relevance[order].cumsum()
    homes = order[np.searchsorted(sums, (np.arange(agents) + 0.5) / agents * sums[-1])]
    # The seeds here choose only agents, after the noise, and so give nothing away.
    walks = Walks(zones, MixedEPR(), counts, np.random.default_rng(0).permutation(homes), workers)

    def moments(histograms: Mapping[str, Floats]) -> Floats:
        return np.concatenate([cumulative_shares(histograms[name]) for name in SCORED])

    jumps = cumulative_shares(noisy["jump_km"].counts)
    reach_km = float(np.clip(np.interp(0.5, jumps, limits["jump_km"]) / 2, 0.05, 1000))
    waits = max(float(np.median(counts)) - 1, 1)
    start = with_clock(MixedEPR(reach_km=reach_km, linger=0.5), noisy, bins, waits)
    errors = [np.full(len(limits[name]), share_noise(noisy[name])) for name in SCORED]
    model, intervals = matched(
        start,
        {},
        lambda model, seed: moments(movement(walks.of(model, seed), bins)),
        moments({name: own.counts for name, own in noisy.items()}),
        np.hypot(np.concatenate(errors), _LEAST_ERROR),
        _EFFORT,
        0,
        workers,
    )
    return replace(
        model, range_km=width_km(zones), intervals={**intervals, **(start.intervals or {})}
    )
