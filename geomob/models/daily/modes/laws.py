"""How long and how far each mode's trips are where no network says: the survey's laws."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from geomob.compiled import Floats
from geomob.engine.site_tree import band_edges_chord2, band_edges_km
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.models.daily.modes.habits import PERIOD_OF_HOUR, Habits
from geomob.modes import BIKE, DETOUR, MODE_NAMES, WALK, WALK_KMH
from geomob.references import by_reference
from geomob.travel.times import usual_minutes

# By mode, along the route.
TOP_SPEEDS_KMH = np.array([WALK_KMH * 4 / 3, 25, 110, 110, 110])
LEAST_MINUTES = 1.0

_QUANTILES = 256
# On the best of roads a car saves this share of the usual time in free traffic.
_MOST_SAVED = 0.2


@by_reference
class Laws(NamedTuple):
    """Each table has a column for each mode, and the first three a row for each band."""

    minutes: Floats  # the mean
    least_minutes: Floats
    detour: Floats  # the length by route, over that of the chord
    slowness: Floats  # quantiles of the factor on a route's time
    by_hour: Floats  # another factor


def detours(km: Floats) -> Floats:
    """Return the usual route's length over the straight line's, with a column for each mode.

    The motor's follows the routes of Hérault's drivers, from 1.5 at one km to 1.3 at thirty.
    """
    by_motor = (1.2 + 0.33 * km.clip(0.15) ** -0.3)[:, None]
    return np.where(np.isin(range(len(MODE_NAMES)), (WALK, BIKE)), DETOUR, by_motor)


def least_minutes(km: Floats) -> Floats:
    """Return the time that no trip of some straight lengths beats, with a column for each mode."""
    at_top_speed = 60 * km[:, None] * detours(km) / TOP_SPEEDS_KMH
    by_car = (1 - _MOST_SAVED) * usual_minutes(km)[:, None]
    return np.maximum(at_top_speed, by_car).clip(LEAST_MINUTES)


def mean_minutes(habits: Habits, km: Floats) -> Floats:
    """Return the mean time of trips of some straight lengths, with a column for each mode."""
    return np.maximum(np.column_stack([pace.at(km) for pace in habits.paces]), least_minutes(km))


def laws_of(habits: Habits) -> Laws:
    """Lay the laws out for kernels."""
    edges, chords = band_edges_km(), EARTH_RADIUS_KM * np.sqrt(band_edges_chord2())
    km = (edges[:-1] + edges[1:]) / 2
    normal = ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    slowness = np.exp(np.outer(normal, [pace.spread for pace in habits.paces]))
    return Laws(
        minutes=mean_minutes(habits, km),
        least_minutes=least_minutes(edges[1:]),
        detour=detours(km) * (edges[1:] / chords[1:]).clip(1)[:, None],
        slowness=slowness / slowness.mean(axis=0),
        by_hour=np.ascontiguousarray(habits.by_period.T[PERIOD_OF_HOUR]),
    )
