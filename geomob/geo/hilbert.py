"""Order points so that those near each other in the order are near each other on the ground."""

import numpy as np

from geomob.compiled import Floats, Ints, kernel

BITS = 21  # for each axis, which makes cells of about 20 m


def hilbert_keys(lon: Floats, lat: Floats) -> Ints:
    """Return how far each point lies along a Hilbert curve over the globe, in ``2 * BITS`` bits."""
    x, y = (((axis + 180) / 360.0001 * 2**BITS).astype(np.int64) for axis in (lon, lat))
    _along_curve(x, y)
    return x


@kernel
def _along_curve(xs: Ints, ys: Ints) -> None:
    """Replace each x by the distance."""
    for row in range(len(xs)):
        x, y, distance = xs[row], ys[row], 0
        for bit in range(BITS - 1, -1, -1):
            right, up = x >> bit & 1, y >> bit & 1
            distance = distance << 2 | (3 * right) ^ up
            # The lower quarters are turned, and the right one of those is mirrored too.
            mirror, swap = -(right & ~up & 1), (x ^ y) & (up - 1)
            x, y = x ^ swap ^ mirror, y ^ swap ^ mirror
        xs[row] = distance
