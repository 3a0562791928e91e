"""Distances and centres on the sphere."""

import math

import numpy as np
from numpy.typing import ArrayLike

from geomob.compiled import Floats, inlined

EARTH_RADIUS_KM = 6371.0088
HALF_GLOBE_KM = math.pi * EARTH_RADIUS_KM
KM_PER_DEGREE = HALF_GLOBE_KM / 180
KM_PER_MILE = 1.609344

Vector = tuple[float, float, float]


def unit_vectors(lon: ArrayLike, lat: ArrayLike) -> Floats:
    """Turn degrees into points on the unit sphere, with x, y and z on the last axis."""
    lam, phi = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def degrees_of(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the longitude and latitude that vectors of any length point to."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def centre_of(lon: ArrayLike, lat: ArrayLike) -> tuple[float, float]:
    """Return the centre of mass of points, which is right across 180° too."""
    centre_lon, centre_lat = degrees_of(unit_vectors(lon, lat).sum(axis=0))
    return float(centre_lon), float(centre_lat)


def haversine_km(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> Floats:
    """Return great-circle distances between points in degrees."""
    phi1, phi2 = np.radians(lat1), np.radians(lat2)
    across = np.sin(np.radians(np.subtract(lon2, lon1)) / 2) ** 2
    half_chord2 = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(half_chord2, 1)))


def arcs_km(chord2: Floats) -> Floats:
    """Return the great-circle distances under an array of squared chords."""
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(np.sqrt(chord2) / 2, 1))


def squared_chords(km: Floats | float) -> Floats:
    """Return the squared chords under great-circle distances of up to half the globe."""
    return (2 * np.sin(np.divide(km, 2 * EARTH_RADIUS_KM))) ** 2


def wrap_longitude(lon: Floats) -> Floats:
    """Bring longitudes into [-180, 180], leaving those already there untouched."""
    is_beyond = np.abs(lon) > 180
    return np.where(is_beyond, (lon + 180) % 360 - 180 if is_beyond.any() else 0.0, lon)


@inlined
def unit_vector(lon: float, lat: float) -> Vector:
    """Turn one point in degrees into a point on the unit sphere."""
    lam, phi = math.radians(lon), math.radians(lat)
    return math.cos(phi) * math.cos(lam), math.cos(phi) * math.sin(lam), math.sin(phi)


@inlined
def vector_at(vectors: Floats, row: int) -> Vector:
    """Read one row of an array of vectors."""
    return vectors[row, 0], vectors[row, 1], vectors[row, 2]


@inlined
def squared_chord(a: Vector, b: Vector) -> float:
    """Return the square of the straight distance between two unit vectors."""
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


@inlined
def arc_km(chord2: float) -> float:
    """Return the great-circle distance under a squared chord."""
    return 2 * EARTH_RADIUS_KM * math.asin(min(math.sqrt(chord2) / 2, 1.0))


@inlined
def chord2_between(vectors: Floats, a: int, b: int) -> float:
    """Return the squared chord between two rows of some vectors."""
    return squared_chord(vector_at(vectors, a), vector_at(vectors, b))
