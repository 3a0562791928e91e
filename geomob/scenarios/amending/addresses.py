"""The addresses that a scenario adds, which follow those of the region."""

from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.sphere import unit_vectors
from geomob.models.daily.addresses import Addresses


class Added(NamedTuple):
    """A ``stand_in`` is the nearest address with a block, from which places are drawn."""

    lon: Floats
    lat: Floats
    zone: Ints
    vectors: Floats
    stand_in: Ints
    group: Ints  # for the trip costs

    @classmethod
    def at(cls, lon: Floats, lat: Floats, zone: Ints, old: Addresses, among: Flags) -> Self:
        """Add some points. Their stand-ins lie ``among`` some zones."""
        vectors, stand_in = unit_vectors(lon, lat), np.empty(0, np.int64)
        if len(zone):
            usable = np.flatnonzero(among[old.zone] & old.blocks.vectors.any(axis=1))
            tree = KDTree(old.blocks.vectors[usable], balanced_tree=False, compact_nodes=False)
            stand_in = usable[tree.query(vectors)[1]]
        group = zone if old.blocks.costs.are_timed else old.group_of(stand_in)
        return cls(lon, lat, zone, vectors, stand_in, group)

    @classmethod
    def after(cls, old: Addresses, *added: Self) -> Self:
        """Return all the addresses, in which the old ones stand for themselves."""
        each = np.arange(len(old.zone))
        own = old.lon, old.lat, old.zone, old.blocks.vectors, each, old.group_of(each)
        return cls._make(map(np.concatenate, zip(own, *added, strict=True)))
