"""How remote each block is: whether the people around it are close by, or mostly far away. And
how urban it is: how many people live within a short ride.

One law of distance for everybody would give a town centre trips that are too short, and the country
trips that are too long. It would also make trips depend on how finely the population is mapped.
"""

import numpy as np

from geomob.compiled import Floats, Ints, kernel
from geomob.engine.site_tree import BAND_BITS, BAND_MASK, SiteTree, band_edges_km

# The logarithm of the typical distance to the people around, in units of 2 km.
LEVELS = np.linspace(-2.5, 2.5, 41)

_USUAL_KM, _NEAR_KM, _FAR_KM = 2, 0.3, 30
_TOWN_KM = 3
# The people around a home in the open country, in a small town, and in the middle of a city.
_FEWEST, _USUAL, _MOST = 1000, 20_000, 250_000


def remoteness_levels(tree: SiteTree, mass: Floats, width_km: Floats) -> Ints:
    """Return each block's row of ``LEVELS``, given how far apart its own addresses are."""
    sums = _weight_and_log(width_km) * mass[len(width_km) :]
    _add_other_blocks(tree, mass, _weight_and_log(band_edges_km()), sums)
    mean_log = sums[1] / sums[0].clip(1e-300)
    return np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, mean_log).astype(np.int64)


def urbanity(tree: SiteTree, people: Floats, width_km: Floats) -> Floats:
    """Return the logarithm of the people around each block, over those in a small town."""
    around = (np.exp(-width_km / _TOWN_KM) * people[len(width_km) :])[None]
    _add_other_blocks(tree, people, np.exp(-band_edges_km() / _TOWN_KM)[None], around)
    return np.log(around[0].clip(_FEWEST, _MOST) / _USUAL)


def _weight_and_log(km: Floats) -> Floats:
    """Count each doubling of distance about equally, between a short walk and a long drive."""
    weight = (km + _NEAR_KM) ** -2 * np.exp(-km / _FAR_KM)
    return np.array([weight, weight * np.log(km.clip(0.05) / _USUAL_KM)])


@kernel
def _add_other_blocks(tree: SiteTree, mass: Floats, by_band: Floats, sums: Floats) -> None:
    for block in tree.site_of_row:
        for entry in tree.entries[tree.row_start[block] : tree.row_start[block + 1]]:
            for row in range(len(sums)):
                sums[row, block] += mass[entry >> BAND_BITS] * by_band[row, entry & BAND_MASK]
