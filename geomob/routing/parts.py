"""Which of a router's points are joined, which is known without finding any route."""

import numpy as np

from geomob.compiled import Array, Flags
from geomob.modes import CAR, WALK
from geomob.routing.router import NO_LAYER, NO_LINK, NO_PART, Router

# In place of a part, for a point that is far from all of a mode's roads.
OFF_ROADS = NO_PART - 1


def parts_of(router: Router) -> tuple[Array, Flags]:
    """Return each point's part of the network, by state and by mode up to CAR.

    Points in one part surely have routes both ways. Also mark, by state, those whose own link is
    shut to walkers.
    """
    states = len(router.layer) if len(router.vectors) else 0
    parts = np.full((states, CAR + 1, len(router.vectors)), OFF_ROADS, np.int32)
    is_shut_in = np.zeros((states, len(router.vectors)), np.bool_)
    for state, mode in np.argwhere(router.layer[:states, : CAR + 1] != NO_LAYER).tolist():
        has_door = router.doors[mode]["link"] != NO_LINK
        doors = router.doors[mode][has_door]
        links = router.links[router.layers[router.layer[state, mode]]["link"] + doors["link"]]
        is_by_head = doors["along"] > 0.5
        parts[state, mode, has_door] = np.where(is_by_head, links["head_part"], links["tail_part"])
        if mode == WALK:
            is_shut_in[state, has_door] = links["is_shut"]
    return parts, is_shut_in
