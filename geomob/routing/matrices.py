"""The routes from many of a router's points to many, on open roads."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from geomob.compiled import Array, Ints, kernel
from geomob.geo.sphere import HALF_GLOBE_KM, squared_chords
from geomob.modes import BIKE_KMH, CAR, CAR_MINUTES_PER_KM, WALK
from geomob.resources import in_threads, require_memory, run_in_threads, spans
from geomob.routing.buckets import Buckets, buckets_of, file_spot, read_buckets
from geomob.routing.costs import NO_WAY, cost_over, top_km_a_minute
from geomob.routing.labels import Search
from geomob.routing.router import (
    NO_LAYER,
    NO_LINK,
    Router,
    along_link,
    door_of,
    door_to_door,
    ends_of,
    labels_in,
    may_go_directly,
    new_search,
    route,
)

_BLOCK, _ORIGINS_AT_ONCE = 1024, 512
_BYTES_PER_PAIR_KEPT = 60


class Pairs(NamedTuple):
    """Sparse rows: origin i has those from ``first[i]`` up to ``first[i + 1]``."""

    first: Ints
    destination: Array  # as a position among the destinations, rising within a row
    minutes: Array
    km: Array


class _Block(NamedTuple):
    """Some destinations, filed under their hubs."""

    points: Ints
    buckets: Buckets


def matrix(
    router: Router,
    mode: int,
    origins: ArrayLike,
    destinations: ArrayLike,
    workers: int | None = None,
) -> tuple[Array, Array]:
    """Return the minutes and km from each of some of a router's points to each of some others."""
    starts, ends = np.asarray(origins, np.int64), np.asarray(destinations, np.int64)
    require_memory(8 * len(starts) * len(ends), "The times of all pairs", "Use fewer points.")
    minutes, km = np.full((2, len(starts), len(ends)), np.inf, np.float32)

    def fill(task: tuple[Ints, Ints, _Block]) -> None:
        rows, columns, block = task
        cells = np.ix_(rows, columns)
        minutes[cells], km[cells] = _routes(router, mode, starts[rows], block, np.inf)

    run_in_threads(fill, _tasks(router, mode, starts, ends, np.inf), workers)
    return minutes, km


def pairs_within(
    router: Router,
    mode: int,
    origins: ArrayLike,
    destinations: ArrayLike,
    minutes: float,
    workers: int | None = None,
) -> Pairs:
    """Return those cells of `matrix` that take at most some minutes."""
    starts, ends = np.asarray(origins, np.int64), np.asarray(destinations, np.int64)

    def find(task: tuple[Ints, Ints, _Block]) -> tuple[Array, ...]:
        rows, columns, block = task
        times, km = _routes(router, mode, starts[rows], block, minutes)
        kept = np.nonzero((times <= minutes) & (times < np.inf))
        return rows[kept[0]], columns[kept[1]].astype(np.int32), times[kept], km[kept]

    found = [tuple(np.empty(0, own) for own in (np.int64, np.int32, np.float32, np.float32))]
    total = 0
    for some in in_threads(find, _tasks(router, mode, starts, ends, minutes), workers):
        found.append(some)
        total += len(some[0])
        if total > 10**7:
            require_memory(_BYTES_PER_PAIR_KEPT * total, "The pairs in reach", "Use fewer points.")
    row, column, times, km = (np.concatenate(own) for own in zip(*found, strict=True))
    order = np.argsort(row * len(ends) + column, kind="stable")
    first = np.append(0, np.bincount(row, minlength=len(starts)).cumsum())
    return Pairs(first, column[order], times[order], km[order])


def _tasks(
    router: Router, mode: int, starts: Ints, ends: Ints, minutes: float
) -> Iterator[tuple[Ints, Ints, _Block]]:
    """Yield blocks of neighbouring destinations, each with the origins that may reach it."""
    if router.layer[0, mode] == NO_LAYER:
        return
    has_door = router.doors[min(mode, CAR)]["link"] != NO_LINK
    rows, columns = np.flatnonzero(has_door[starts]), np.flatnonzero(has_door[ends])
    if not (len(rows) and len(columns)):
        return
    columns = columns[KDTree(router.vectors[ends[columns]], balanced_tree=False).indices]
    origins, search = KDTree(router.vectors[starts[rows]], balanced_tree=False), new_search(router)
    reach = np.sqrt(squared_chords(_reach_km(router, mode, minutes)))
    for some in spans(len(columns), _BLOCK):
        points = ends[columns[some]]
        centre = router.vectors[points].mean(axis=0)
        radius = np.linalg.norm(router.vectors[points] - centre, axis=1).max() + reach
        near = rows[origins.query_ball_point(centre, radius, return_sorted=True)]
        file_all = partial(_file, router, search, mode, points, cost_over(minutes))
        block = _Block(points, buckets_of(search.cost.shape[1], file_all))
        for own in spans(len(near), _ORIGINS_AT_ONCE):
            yield near[own], columns[some], block


def _reach_km(router: Router, mode: int, minutes: float) -> float:
    """Return a straight distance that nobody exceeds in some minutes."""
    layer = router.layer[0, mode]
    bounds = np.append(router.layers["link"], len(router.links))
    links = router.links[bounds[layer] : bounds[layer + 1]]
    off_network = max(router.walk_kmh, BIKE_KMH * (mode != WALK)) / 60
    off_network = max(off_network, (mode >= CAR) / CAR_MINUTES_PER_KM)
    pace = max(off_network, top_km_a_minute(np.minimum(links["forward"], links["backward"])))
    return min(1.01 * pace * (minutes + 0.01), HALF_GLOBE_KM)


def _routes(router: Router, mode: int, starts: Ints, block: _Block, minutes: float) -> Array:
    found = np.empty((2, len(starts), len(block.points)), np.float32)
    best = np.empty(len(block.points), np.int64)
    _fill(router, new_search(router), mode, starts, block, cost_over(minutes), best, found)
    return found


@kernel
def _file(
    router: Router, search: Search, mode: int, points: Ints, limit: int, buckets: Buckets
) -> None:
    layer = router.layer[0, mode]
    for column, point in enumerate(points):
        arriving = ends_of(router, layer, door_of(router, mode, point), False)
        file_spot(labels_in(router, layer), search, arriving, buckets, limit, column)


@kernel
def _fill(
    router: Router,
    search: Search,
    mode: int,
    starts: Ints,
    block: _Block,
    limit: int,
    best: Ints,
    found: Array,
) -> None:
    layer = router.layer[0, mode]
    for row, a in enumerate(starts):
        start = door_of(router, mode, a)
        leaving = ends_of(router, layer, start, True)
        read_buckets(labels_in(router, layer), search, leaving, block.buckets, limit, best)
        for column, b in enumerate(block.points):
            if best[column] < limit or limit == NO_WAY:
                cost = min(best[column], along_link(router, layer, start, door_of(router, mode, b)))
                times = door_to_door(router, mode, a, b, cost)
            elif start["link"] == door_of(router, mode, b)["link"] or may_go_directly(
                router, mode, a, b
            ):
                # These may be within the limit though the way through the junctions is not.
                times = route(router, search, 0, mode, a, b)
            else:
                times = np.inf, np.inf
            found[0, row, column], found[1, row, column] = times
