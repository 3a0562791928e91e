"""Schools and workplaces of real sizes, at which those who were drawn to an area gather."""

import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Floats, Ints
from geomob.geo.hilbert import hilbert_keys
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.models.daily.addresses import Addresses

PUPILS_IN_A_SCHOOL = 400
_FURTHEST_KM = 80
# How fast schools shrink with their remoteness, and workplaces with their rank in a block.
_RURAL_POWER, _RANK_POWER = 0.6, 1.6


class Schools:
    """The schools that were given, or else one for every few hundred pupils."""

    def __init__(self, addresses: Addresses, pupils: Floats) -> None:
        """``pupils`` are by zone."""
        self._addresses = addresses
        self._schools = (
            addresses.given_schools if len(addresses.given_schools) else self._founded(pupils)
        )
        self._tree = KDTree(self._positions(self._schools))
        self._is_school = np.zeros(len(addresses.zone), np.bool_)
        self._is_school[self._schools] = True

    def _islands(self, addresses: Ints) -> Ints:
        """Travel times say what crossings take, and without them no pupil is sent over the sea."""
        return self._addresses.group_of(addresses) * (not self._addresses.blocks.costs.are_timed)

    def _positions(self, addresses: Ints) -> Floats:
        return np.column_stack(
            [self._addresses.blocks.vectors[addresses], 3.0 * self._islands(addresses)]
        )

    def _founded(self, pupils: Floats) -> Ints:
        """Walk each island's addresses in order, and open a school amid each run of pupils."""
        addresses, size = self._addresses, self._addresses.blocks.size
        mass = addresses.mass_of(pupils)
        of_block = mass[len(mass) // 2 :] * pupils.sum()
        first = np.flatnonzero(of_block) * size
        first = first[
            np.lexsort(
                (hilbert_keys(addresses.lon[first], addresses.lat[first]), self._islands(first))
            )
        ]
        shares = of_block[first // size] / PUPILS_IN_A_SCHOOL
        shares *= np.exp(_RURAL_POWER * addresses.remoteness(first).clip(0))
        island = np.unique(self._islands(first), return_inverse=True)[1]
        needed = np.bincount(island, shares)
        sums = np.append(0, np.cumsum(shares * (needed.round().clip(1) / needed)[island]))
        along = np.interp(np.arange(round(sums[-1])) + 0.5, sums, np.arange(len(sums)) * size)
        doors = along.round(6).astype(np.int64)  # Rounded, as machines differ in the last digits.
        # Only even doors, so that each has a free neighbour.
        schools = first[doors // size] + doors % size // 2 * 2
        return np.union1d(schools, self._outposts(first, schools))

    def _outposts(self, doors: Ints, schools: Ints) -> Ints:
        """Open a school in each cell of a coarse grid whose people are far from any other."""
        chord, _ = KDTree(self._positions(schools)).query(self._positions(doors))
        far = doors[chord * EARTH_RADIUS_KM > _FURTHEST_KM / 2]
        cells = self._positions(far) * EARTH_RADIUS_KM // (_FURTHEST_KM / 2)
        return far[np.unique(cells, axis=0, return_index=True)[1]]

    def away_from(self, homes: Ints) -> Ints:
        """Move whoever would live in a school next door."""
        return homes ^ self._is_school[homes]

    def nearest(self, homes: Ints, drawn: Ints) -> Ints:
        """Return the school nearest to each address that was drawn, unless no route leads there.

        A pupil who was drawn over the sea, or too far for a day, takes the one nearest to home.
        """
        addresses, costs = self._addresses, self._addresses.blocks.costs
        at_home, wished = self._positions(homes), self._positions(drawn)
        is_far = np.linalg.norm(wished - at_home, axis=1) > _FURTHEST_KM / EARTH_RADIUS_KM
        wished[is_far] = at_home[is_far]
        found = self._schools[self._tree.query(wished)[1]]
        if not costs.are_timed:
            return found
        stretch2 = costs.stretch2[0, addresses.group_of(homes), addresses.group_of(found)]
        return np.where(np.isfinite(stretch2), found, drawn)


def employers(addresses: Addresses, homes: Ints, drawn: Ints, shares: Floats) -> Ints:
    """Give each worker an address in the block that was drawn, in which a few employ most."""
    size = addresses.blocks.size
    sums = np.cumsum(np.arange(1.0, size + 1) ** -_RANK_POWER)
    block, rank = drawn // size, np.searchsorted(sums, shares * sums[-1])
    # The largest stands in the middle of its block, and the smaller ones ever further out.
    found = block * size + (size // 2 + (rank + 1) // 2 * (1 - 2 * (rank % 2))) % size
    return found ^ (found == homes)
