"""The flows of a release: which pairs of zones are counted, and what their noisy counts mean."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.compiled import Floats, Ints
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.publishing.denoising import as_whole, denoised, two_laplaces, with_total
from geomob.publishing.noise import Noisy
from geomob.publishing.people import middles_of, people_by_count
from geomob.publishing.statistics import STATISTICS, Bins
from geomob.territory.territory import Territory

MOST_PAIRS = 40_000  # each in both directions

_BUSIEST_ZONES, _NEIGHBOURS = 1000, 12
_EXPONENTS, _USUAL_EXPONENT = (0, 0.5, 1, 1.5, 2, 2.5), 1.5
# The error in a total from the histogram of trips: in its bins' noise, and from their widths.
_TOTAL_NOISES, _BINNING = 16, 0.05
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


def flows_of(pairs: Pairs, noisy: Mapping[str, Noisy], bins: Bins) -> tuple[pd.DataFrame, float]:
    """Return the table of flows, and the share of trips that is between other pairs.

    Only some of a busy person's trips were counted, so all counts are scaled up alike.
    """
    limits, flows = bins.limits["trips"], noisy["flows"]
    people, made = people_by_count(noisy["trips"], limits), middles_of(limits)
    counted = max(float(people @ made.clip(max=STATISTICS["flows"].bound)), 1)
    factor = max(float(people @ made) / counted, 1)
    # The counts' own total says better how many there are, unless they are very many.
    variances = (
        len(flows.counts) * flows.noise**2,
        (_TOTAL_NOISES * noisy["trips"].noise) ** 2 + (_BINNING * counted) ** 2,
    )
    weights = np.add(variances, 1e-9)
    counted = max(float(np.average([counted, flows.counts.sum()], weights=weights)), 1)
    unlisted = 0.0 if pairs.are_all else float(np.clip(flows.counts[-1] / counted, 0, 1))
    trips = factor * _estimated(pairs, flows, counted * (1 - unlisted))
    return _table(pairs, trips, factor * flows.noise, bins.territory), round(unlisted, 2)


def total_noise(trips: Noisy, limits: Floats) -> float:
    """Return roughly how far noise moves the number of all trips, to which flows are scaled."""

    def total(shift: Floats) -> Floats:
        return people_by_count(trips._replace(counts=trips.counts + shift), limits) @ middles_of(
            limits
        )

    gaps = [total(own) - total(-own) for own in trips.noise * np.eye(len(trips.counts))]
    return float(f"{np.linalg.norm(gaps) / 2:.1g}")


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


def _table(pairs: Pairs, trips: Floats, noise: float, territory: Territory) -> pd.DataFrame:
    """Name the pairs that have any whole trips."""
    keys = pairs.keys(len(territory))
    order = np.argsort(keys)
    flow = as_whole(trips[order])
    origin, destination = np.divmod(keys[order][flow > 0], len(territory))
    ends = {"origin": territory.ids[origin], "destination": territory.ids[destination]}
    return pd.DataFrame(ends | {"flow": flow[flow > 0], "noise": float(f"{noise:.2g}")})
