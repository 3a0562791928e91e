"""Make routers and matrices on a territory's roads, and keep the layers that they share."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, TooLargeError, counted, log, require_between
from geomob.modes import CAR, MODE_NAMES, PASSENGER
from geomob.resources import in_threads, require_memory, stage
from geomob.roads.doors import doors_on, no_doors
from geomob.roads.layers import MOST_JUNCTIONS, Layer, Ways, edges_of
from geomob.roads.layout import Layout
from geomob.roads.network import Network
from geomob.roads.snapping import TOO_FAR_KM
from geomob.routing.between_nodes import by_labels, by_searches
from geomob.routing.costs import costs_of
from geomob.routing.labels import BYTES_PER_ENTRY
from geomob.routing.router import LAYER, NO_LAYER, NO_LINK, NO_ROUTER, Router

MOST_POINTS = 20_000_000
# The entries of one mode's labels on open roads. All the layers with closures share as many.
MOST_ENTRIES = 20_000_000

_BYTES_PER_JUNCTION, _ENTRIES_PER_JUNCTION, _WORTH_SAYING_JUNCTIONS = 400, 300, 300_000
# A layer takes as long as some hundreds of searches, and the first also takes seconds to compile.
_WORTH_A_LAYER, _WORTH_COMPILING = 300, 5 * 10**7  # in origins, and in origins times junctions
_PASSING_ENTRIES = MOST_ENTRIES // 10  # for a layer that gives one matrix and is dropped
_JUNCTIONS_A_SECOND, _WORTH_SAYING_SECONDS = 8e6, 20

# A layer's mode, its walking speed, its shut links as packed bits, and any factors on its times.
_Key = tuple[int, float, bytes, bytes]
_OPEN_TO_CARS = CAR, 0.0, b"", b""


class Routers:
    """The maker of routers. It keeps each mode's last open layer, and the last closed ones."""

    def __init__(self, for_paths: "Routers | None" = None) -> None:
        """``for_paths`` is another maker, whose network of walkers and cyclists is the same."""
        self._for_paths = for_paths
        self._lock = threading.Lock()
        self._layers: dict[_Key, Layer] = {}

    @stage("Preparing the routes")
    def router(
        self,
        networks: Mapping[int, Network],
        vectors: Floats,
        shut: Sequence[Mapping[int, Flags]],
        walk_kmh: float,
        workers: int | None,
        slowing: Sequence[Floats | None] = (),
    ) -> Router:
        """Join some points to the networks of some modes, in state 0 and in each of ``shut``."""
        if len(vectors) > MOST_POINTS:
            raise TooLargeError(
                f"Routes from door to door take at most {MOST_POINTS:,} points, not "
                f"{len(vectors):,}. Use fewer."
            )
        require_between("walk_kmh", walk_kmh, 0.1, 100)
        vectors = np.require(vectors, np.float64, ["C", "W"])
        with self._lock:
            ways = _ways_on(networks, walk_kmh)
            doors = no_doors(CAR + 1, len(vectors))
            for mode, own in ways.items():
                doors[mode] = doors_on(own.network, own.twins, own.minutes, vectors, workers)
            ways = {mode: ways[mode] for mode in _modes_with_doors(doors, vectors, list(ways))}
            layer = np.full((1 + len(shut), len(MODE_NAMES)), NO_LAYER, np.int64)
            numbers: dict[_Key, int] = {}
            for state, flags in enumerate([{}, *shut]):
                for mode in ways:
                    key = _key(mode, walk_kmh, flags.get(mode), len(ways[mode].network.km))
                    factors = slowing[state - 1] if slowing and state and mode == CAR else None
                    if factors is not None and (factors != 1).any():
                        key = *key[:3], factors.tobytes()
                    layer[state, mode] = numbers.setdefault(key, len(numbers))
            layer[:, PASSENGER] = layer[:, CAR]
            self._build(list(numbers), ways, workers)
            router = _joined([self._layers[key] for key in numbers])
        return router._replace(layer=layer, vectors=vectors, doors=doors, walk_kmh=float(walk_kmh))

    def between(
        self, network: Network, nodes: Ints, layout: Layout, for_doors: bool, workers: int
    ) -> Array:
        """Return the car's minutes and km between some nodes, by whichever way is the quicker.

        ``for_doors`` says that a router will follow, which needs the open layer anyway.
        """
        junctions, minutes = len(network.vectors), network.minutes(CAR)
        shut, slowing, is_changed = layout.shut, network.slowing(layout), any(layout.key)
        is_free = for_doors or _OPEN_TO_CARS in self._layers
        is_worth = len(nodes) >= _WORTH_A_LAYER and (
            is_free or len(nodes) * junctions >= _WORTH_COMPILING
        )
        if junctions > MOST_JUNCTIONS or not (is_worth or (is_free and not is_changed)):
            announce_searches(len(nodes), junctions, workers)
            costs = costs_of(np.where(shut, np.inf, minutes * slowing), network.km)
            edges = edges_of(network, costs)
            return by_searches(junctions, *edges, nodes, workers)
        ways = Ways(network, minutes)
        with self._lock:
            self._build([_OPEN_TO_CARS], {CAR: ways}, workers)
            layer = self._layers[_OPEN_TO_CARS]
        if is_changed:
            _require_room([(junctions, _PASSING_ENTRIES)])
            layer = ways.layer(_PASSING_ENTRIES, shut, layer, slowing)
        return by_labels(layer.labels, layer.rank[nodes], workers)

    def _build(self, keys: list[_Key], ways: dict[int, Ways], workers: int | None) -> None:
        if self._for_paths:
            theirs = self._for_paths._layers
            self._layers |= {key: theirs[key] for key in keys if key[0] != CAR and key in theirs}
        closed = [key for key in keys if any(key[2:])]
        speeds = {mode: walk_kmh for mode, walk_kmh, *_ in keys}
        for key in set(self._layers) - set(keys):
            if (any(key[2:]) and closed) or key[1] != speeds.get(key[0], key[1]):
                del self._layers[key]
        wanted = {
            key: MOST_ENTRIES // len(closed) if any(key[2:]) else MOST_ENTRIES
            for key in keys
            if key not in self._layers
        }
        _require_room([(len(ways[key[0]].network.vectors), own) for key, own in wanted.items()])

        def build(key: _Key) -> Layer:
            mode, walk_kmh, bits, factors = key
            if not (bits or factors):
                return ways[mode].layer(wanted[key])
            shut = np.unpackbits(
                np.frombuffer(bits or b"\0", np.uint8), count=len(ways[mode].network.km)
            )
            slowing = np.frombuffer(factors).reshape(2, -1) if factors else 1.0
            like = self._layers[mode, walk_kmh, b"", b""]
            return ways[mode].layer(wanted[key], shut > 0, like, slowing)

        for is_closed in (False, True):
            some = [key for key in wanted if any(key[2:]) == is_closed]
            self._layers |= zip(some, in_threads(build, some, workers), strict=True)


