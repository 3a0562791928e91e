import numpy as np

from geomob.geo.hilbert import BITS, hilbert_keys

CELL_DEGREES = 360.0001 / 2**BITS


def along_curve(x, y):
    """The textbook's walk down the quarters."""
    distance, side = 0, 2**BITS
    for half in (2**bit for bit in reversed(range(BITS))):
        right, up = int(x & half > 0), int(y & half > 0)
        distance += half * half * ((3 * right) ^ up)
        if not up:
            x, y = (side - 1 - y, side - 1 - x) if right else (y, x)
    return distance


def keys_of(x, y):
    return hilbert_keys((x + 0.5) * CELL_DEGREES - 180, (y + 0.5) * CELL_DEGREES - 180)


def test_keys_are_those_of_the_plain_curve():
    x, y = np.random.default_rng(0).integers(0, 2**BITS, (2, 500))
    assert keys_of(x, y).tolist() == list(map(along_curve, x.tolist(), y.tolist()))


def test_the_curve_fills_a_square_in_steps_of_one_cell():
    x, y = np.indices((32, 32)).reshape(2, -1) + np.array([[32 * 35_000], [32 * 41_000]])
    keys = keys_of(x, y)
    order = np.argsort(keys)
    assert set(np.diff(keys[order])) == {1}
    assert set(np.abs(np.diff(x[order])) + np.abs(np.diff(y[order]))) == {1}


def test_the_ends_of_the_globe_fit_the_bits():
    keys = hilbert_keys(np.array([-180.0, 180, -180, 180]), np.array([-90.0, -90, 90, 90]))
    assert len(set(keys)) == 4 and keys.min() >= 0 and keys.max() < 4**BITS
