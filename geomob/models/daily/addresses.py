"""Addresses: the points inside zones where people live, work and go.

They are scattered evenly within each zone, and grouped into *blocks* of neighbours. The blocks are
the sites of a gravity tree, which keeps it small however short the trips are.
"""

from typing import NamedTuple

import geopandas as gpd
import numpy as np

from geomob.compiled import Array, Floats, Ints
from geomob.engine.randomness import STARTS, stream_key, uniforms
from geomob.engine.site_tree import SiteTree, site_tree, up_the_tree
from geomob.engine.starts import PointStarts
from geomob.geo.projection import WGS84
from geomob.geo.sphere import arcs_km, degrees_of, unit_vectors
from geomob.models.daily.remoteness import LEVELS, remoteness_levels
from geomob.models.daily.towns import around_places
from geomob.models.daily.trip_costs import TripCosts, by_sea, with_felt_bands
from geomob.territory.territory import Territory
from geomob.travel.seas import Pieces, lands_of

PEOPLE_PER_BLOCK = 1600
FEWEST_BLOCKS, MOST_BLOCKS = 2**12, 2**17

_ADDRESSES_PER_BLOCK, _MOST_ADDRESSES = 16, 2**21
_MIN_DISTANCE_KM = 0.05


class Blocks(NamedTuple):
    """What kernels need. Address a is in the block ``a // size``, which is a site of the tree."""

    tree: SiteTree
    vectors: Floats
    size: int
    level: Ints  # of each block's remoteness
    group: Ints  # of each block, for the trip costs
    costs: TripCosts


