import numpy as np
import pytest
import shapely

from geomob.geo.index import NOWHERE, SpatialIndex, tiles_holding

SHAPES = np.array(
    [
        shapely.box(0, 0, 1, 1).difference(shapely.Point(0.5, 0.5).buffer(0.2)),
        shapely.box(1, 0, 2, 1),
        shapely.Point(1.9, 0.9).buffer(0.4),  # It overlaps its neighbour.
        shapely.MultiPolygon([shapely.box(0.45, 0.45, 0.5, 0.5), shapely.box(3, 0, 3.0001, 2)]),
    ]
)
RANK = np.array([2, 1, 0, 3])


@pytest.mark.parametrize("step", [0, 0.05])
def test_a_busy_index_answers_as_shapely_does(step):
    rng, index = np.random.default_rng(1), SpatialIndex(SHAPES, RANK)
    index.find(*rng.uniform(-1, 4, (2, 60_000)))
    lon, lat = rng.uniform(-0.5, 3.5, (2, 100_000))
    if step:  # Many of these lie exactly on an edge.
        lon, lat = (np.round(np.round(axis / step) * step, 2) for axis in (lon, lat))
    lon[:3], lat[:3] = [9, -170, 170], [9, -80, 80]
    expected = np.full(len(lon), NOWHERE)
    for row in np.argsort(-RANK):
        expected[shapely.dwithin(SHAPES[row], shapely.points(lon, lat), 1e-12)] = row

    lon[0] = np.nan
    assert index.find(lon, lat).tolist() == expected.tolist()
    assert index._raster is not None


def test_a_fine_grid_of_unequal_tiles_answers_as_arithmetic_does():
    rng = np.random.default_rng(1)
    edges = np.append(0, np.cumsum(rng.uniform(0.001, 0.02, 30)))
    column, row = np.indices((30, 30)).reshape(2, -1)
    tiles = shapely.box(edges[column], edges[row], edges[column + 1], edges[row + 1])
    lon, lat = rng.uniform(0, 1.1 * edges[-1], (2, 5000))
    across, up = np.searchsorted(edges, [lon, lat]) - 1
    expected = np.where(np.maximum(across, up) < 30, 30 * across + up, NOWHERE)
    np.testing.assert_array_equal(tiles_holding(tiles, lon, lat), expected)
