"""Find the factors on a few levels that bring the traffic nearest to its counts."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats
from geomob.geo.sphere import squared_chords, unit_vectors

_SAME_PLACE_KM = 0.1
_FEW_VEHICLES = 100  # a day, among which a difference says little
# A site's error in the root of its vehicles, as in a good model: 10,000 give or take 3,000. It is
# worth a few sites, so that a handful that can be met exactly are not believed exactly.
_USUAL_ERROR, _USUAL_SITES = 15, 4
_FURTHEST = 3  # doubts from the level given


class Response(NamedTuple):
    """How each site's traffic answers to each level, taken as a straight line."""

    vehicles: Floats  # (sites,), at the levels given
    slopes: Floats  # (levels, sites), the vehicles that are added as a level doubles
    doubts: Floats  # (levels,), the standard deviation of the logarithm of each level given

    def factors_for(self, counts: Floats, seen: Flags) -> Floats:
        """Return the likeliest factors, given some of the sites. One that they miss stays at 1."""

        # In roots, as in GEH, neither the motorways nor the lanes have the only say.
        def errors(moves: Floats) -> Floats:
            modelled = self.vehicles[seen] + np.expm1(moves * self.doubts) @ self.slopes[:, seen]
            return _root(modelled) - _root(counts[seen])

        def surprises(moves: Floats, error: float) -> Floats:
            # A site far out is likelier on a wrong route than a sign of a wrong level.
            softened = np.arcsinh(errors(moves) / error / 2) * 2
            return np.concatenate([softened, moves])

        moves = np.zeros(len(self.doubts))
        for _ in range(3):  # The better the sites can be met, the more they are believed.
            squares = (errors(moves) ** 2).sum() + _USUAL_SITES * _USUAL_ERROR**2
            error = np.sqrt(squares / (seen.sum() + _USUAL_SITES))
            moves = least_squares(surprises, moves, bounds=(-_FURTHEST, _FURTHEST), args=[error]).x
        return np.exp(moves * self.doubts)


def _root(vehicles: Floats) -> Floats:
    return np.sqrt(vehicles.clip(min=0) + _FEW_VEHICLES)


def first_half(sites: gpd.GeoDataFrame, rows: csr_array, vehicles: Floats) -> Flags:
    """Deal the sites into two halves, each with busy and quiet roads by the model's ``vehicles``.

    Those at one place, or on one stretch, stay together, or one would give the other away.
    """
    tree = KDTree(unit_vectors(sites.geometry.x, sites.geometry.y))
    close = tree.sparse_distance_matrix(tree, np.sqrt(squared_chords(_SAME_PLACE_KM)), 2, "ndarray")
    links = csr_array((np.ones(len(close)), (close["i"], close["j"])), shape=(len(sites),) * 2)
    place = connected_components(links + rows @ rows.T, directed=False)[1]
    rank = np.bincount(place, vehicles).argsort(kind="stable").argsort()
    return np.asarray(rank[place] % 2 == 0)