class Addresses:
    """The addresses of a territory, the same whatever the seed."""

    def __init__(
        self,
        territory: Territory,
        people: Floats,
        boundary: Territory | None,
        workers: int | None,
        costs: TripCosts | None = None,
    ) -> None:
        """``people`` says how many each zone must have room for: residents, workers or visitors."""
        costs = costs or by_sea(0)
        used = np.count_nonzero(people)
        size = int(np.clip(_MOST_ADDRESSES // used // 2 * 2, 4, _ADDRESSES_PER_BLOCK))
        wanted = np.clip(people.sum() / PEOPLE_PER_BLOCK, FEWEST_BLOCKS, MOST_BLOCKS)
        self._counts = np.ceil(wanted * people / people.sum()).astype(np.int64)
        # In the order of ids, so that the order of the file's rows changes nothing.
        self._order = order = np.argsort(territory.rank)
        self._first = np.empty_like(order)
        self._first[order] = np.cumsum(self._counts[order]) - self._counts[order]
        self._zone_of_block = order.repeat(self._counts[order])
        zone = self._zone_of_block.repeat(size)
        if territory.is_points:
            lon, lat = around_places(territory, zone, people, boundary)
        else:
            lon, lat = PointStarts(territory, boundary, zone, 0)(slice(0, len(zone))).T
        group = self._zone_of_block * costs.are_timed
        if costs.sea_chord:
            lands = lands_of(territory, boundary)
            group = lands.of_zone[self._zone_of_block]
            if lands.pieces:
                blocks, piece = self._blocks_on(lands.pieces)
                group[blocks] = lands.pieces.landmass[piece]
                moved = (blocks[:, None] * size + np.arange(size)).ravel()
                lon[moved], lat[moved] = _scattered(lands.pieces, piece.repeat(size))
        is_new = np.diff([self._zone_of_block, group], prepend=-1).any(axis=0)
        cell = np.cumsum(is_new) - 1
        counts = np.bincount(cell)[cell]
        by_block = _neighbours_together(cell.repeat(size), counts.repeat(size), size, lon, lat)
        lon, lat = lon[by_block], lat[by_block]
        vectors = unit_vectors(lon, lat)
        centres = np.einsum("bad->bd", vectors.reshape(-1, size, 3)) / size
        # The further apart points on a sphere are, the deeper their mean lies inside it.
        width_km = arcs_km(2 * (1 - (centres**2).sum(axis=1)).clip(0))
        is_open = np.ones(len(self._zone_of_block), np.bool_)
        self._tree = site_tree(*degrees_of(centres), is_open, _MIN_DISTANCE_KM, workers)
        self.lon, self.lat, self.zone, vectors = map(self._in_tree_order, (lon, lat, zone, vectors))
        level = remoteness_levels(self._tree, self.mass_of(people), self._in_tree_order(width_km))
        group = self._in_tree_order(group)
        self.blocks = Blocks(
            with_felt_bands(self._tree, costs, group), vectors, size, level, group, costs
        )

    def _blocks_on(self, pieces: Pieces) -> tuple[Ints, Ints]:
        """Share out whole blocks among their zone's pieces by area, so that none spans the sea."""
        blocks = np.flatnonzero(np.isin(self._zone_of_block, pieces.zone))
        zone, sums = self._zone_of_block[blocks], np.append(0, np.cumsum(pieces.area_km2))
        low, high = (sums[np.searchsorted(pieces.zone, zone, side)] for side in ("left", "right"))
        share = (blocks - self._first[zone] + 0.5) / self._counts[zone]
        return blocks, np.searchsorted(sums, low + share * (high - low)) - 1

    def felt_km(self, origins: Ints, vectors: Floats, groups: Ints) -> Floats:
        """Return how far some points, which lie in some groups, feel from some addresses."""
        chord2 = ((self.blocks.vectors[origins] - vectors) ** 2).sum(axis=-1)
        return self.blocks.costs.felt_km(self.group_of(origins), groups, chord2)

    def group_of(self, addresses: Ints) -> Ints:
        """Return the landmass of some addresses or, with travel times, their zone."""
        return self.blocks.group[addresses // self.blocks.size]

    def _in_tree_order(self, values: Array) -> Array:
        tree = self._tree
        by_block = values.reshape(len(tree.site_of_row), -1, *values.shape[1:])
        placed = np.zeros((len(tree.vectors), *by_block.shape[1:]), values.dtype)
        placed[tree.site_of_row] = by_block
        return placed.reshape(-1, *values.shape[1:])

    def mass_of(self, by_zone: Floats) -> Floats:
        """Share each zone's amount among its blocks, and add them up the tree."""
        shares = (by_zone / by_zone.sum() / self._counts.clip(1))[self._zone_of_block]
        return up_the_tree(self._in_tree_order(shares), np.add)

    def remoteness(self, addresses: Ints) -> Floats:
        """Return how remote some addresses are."""
        return LEVELS[self.blocks.level[addresses // self.blocks.size]]

    def spread_by(self, by_zone: Floats, count: int, turn: int) -> Ints:
        """Return addresses that follow the zones' amounts as closely as so many can."""
        numbers, order = np.arange(count), self._order
        share, door = uniforms(stream_key(0, STARTS), numbers, 2, turn)
        sums = np.cumsum(by_zone[order])
        rows = np.searchsorted(sums, (numbers + share) / count * sums[-1], side="right")
        return self.in_zones(order[rows], door)

    def in_zones(self, zones: Ints, shares: Floats) -> Ints:
        """Pick an address in each zone, evenly, by numbers in [0, 1)."""
        size = self.blocks.size
        block, door = np.divmod((shares * self._counts[zones] * size).astype(np.int64), size)
        return self._tree.site_of_row[self._first[zones] + block] * size + door


def _scattered(pieces: Pieces, piece: Ints) -> Floats:
    """Return a longitude and a latitude in each of some pieces, which may repeat."""
    shapes = Territory(gpd.GeoDataFrame(geometry=pieces.shape, crs=WGS84))
    return PointStarts(shapes, None, piece, 0)(slice(0, len(piece))).T


def _neighbours_together(zone: Ints, blocks: Ints, size: int, lon: Floats, lat: Floats) -> Ints:
    """Order each zone's points into strips, and along them, so that each ``size`` make a block."""
    order = np.argsort(zone + (lat + 90) / 181)
    within_zone = np.arange(len(zone)) - np.searchsorted(zone, zone)
    strip = within_zone // (size * np.ceil(np.sqrt(blocks)).astype(np.int64))
    strips = np.cumsum((np.diff(strip, prepend=0) != 0) | (within_zone == 0))
    return order[np.argsort(strips + (lon[order] + 180) / 361)]
