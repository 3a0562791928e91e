"""Great-circle distances over long arrays, in loops that the processor can vectorise."""

import math

import numpy as np

from geomob.compiled import Floats, inlined, kernel
from geomob.geo.sphere import EARTH_RADIUS_KM

# Taylor series, highest power first, exact to rounding up to π/2 and up to _NEAR.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))
_ARCSINE = tuple(math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in range(9, -1, -1))
_NEAR = 0.15


def distances_km(
    lon1: Floats, lat1: Floats, lon2: Floats, lat2: Floats, out: Floats | None = None
) -> Floats:
    """Return ``haversine_km`` of four flat arrays of one length, several times sooner."""
    km = np.empty(len(lon1)) if out is None else out
    _fill_distances(lon1, lat1, lon2, lat2, km)
    return km


@inlined
def _odd_series(terms: tuple[float, ...], x: float) -> float:
    total = 0.0
    for term in terms:
        total = total * (x * x) + term
    return total * x


@inlined
def _sine(degrees: float) -> float:
    return _odd_series(_SINE, degrees * (math.pi / 180))


@kernel
def _fill_distances(lon1: Floats, lat1: Floats, lon2: Floats, lat2: Floats, km: Floats) -> None:
    for row in range(len(km)):
        east = lon2[row] - lon1[row]
        east -= 360 * np.rint(east / 360)
        across = _sine(90 - abs(lat1[row])) * _sine(90 - abs(lat2[row])) * _sine(east / 2) ** 2
        half_chord = math.sqrt(_sine((lat2[row] - lat1[row]) / 2) ** 2 + across)
        # A far pair is marked by its sign, and finished below.
        km[row] = (
            2 * EARTH_RADIUS_KM * _odd_series(_ARCSINE, half_chord)
            if half_chord < _NEAR
            else -half_chord
        )
    for row in range(len(km)):
        if km[row] < 0:
            km[row] = 2 * EARTH_RADIUS_KM * math.asin(min(-km[row], 1.0))
