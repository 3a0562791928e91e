"""Whole cells in a plane, in metres: squares, hexagons, H3 cells and Voronoi cells."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geomob.compiled import Array, Floats, Ints
from geomob.digits import significant
from geomob.errors import TooLargeError, import_extra, log
from geomob.geo.projection import WGS84, reproject, to_degrees

MOST_CELLS = 2_000_000
HEXAGON_AREA = 3**0.5 / 2  # of a hexagon 1 wide, from side to side


def require_few_cells(count: float) -> None:
    """Refuse a size that is too small for the territory."""
    if count > MOST_CELLS:
        raise TooLargeError(
            f"That would make about {significant(count, 2):,.0f} cells, and the limit is "
            f"{MOST_CELLS:,}. Use a larger `size_km`."
        )


def _lattice(outline: shapely.Geometry, step: Floats, margin: float) -> Ints:
    """Return the column and row of each lattice box near the outline, by rows from the north.

    Blocks are halved only where they meet land, so a wide ocean between islands costs nothing.
    """
    shapely.prepare(outline)
    width = 2 ** int(np.log2(np.abs(outline.bounds).max() / step.min() + 2) + 1)
    quarters = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    blocks = quarters - 1
    while True:
        low, high = blocks * width * step - margin, (blocks + 1) * width * step + margin
        blocks = blocks[shapely.intersects(outline, shapely.box(*low.T, *high.T))]
        require_few_cells(len(blocks) / 4)
        if width == 1:
            return blocks[np.lexsort((blocks[:, 0], -blocks[:, 1]))]
        blocks, width = (2 * blocks[:, None] + quarters).reshape(-1, 2), width // 2


def squares(outline: shapely.Geometry, side: float) -> Array:
    """Cover an outline with squares."""
    corner = _lattice(outline, np.array([side, side]), side / 100).T
    return shapely.box(*(corner * side), *((corner + 1) * side))


def hexagons(outline: shapely.Geometry, width: float) -> Array:
    """Cover an outline with hexagons whose centres are ``width`` apart."""
    column, row = _lattice(outline, np.array([width, width * HEXAGON_AREA]), 0.6 * width).T
    # Whole-number corners, scaled last, are identical in the cells that share them.
    centres = np.column_stack([2 * column + row % 2, 3 * row])
    corners = centres[:, None] + [[0, 2], [-1, 1], [-1, -1], [0, -2], [1, -1], [1, 1]]
    return shapely.polygons(corners * [width / 2, width * HEXAGON_AREA / 3])


def h3_resolution(size_km: float) -> tuple[int, float]:
    """Return the H3 resolution whose cells are nearest in width, and their mean area in km²."""
    h3 = import_extra("h3", "h3")
    areas = np.array([h3.average_hexagon_area(resolution) for resolution in range(16)])
    resolution = int(np.abs(np.log(areas / (HEXAGON_AREA * size_km**2))).argmin())
    return resolution, areas[resolution]


def h3_cells(outline: shapely.Geometry, plane: CRS, size_km: float) -> tuple[pd.Index, Array]:
    """Cover an outline with H3 cells, and return their ids too."""
    h3 = import_extra("h3", "h3")
    resolution, area = h3_resolution(size_km)
    width_km = (area / HEXAGON_AREA) ** 0.5
    log.info(f"H3 resolution {resolution} has cells about {width_km:.3g} km wide.")
    # Each cell that meets the outline holds one of these probes, or borders on one that does.
    step = 600 * width_km
    probes = (_lattice(outline, np.array([step, step]), 0) + 0.5) * step
    lon, lat = to_degrees(probes[:, 0], probes[:, 1], plane)
    hit = {h3.latlng_to_cell(y, x, resolution) for x, y in zip(lon, lat, strict=True)}
    ids = sorted({near for cell in hit for near in h3.grid_disk(cell, 1)})
    rings = [np.array(h3.cell_to_boundary(cell))[:, ::-1] for cell in ids]
    owner = np.repeat(np.arange(len(ids)), [len(ring) for ring in rings])
    cells = shapely.polygons(shapely.linearrings(np.concatenate(rings), indices=owner))
    return pd.Index(ids), reproject(cells, WGS84, plane)


def voronoi_cells(outline: shapely.Geometry, points: Array) -> Array:
    """Return the part of the outline's box that is nearest to each of some distinct points."""
    frame = shapely.envelope(outline).buffer(100, join_style="mitre")
    if len(points) == 1:
        return np.array([frame])
    diagram = shapely.voronoi_polygons(shapely.multipoints(points), extend_to=frame, ordered=True)
    cells = shapely.get_parts(diagram)
    # A cell is convex, so its hull mends any corner that rounding has twisted.
    return shapely.intersection(shapely.convex_hull(cells), frame)
