"""Let places that new or faster roads bring nearer draw more errands."""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Ints, inlined
from geomob.engine.site_tree import SiteTree
from geomob.geo.sphere import chord2_between
from geomob.models.daily.addresses import Addresses, Blocks
from geomob.models.daily.destinations import Pull
from geomob.models.daily.trip_costs import TripCosts, felt_band
from geomob.references import by_reference

NO_SHORTCUT = -1


@by_reference
class Shortcuts(NamedTuple):
    """A row for each layout of the roads in which some zones are nearer than they were."""

    row: Ints  # by layout, or NO_SHORTCUT
    stretch2: Array  # as in the trip costs, and never above the usual
    entries: Array  # of the gravity tree, under those costs

    @classmethod
    def of(cls, nearer: dict[int, Array], layouts: int, addresses: Addresses) -> Self:
        """Take the stretches of those layouts."""
        row, usual = np.full(layouts, NO_SHORTCUT), addresses.blocks.tree.entries
        row[[*nearer]] = range(len(nearer))
        stretch2 = np.array([*nearer.values()] or np.empty((0, 0, 0)), np.float32)
        entries = [addresses.tree_under(TripCosts(own[None], 0.0, 0.0)).entries for own in stretch2]
        return cls(row, stretch2, np.array(entries, usual.dtype).reshape(-1, len(usual)))


@inlined
def blocks_with(shortcuts: Shortcuts, row: int, usual: Blocks) -> Blocks:
    """Return the blocks as far apart as they feel with some shortcuts."""
    old = usual.tree
    tree = SiteTree(old.site_of_row, old.vectors, old.row_start, shortcuts.entries[row])
    costs = TripCosts(shortcuts.stretch2[row : row + 1], 0.0, 0.0)
    return Blocks(tree, usual.vectors, usual.size, usual.level, usual.group, costs)


@inlined
def pull_between(blocks: Blocks, pull: Pull, origin: int, address: int) -> float:
    """Return the pull of a unit of mass at one address on another."""
    own, other = origin // blocks.size, address // blocks.size
    chord2 = chord2_between(blocks.vectors, origin, address)
    band = felt_band(blocks.costs, 0, blocks.group[own], blocks.group[other], chord2)
    return pull.by_band[blocks.level[own], band]
