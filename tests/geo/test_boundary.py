import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from geomob.geo.boundary import boundary_grid, is_inside


@given(st.integers(0, 10**6))
def test_the_grid_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)
    tangles = shapely.polygons(rng.random((3, 12, 2)))
    shapes = shapely.make_valid(tangles, method="structure", keep_collapsed=False)
    edge = shapely.line_interpolate_point(shapes[0].boundary, rng.random(200), normalized=True)
    near = shapely.get_coordinates(edge) + rng.normal(0, 1e-3, (200, 2))
    points = np.vstack([near, rng.uniform(-0.2, 1.2, (200, 2))])
    clear = (
        shapely.distance(shapely.union_all(shapely.boundary(shapes)), shapely.points(points)) > 1e-6
    )
    grid = boundary_grid(shapes)
    expected = shapely.contains_xy(shapely.union_all(shapes), *points[clear].T)
    assert [is_inside(grid, *point) for point in points[clear]] == list(expected)
