"""The quickest route from door to door, for kernels. roads/routers.py makes a router."""

import math
from typing import Any, NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel, widened
from geomob.geo.sphere import arc_km, squared_chord, vector_at
from geomob.modes import (
    BIKE,
    BIKE_KMH,
    CAR,
    CAR_MINUTES_PER_KM,
    CAR_ROOT_MINUTES,
    DETOUR,
    MODE_NAMES,
    PARKING_MINUTES,
    WALK,
    WALK_KMH,
)
from geomob.references import by_reference
from geomob.routing.costs import NO_WAY, km_of, minutes_of, part_of
from geomob.routing.labels import Ends, Labels, Search, least_cost, search_among

NO_LAYER = NO_LINK = NO_PART = -1
# Off the network, a bike is pushed for this far.
PUSHED_KM = 0.1
_LIKELY_DETOUR, _LIKELY_KM = 1.6, 0.7

# Where a point joins a mode's network, and the straight way to there.
DOOR = np.dtype([("link", "i4"), ("along", "f4"), ("km", "f4")])
# A link's costs, the ranks of its ends, and the strong component of each of its halves.
LINK = np.dtype(
    [("forward", "i8"), ("backward", "i8")]
    + [(name, "i4") for name in ("tail", "head", "tail_part", "head_part")]
    + [("is_shut", "?")],
    align=True,
)
# Where a layer's share of each array starts, its counts of nodes, and the cost of a usual km.
LAYER = np.dtype([(name, "i8") for name in ("link", "row", "entry", "labelled", "nodes", "pace")])


@by_reference
class Router(NamedTuple):
    """Some points on the networks. A layer is one mode's network in one state of the roads."""

    layer: Ints  # by state and mode, or NO_LAYER
    layers: Array  # of LAYER
    vectors: Floats  # of the points
    doors: Array  # of DOOR, by mode up to CAR and by point
    links: Array  # of LINK
    rows: Array  # these three are the layers' labels, end to end
    hub: Array
    cost: Ints
    walk_kmh: float


NO_ROUTER = Router(
    np.full((1, len(MODE_NAMES)), NO_LAYER, np.int64),
    np.empty(0, LAYER),
    np.empty((0, 3)),
    np.empty((CAR + 1, 0), DOOR),
    np.empty(0, LINK),
    np.empty((0, 2, 2), np.uint32),
    np.empty(0, np.uint32),
    np.empty(0, np.int64),
    WALK_KMH,
)


def new_search(router: Router) -> Search:
    """Make the scratch that one thread needs for its routes."""
    return search_among(router.layers["nodes"].max(initial=0))


@kernel
def route(
    router: Router, search: Search, state: int, mode: int, a: int, b: int
) -> tuple[float, float]:
    """Return the minutes and km from one point to another, with parking, or infinities."""
    layer = router.layer[state, mode]
    if layer == NO_LAYER:
        return math.inf, math.inf
    start, end = door_of(router, mode, a), door_of(router, mode, b)
    if start["link"] == NO_LINK or end["link"] == NO_LINK:
        return math.inf, math.inf
    leaving, arriving = ends_of(router, layer, start, True), ends_of(router, layer, end, False)
    along = along_link(router, layer, start, end)
    # Hubs beyond a limit are never read, so first try one that few routes exceed.
    likely_km = _LIKELY_DETOUR * _straight_km(router, a, b) + _LIKELY_KM
    likely = int(min(router.layers[layer]["pace"] * likely_km, NO_WAY // 4))
    for limit in (likely, 4 * likely, NO_WAY):
        cost = least_cost(labels_in(router, layer), search, leaving, arriving, min(limit, along))
        if cost < limit:
            break
    return door_to_door(router, mode, a, b, cost)


@inlined
def door_of(router: Router, mode: int, point: int) -> Any:
    """Return a point's DOOR. A passenger's is the car's."""
    return router.doors[min(mode, CAR), point]


@inlined
def labels_in(router: Router, layer: int) -> Labels:
    """Return the labels of one layer."""
    own = router.layers[layer]
    hub, cost = router.hub[own["entry"] :], router.cost[own["entry"] :]
    return Labels(router.rows[own["row"] :], hub, cost, own["labelled"])


@inlined
def _link_at(router: Router, layer: int, door: Any) -> Any:
    return router.links[router.layers[layer]["link"] + door["link"]]


@inlined
def ends_of(router: Router, layer: int, door: Any, is_leaving: bool) -> Ends:
    """Return the ends of a door's link, with the costs from the door to them, or back."""
    link, along = _link_at(router, layer, door), np.float64(door["along"])
    by_tail = part_of(link["backward"] if is_leaving else link["forward"], along)
    by_head = part_of(link["forward"] if is_leaving else link["backward"], 1 - along)
    if link["is_shut"]:
        by_tail, by_head = (NO_WAY, by_head) if along > 0.5 else (by_tail, NO_WAY)
    return widened(link["tail"]), by_tail, widened(link["head"]), by_head


@inlined
def along_link(router: Router, layer: int, start: Any, end: Any) -> int:
    """Return the cost between two doors by the link that they share, or NO_WAY."""
    if start["link"] != end["link"]:
        return NO_WAY
    link = _link_at(router, layer, start)
    if link["is_shut"] and (start["along"] > 0.5) != (end["along"] > 0.5):
        return NO_WAY
    share = np.float64(end["along"]) - np.float64(start["along"])
    return part_of(link["forward"] if share > 0 else link["backward"], abs(share))


@inlined
def door_to_door(router: Router, mode: int, a: int, b: int, cost: int) -> tuple[float, float]:
    """Add the ways to and from the network to the cost between two doors, or go directly."""
    out_km, in_km = _way_km(router, mode, a), _way_km(router, mode, b)
    minutes = minutes_of(cost) + _off_network(router, mode, out_km)
    minutes += _off_network(router, mode, in_km)
    km, straight_km = km_of(cost) + out_km + in_km, _straight_km(router, a, b)
    # Only if their doors are near by road too: else a river or a closure may lie between them.
    if may_go_directly(router, mode, a, b) and km_of(cost) < 2 * (out_km + in_km):
        direct = _off_network(router, mode, DETOUR * straight_km)
        if direct < minutes:
            minutes, km = direct, DETOUR * straight_km
    return minutes + PARKING_MINUTES[mode], max(km, straight_km)


@inlined
def may_go_directly(router: Router, mode: int, a: int, b: int) -> bool:
    """Say whether two points are nearer to each other than their two ways to the network."""
    return _straight_km(router, a, b) < _way_km(router, mode, a) + _way_km(router, mode, b)


@inlined
def _way_km(router: Router, mode: int, point: int) -> float:
    return np.float64(door_of(router, mode, point)["km"])


@inlined
def _straight_km(router: Router, a: int, b: int) -> float:
    return arc_km(squared_chord(vector_at(router.vectors, a), vector_at(router.vectors, b)))


@inlined
def _off_network(router: Router, mode: int, km: float) -> float:
    """Return the minutes to cover some km by ways that the network does not show."""
    walked = km * (60 / router.walk_kmh)
    if mode == WALK or (mode == BIKE and km <= PUSHED_KM):
        return walked
    if mode == BIKE:
        return PUSHED_KM * (60 / router.walk_kmh) + (km - PUSHED_KM) * (60 / BIKE_KMH)
    return min(walked, CAR_ROOT_MINUTES * math.sqrt(km) + CAR_MINUTES_PER_KM * km)
