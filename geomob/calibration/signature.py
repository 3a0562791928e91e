"""The distributions by which a population is judged."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.measures.people.profiles import ratio
from geomob.measures.people.radii import radii_km
from geomob.records.places import Places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks
from geomob.records.trips.from_visits import Trips

SCORED = ("rg_km", "s_k", "locations", "home_share", "jump_km")


class Sample(NamedTuple):
    """The values of a measure in the order of their people, and how many each person has."""

    values: Floats
    counts: Array

    @property
    def person(self) -> Ints:
        """Whose each value is."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def among(self, people: Flags) -> Floats:
        """Return the values of some people."""
        return self.values[np.repeat(people, self.counts)]


def signature(tracks: Tracks, places: Places, k: int) -> dict[str, Sample]:
    """Return the five scored samples."""
    rg_km, homes = radii_km(places), places.offsets[:-1]
    return {
        "rg_km": _one_each(rg_km),
        # Rounded, so that everybody whose s_k is 1 ties.
        "s_k": _one_each(ratio(radii_km(places, k), rg_km).round(9)),
        "locations": _one_each(np.diff(places.offsets).astype(np.float64)),
        "home_share": _one_each(ratio(places.weight[homes], np.add.reduceat(places.weight, homes))),
        "jump_km": _jumps(tracks),
    }


def _one_each(values: Floats) -> Sample:
    is_known = ~np.isnan(values)
    return Sample(values[is_known], is_known)


def _jumps(tracks: Tracks) -> Sample:
    moves = Trips.moves(tracks)
    is_jump = moves.km > 0
    return Sample(moves.km[is_jump], np.diff(np.searchsorted(moves.rows[is_jump], tracks.offsets)))


def waits_in_hours(tracks: Tracks) -> Floats:
    """Return the times between each person's consecutive visits."""
    return np.delete(np.diff(tracks.time), tracks.offsets[1:-1] - 1) / MICROSECONDS_PER_HOUR


def ks_distance(a: Floats, b: Floats) -> float:
    """Return the greatest gap between two cumulative distributions, or NaN if one is empty."""
    return weighted_ks_distance((np.sort(a), np.ones(len(a))), (np.sort(b), np.ones(len(b))))


def weighted_ks_distance(a: tuple[Array, Floats], b: tuple[Array, Floats]) -> float:
    """Return the same for values in rising order and their weights, which SciPy does not take."""
    if not (len(a[0]) and len(b[0])):
        return np.nan
    of_a, of_b = (np.append(0, weights.cumsum()) / weights.sum() for _, weights in (a, b))
    gaps = (
        of_a[np.searchsorted(a[0], steps, "right")] - of_b[np.searchsorted(b[0], steps, "right")]
        for steps in (a[0], b[0])
    )
    return max(float(np.abs(own).max()) for own in gaps)
