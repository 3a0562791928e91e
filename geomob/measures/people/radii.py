"""Centres of mass and radii of gyration over ranked places."""

import math

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.geo.sphere import Vector, arc_km, squared_chord, vector_at
from geomob.records.places import Places

ALL = 2**62

# A micrometre: below it, a radius is the rounding of a single point.
_ROUNDING_KM = 1e-9


def radii_km(places: Places, k: int = ALL, whole: Floats | None = None) -> Floats:
    """Return each person's radius of gyration over their top ``k`` places.

    ``whole``, the radii over all places, spares the work for people who have no more than k.
    """
    radii = np.full(len(places.offsets) - 1, np.nan) if whole is None else whole.copy()
    _fill_radii(places.offsets, places.vectors, places.weight, k, radii)
    return radii


@inlined
def centre_of_mass(vectors: Floats, weight: Floats, start: int, stop: int) -> Vector:
    """Return the weighted mean of some unit vectors, put back on the sphere."""
    x = y = z = 0.0
    for place in range(start, stop):
        x += weight[place] * vectors[place, 0]
        y += weight[place] * vectors[place, 1]
        z += weight[place] * vectors[place, 2]
    length = math.sqrt(x * x + y * y + z * z)
    return (x / length, y / length, z / length) if length else vector_at(vectors, start)


@inlined
def radius_about(centre: Vector, vectors: Floats, weight: Floats, start: int, stop: int) -> float:
    """Return the weighted root mean square distance of some places from a centre."""
    squares = total = 0.0
    for place in range(start, stop):
        squares += weight[place] * arc_km(squared_chord(vector_at(vectors, place), centre)) ** 2
        total += weight[place]
    radius = math.sqrt(squares / total) if total else 0.0
    return radius if radius > _ROUNDING_KM else 0.0


@kernel
def _fill_radii(offsets: Ints, vectors: Floats, weight: Floats, k: int, radii: Floats) -> None:
    for person in range(len(radii)):
        start = offsets[person]
        if offsets[person + 1] - start <= k and not np.isnan(radii[person]):
            continue
        stop = start + min(offsets[person + 1] - start, k)
        centre = centre_of_mass(vectors, weight, start, stop)
        radii[person] = radius_about(centre, vectors, weight, start, stop)
