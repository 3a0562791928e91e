"""The flows of a release: which pairs of zones are counted, and what their noisy counts mean."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.compiled import Floats, Ints
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.publishing.denoising import as_whole, denoised, rounded, two_laplaces, with_total
from geomob.publishing.noise import Noisy
from geomob.publishing.people import people_by_count
from geomob.publishing.statistics import STATISTICS, TRIP_STEPS, Bins
from geomob.territory.territory import Territory

MOST_PAIRS = 40_000  # each in both directions

_BUSIEST_ZONES, _NEIGHBOURS = 1000, 12
_EXPONENTS, _USUAL_EXPONENT = (0, 0.5, 1, 1.5, 2, 2.5), 1.5
_TOTAL_NOISES = 16  # the error in a total from the histogram of trips, in its bins' noise
_CLEAR_DIFFERENCE = 2.5  # standard deviations, between a pair's two directions


class Pairs(NamedTuple):
    """Pairs of zones, chosen from public and noisy facts alone, and not by who travelled them."""

    one: Ints
    other: Ints
    masses: Floats  # the product of their people
    km: Floats
    are_all: bool

    @classmethod
    def of(cls, territory: Territory, people: Floats) -> Self:
        """Take all pairs or, if there are too many, those that gravity makes the likeliest."""
        count, vectors = len(territory), unit_vectors(*territory.anchors)
        busiest = np.sort(np.argsort(-people, kind="stable")[:_BUSIEST_ZONES])
        ends = busiest[np.array(np.triu_indices(len(busiest), 1))]
        if count > _BUSIEST_ZONES:
            near = KDTree(vectors).query(vectors, range(2, _NEIGHBOURS + 2))[1]
            beside = np.sort([np.arange(count).repeat(_NEIGHBOURS), near.ravel()], axis=0)
            ends = np.hstack([ends, beside[:, beside[0] != beside[1]]])
        one, other = np.divmod(np.unique(ends[0] * count + ends[1]), count)
        km = arcs_km(((vectors[one] - vectors[other]) ** 2).sum(axis=1)).clip(0.01)
        masses = people[one] * people[other]
        kept = np.sort(np.argsort(-masses / km**_USUAL_EXPONENT, kind="stable")[:MOST_PAIRS])
        return cls(
            one[kept], other[kept], masses[kept], km[kept], 2 * len(kept) == count**2 - count
        )

    def keys(self, zones: int) -> Ints:
        """Return the key of each pair one way, and then of each the other way."""
        return np.append(self.one * zones + self.other, self.other * zones + self.one)


def flows_of(
    pairs: Pairs, noisy: Mapping[str, Noisy], bins: Bins
) -> tuple[pd.DataFrame, float, float]:
    """Return the table of flows, the noise in its total, and the share of other pairs' trips.

    Only some of a busy person's trips were counted, so all counts are scaled up alike.
    """
    flows, (counted, factor) = noisy["flows"], _counted(noisy["trips"])
    scale_error = _factor_noise(noisy["trips"], counted, factor) / factor
    # The counts' own total says better how many there are, unless they are very many.
    variances = (
        len(flows.counts) * flows.noise**2,
        (_TOTAL_NOISES * noisy["trips"].noise) ** 2,
    )
    weights = np.add(variances, 1e-9)
    counted = max(float(np.average([counted, flows.counts.sum()], weights=weights)), 1)
    unlisted = 0.0 if pairs.are_all else float(np.clip(flows.counts[-1] / counted, 0, 1))
    trips = factor * _estimated(pairs, flows, counted * (1 - unlisted))
    # Besides its own noise, a flow has the luck of which trips were picked, and the scale's error.
    noise = np.sqrt((factor * flows.noise) ** 2 + trips * (factor - 1) + (trips * scale_error) ** 2)
    counted_noise = np.sum(1 / weights) ** -0.5
    total_noise = np.hypot(factor * counted_noise, trips.sum() * scale_error)
    return _table(pairs, trips, noise, bins.territory), rounded(total_noise), round(unlisted, 2)


def _counted(trips: Noisy) -> tuple[float, float]:
    """Return how many trips were picked, and how many times as many were made."""
    people = people_by_count(trips, (TRIP_STEPS[:-1] + TRIP_STEPS[1:]) / 2)
    counted = max(float(people @ TRIP_STEPS.clip(max=STATISTICS["flows"].bound)), 1)
    return counted, max(float(people @ TRIP_STEPS) / counted, 1)


def _factor_noise(trips: Noisy, counted: float, factor: float) -> float:
    """Return roughly how far the noise in each bin moves that factor."""
    up, down = (
        np.array([_counted(trips._replace(counts=trips.counts + own))[1] for own in shifts])
        for shifts in np.multiply.outer([1, -1], trips.noise * np.eye(len(trips.counts)))
    )
    # The smaller move, as the curve through the bins may leap where it is on an edge.
    moves = np.abs(np.array([up, down]) - factor).min(axis=0)
    # Rounding to the steps moves a busy person's trips by about a third.
    rounding = (factor - 1) / 3 / np.sqrt(max(counted / STATISTICS["flows"].bound, 1))
    return float(np.linalg.norm([*moves, rounding]))


def _estimated(pairs: Pairs, noisy: Noisy, total: float) -> Floats:
    """Estimate the pairs' counts, given about how many they have in all.

    The noisy counts follow the pairs' keys, and end with one for all other pairs.
    """
    there, back = noisy.counts[:-1].reshape(2, -1)
    both, gap = there + back, there - back
    pulls = (pairs.masses / pairs.km**exponent for exponent in _EXPONENTS)
    expected = max(pulls, key=lambda own: np.sqrt(own) @ both / np.sqrt(own.sum()))
    both = denoised(both, noisy.scale, expected, two_laplaces)
    both = with_total(both, np.sqrt(2) * noisy.noise, total)
    # People come back, so the two directions are taken as equal unless they clearly differ.
    doubt = 2 * (_CLEAR_DIFFERENCE * noisy.noise) ** 2
    gap = (gap * (1 - doubt / np.maximum(gap**2, 1e-300)).clip(0)).clip(-both, both)
    return np.append(both + gap, both - gap) / 2


def _table(pairs: Pairs, trips: Floats, noise: Floats, territory: Territory) -> pd.DataFrame:
    """Name the pairs that have any whole trips."""
    keys = pairs.keys(len(territory))
    order = np.argsort(keys)
    flow = as_whole(trips[order])
    origin, destination = np.divmod(keys[order][flow > 0], len(territory))
    ends = {"origin": territory.ids[origin], "destination": territory.ids[destination]}
    noises = np.array([rounded(own) for own in noise[order][flow > 0]], np.float64)
    return pd.DataFrame(ends | {"flow": flow[flow > 0], "noise": noises})
