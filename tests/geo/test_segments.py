import numpy as np
import pytest
import shapely

from geomob.geo.segments import SegmentTree
from geomob.geo.sphere import KM_PER_DEGREE, arcs_km, unit_vectors


@pytest.mark.parametrize("count", [1, 5, 300])
@pytest.mark.parametrize("lon", [0, 180])
def test_the_nearest_arc_is_that_of_a_flat_map(count, lon):
    rng = np.random.default_rng(count)
    start, points = rng.uniform(-5, 5, (count, 2)), rng.uniform(-7, 7, (200, 2))
    end, extra_km = start + rng.normal(0, 0.5, (count, 2)), rng.choice([0, 0.3], count)
    vectors = [unit_vectors(*(own / KM_PER_DEGREE + (lon, 0)).T) for own in (start, end, points)]
    arc, along, chord2 = SegmentTree(*vectors[:2], extra_km).nearest(vectors[2])

    lines, points = shapely.linestrings(np.stack([start, end], axis=1)), shapely.points(points)
    expected = (shapely.distance(points[:, None], lines) + extra_km).min(axis=1)
    assert arcs_km(chord2) + extra_km[arc] == pytest.approx(expected, abs=1e-4)
    share = shapely.line_locate_point(lines[arc], points, normalized=True)
    assert along == pytest.approx(share, abs=1e-3)