def announce_searches(origins: int, junctions: int, workers: int) -> None:
    """Say so if searching a whole network from each origin will be slow."""
    seconds = origins * junctions / _JUNCTIONS_A_SECOND / workers
    if seconds > _WORTH_SAYING_SECONDS:
        log.info(f"Finding the routes, which may take {np.ceil(seconds / 60):,.0f} min.")


def _ways_on(networks: Mapping[int, Network], walk_kmh: float) -> dict[int, Ways]:
    """Leave out a mode that may use none of its network."""
    return {
        mode: Ways(network, minutes)
        for mode, network in sorted(networks.items())
        if np.isfinite(minutes := network.minutes(mode, walk_kmh)).any()
    }


def _key(mode: int, walk_kmh: float, shut: Flags | None, links: int) -> _Key:
    bits = b""
    if shut is not None and shut.any():
        bits = np.packbits(np.broadcast_to(shut, links)).tobytes()
    return mode, 0.0 if mode == CAR else walk_kmh, bits, b""


def _require_room(layers: list[tuple[int, int]]) -> None:
    """Refuse layers that memory cannot hold, given the junctions and the most entries of each."""
    junctions = [own for own, _ in layers]
    entries = sum(min(most, _ENTRIES_PER_JUNCTION * own) for own, most in layers)
    # A router holds a copy of its layers.
    size = 2 * BYTES_PER_ENTRY * entries + _BYTES_PER_JUNCTION * sum(junctions)
    require_memory(size, "The routes on the roads", "Use fewer `roads`, or fewer closures.")
    if (most := max(junctions, default=0)) > _WORTH_SAYING_JUNCTIONS:
        log.info(f"Preparing the routes among {most:,} junctions, which may take minutes.")


def _modes_with_doors(doors: Array, vectors: Floats, modes: list[int]) -> list[int]:
    """Count the points that are too far to join, and keep the modes that any can use."""
    points = int(vectors.any(axis=1).sum())
    joined = {mode: int((doors[mode]["link"] != NO_LINK).sum()) for mode in modes}
    if points and modes and not any(joined.values()):
        raise InputError(
            f"Every point is over {TOO_FAR_KM} km from the `roads`. Check that both are of the "
            "same place, and each one's CRS."
        )
    for count in sorted(set(joined.values()) - {points}):
        names = " or ".join(MODE_NAMES[mode] for mode in modes if joined[mode] == count)
        log.warning(
            f"{counted(points - count, 'point')} of {points:,} over {TOO_FAR_KM} km from any "
            f"usable road, with no route for the mode {names}."
        )
    return [mode for mode in modes if joined[mode]]


def _joined(layers: list[Layer]) -> Router:
    """Lay some layers end to end, in a router that has no points yet."""
    if not layers:
        return NO_ROUTER
    links = [layer.links for layer in layers]
    rows, hub, cost, labelled = zip(*(layer.labels for layer in layers), strict=True)
    table = np.zeros(len(layers), LAYER)
    for name, arrays in (("link", links), ("row", rows), ("entry", hub)):
        table[name][1:] = np.cumsum([len(own) for own in arrays[:-1]])
    table["labelled"], table["nodes"] = labelled, [len(own) for own in rows]
    table["pace"] = [layer.pace for layer in layers]
    return NO_ROUTER._replace(
        layers=table,
        links=np.concatenate(links, dtype=NO_ROUTER.links.dtype),
        rows=np.concatenate(rows),
        hub=np.concatenate(hub),
        cost=np.concatenate(cost),
    )
