"""Addresses: the points inside zones where people live, work and go.

They lie where each zone's people do, and are grouped into *blocks* of neighbours. The blocks are
the sites of a gravity tree, which keeps it small however short the trips are.
"""

from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Array, Floats, Ints
from geomob.engine.randomness import STARTS, stream_key, uniforms
from geomob.engine.site_tree import SiteTree, site_tree, up_the_tree
from geomob.engine.starts import scatter_in
from geomob.errors import InputError, counted, log
from geomob.geo.hilbert import BITS, hilbert_keys
from geomob.geo.polygons import area_km2
from geomob.geo.projection import WGS84
from geomob.geo.sphere import arcs_km, degrees_of, unit_vectors
from geomob.geo.water import Shores
from geomob.models.daily.remoteness import LEVELS, remoteness_levels, urbanity
from geomob.models.daily.towns import around_places
from geomob.models.daily.trip_costs import TripCosts, by_sea, with_felt_bands
from geomob.region.region import Region
from geomob.settlement.dots import Dots
from geomob.settlement.layers import EVEN
from geomob.settlement.scattering import Scatter
from geomob.territory.territory import Territory
from geomob.travel.seas import Pieces, lands_of

PEOPLE_PER_BLOCK, KM2_PER_BLOCK = 1600, 100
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
        dots: Dots = EVEN.dots,
        schools: tuple[Floats, Floats, Ints] | None = None,
    ) -> None:
        """``people`` says how many each zone must have room for: residents, workers or visitors."""
        costs = costs or by_sea(0)
        used = np.count_nonzero(people)
        size = int(np.clip(_MOST_ADDRESSES // used // 2 * 2, 4, _ADDRESSES_PER_BLOCK))
        land_km2 = 0 if territory.is_points else area_km2(territory.shapes[people > 0]).sum()
        wanted = max(people.sum() / PEOPLE_PER_BLOCK, land_km2 / KM2_PER_BLOCK)
        wanted = np.clip(wanted, FEWEST_BLOCKS, MOST_BLOCKS)
        self._counts = np.ceil(wanted * people / people.sum()).astype(np.int64)
        # In the order of ids, so that the order of the file's rows changes nothing.
        self._order = order = np.argsort(territory.rank)
        self._first = np.empty_like(order)
        self._first[order] = np.cumsum(self._counts[order]) - self._counts[order]
        self._zone_of_block = order.repeat(self._counts[order])
        zone = self._zone_of_block.repeat(size)
        evenly = (
            partial(around_places, territory, people, boundary) if territory.is_points else None
        )
        scatter, is_placed = (
            scatter_in(territory, boundary, dots, 0, evenly),
            np.zeros(len(zone), np.bool_),
        )
        group, (lon, lat) = self._zone_of_block * costs.are_timed, np.empty((2, len(zone)))
        if costs.sea_chord:
            lands = lands_of(territory, boundary)
            group = lands.of_zone[self._zone_of_block]
            if lands.pieces:
                on_pieces, weights = _settled_pieces(lands.pieces, scatter, boundary is None)
                blocks, piece = self._blocks_on(lands.pieces, weights)
                group[blocks] = lands.pieces.landmass[piece]
                is_placed[(blocks[:, None] * size + np.arange(size)).ravel()] = True
                lon[is_placed], lat[is_placed] = _filled(on_pieces, piece.repeat(size))
        lon[~is_placed], lat[~is_placed] = _filled(scatter, zone[~is_placed])
        is_new = np.diff([self._zone_of_block, group], prepend=-1).any(axis=0)
        cell = np.cumsum(is_new) - 1
        by_block = np.argsort(cell.repeat(size) << 2 * BITS | hilbert_keys(lon, lat), kind="stable")
        lon, lat = lon[by_block], lat[by_block]
        is_school = np.zeros(len(zone), np.bool_)
        if schools is not None:
            taken, own = _nearest_in_zone(lon, lat, zone, *schools)
            lon[taken], lat[taken], is_school[taken] = schools[0][own], schools[1][own], True
        vectors = unit_vectors(lon, lat)
        centres = np.einsum("bad->bd", vectors.reshape(-1, size, 3)) / size
        # The further apart points on a sphere are, the deeper their mean lies inside it.
        width_km = arcs_km(2 * (1 - (centres**2).sum(axis=1)).clip(0))
        is_open = np.ones(len(self._zone_of_block), np.bool_)
        self._tree = site_tree(*degrees_of(centres), is_open, _MIN_DISTANCE_KM, workers)
        self.lon, self.lat, self.zone, vectors = map(self._in_tree_order, (lon, lat, zone, vectors))
        self.given_schools = np.flatnonzero(self._in_tree_order(is_school))
        self._width_km = self._in_tree_order(width_km)
        level = remoteness_levels(self._tree, self.mass_of(people), self._width_km)
        group = self._in_tree_order(group)
        self.blocks = Blocks(
            with_felt_bands(self._tree, costs, group), vectors, size, level, group, costs
        )

    def tree_under(self, costs: TripCosts) -> SiteTree:
        """Return the gravity tree for other costs between the same groups."""
        return with_felt_bands(self._tree, costs, self.blocks.group)

    def _blocks_on(self, pieces: Pieces, weights: Floats) -> tuple[Ints, Ints]:
        """Share out whole blocks among their zone's pieces, so that none spans the sea."""
        blocks = np.flatnonzero(np.isin(self._zone_of_block, pieces.zone))
        zone, sums = self._zone_of_block[blocks], np.append(0, np.cumsum(weights))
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

    def clocks(self, region: Region) -> tuple[list[str], Ints]:
        """Return the names of the time zones, and which each block has."""
        doors = self._tree.site_of_row * self.blocks.size
        names, clock = region.clocks_at(self.lon[doors], self.lat[doors], self.zone[doors])
        return names, self._in_tree_order(clock)

    def remoteness(self, addresses: Ints) -> Floats:
        """Return how remote some addresses are."""
        return LEVELS[self.blocks.level[addresses // self.blocks.size]]

    def urbanity(self, residents: Floats) -> Floats:
        """Return how urban each block is, given the zones' residents."""
        return urbanity(self._tree, self.mass_of(residents) * residents.sum(), self._width_km)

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


def _filled(scatter: Scatter, zones: Ints) -> Floats:
    """Return points for runs of equal zones, which take each zone's dots in even steps."""
    numbers = np.arange(len(zones))
    firsts = np.flatnonzero(np.diff(zones, prepend=-1))
    counts = np.diff(firsts, append=len(zones))
    return scatter(zones, (numbers - firsts.repeat(counts) + 0.5) / counts.repeat(counts), numbers)


def _settled_pieces(pieces: Pieces, scatter: Scatter, may_be_wet: bool) -> tuple[Scatter, Floats]:
    """Treat islands as zones of their own, and return the share of its zone's people on each."""
    shapes = Territory(gpd.GeoDataFrame(geometry=pieces.shape, crs=WGS84))
    zones = len(scatter.held)
    dots = scatter.dots.only(np.isin(scatter.dots.zone, pieces.zone))
    found = shapes.index.find(dots.lon, dots.lat)
    dots = dots._replace(zone=found).only((found >= 0) & (pieces.zone[found] == dots.zone))
    held = dots.by_zone(len(shapes))
    # An islet that the built-in land lacks gets people only if its zone has nothing else.
    is_land = (held > 0) | Shores().is_dry(*shapes.anchors) if may_be_wet else True
    area = pieces.area_km2 * np.where(is_land, 1, 1e-9)
    rest = (1 - np.bincount(pieces.zone, held, zones)).clip(0)
    weights = held + (rest / np.bincount(pieces.zone, area, zones).clip(1e-300))[pieces.zone] * area
    dots = dots.scaled_to(held / weights.clip(1e-300))
    # The pieces are cut to any boundary already.
    return scatter_in(shapes, None if may_be_wet else shapes, dots, 0), weights


def _nearest_in_zone(
    lon: Floats, lat: Floats, zone: Ints, at_lon: Floats, at_lat: Floats, in_zone: Ints
) -> tuple[Ints, Ints]:
    """Return an address for each point that has one in its zone, and those points' rows."""
    tree = KDTree(np.column_stack([unit_vectors(lon, lat), 3.0 * zone]), balanced_tree=False)
    nearest = tree.query(np.column_stack([unit_vectors(at_lon, at_lat), 3.0 * in_zone]), 8)[1]
    taken: dict[int, int] = {}
    for row, addresses in enumerate(nearest.tolist()):
        # A school's neighbour takes the home that would lie at the school, so it must stay free.
        for address in addresses:
            if zone[address] == in_zone[row] and address not in taken and address ^ 1 not in taken:
                taken[address] = row
                break
    if not taken:
        raise InputError("None of the `schools` lies in a zone with people.")
    if len(taken) < len(nearest):
        log.warning(
            f"Left out {counted(len(nearest) - len(taken), 'school')}, with too few people near."
        )
    return np.array([*taken]), np.array([*taken.values()])
