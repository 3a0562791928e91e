"""A map of where returners and explorers live, which shows no small group of people."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from geomob.compiled import Floats
from geomob.geo.projection import WGS84, local_projection, reproject
from geomob.geo.sphere import degrees_of, unit_vectors
from geomob.measures.population.analysis import Analysis
from geomob.measures.weighting import represented
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import crowds
from geomob.report.charts.basemap import draw_land, draw_scale_bar
from geomob.report.charts.plotting import EXPLORER, RETURNER, labelled, say
from geomob.territory.territory import Territory

_UNTOLD = "white"


def home_map(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw homes in square cells, sized by residents and coloured by the share of returners.

    Cells with under five residents are left out, and so are places with under five visitors. A cell
    with one to four of either class is white. The coast is Natural Earth's, and the scale bar is
    true near the middle of the homes.

    Examples
    --------
    >>> ax = geomob.figures.home_map(geomob.analyze(visits, zones))
    """
    ax = labelled(ax, "", "")
    ax.set_axis_off()
    territory = Territory(analysis.zones)
    busy = analysis.zones["visitors"].to_numpy() >= crowds.crowd_weight(
        represented(analysis.people)
    )
    people = analysis.people.dropna(subset=["kind", "home_zone"])
    people = people[represented(people) > 0]
    if len(people) < FEWEST_PEOPLE:
        return say(ax, f"No map: it would show fewer than {FEWEST_PEOPLE} people.")
    lon, lat = territory.anchors
    homes = territory.rows_of(people["home_zone"].array)
    centre = _middle(lon[homes], lat[homes])
    plane = local_projection("laea", *centre)
    xy = shapely.get_coordinates(reproject(shapely.points(lon, lat), WGS84, plane)) / 1000
    side, cells = _cells(xy[homes], people)
    if cells.empty:
        return say(ax, f"No map: no {FEWEST_PEOPLE} people live near each other.")

    shown = cells[["x", "y"]].to_numpy()
    if territory.is_points:
        ax.scatter(xy[busy, 0], xy[busy, 1], s=3, color="#9a9a9a", linewidths=0)
        shown = np.vstack(
            [shown, *([np.quantile(xy[busy], [0.02, 0.98], axis=0)] if busy.any() else [])]
        )
    else:
        rings = shapely.get_rings(shapely.get_parts(reproject(territory.shapes, WGS84, plane)))
        rings = shapely.simplify(rings, 10 * side)
        ax.add_collection(
            LineCollection(
                [shapely.get_coordinates(r) / 1000 for r in rings], colors="#bbbbbb", linewidths=0.4
            )
        )
        shown = np.vstack([shown, np.quantile(xy, [0, 1], axis=0)])
    shades = LinearSegmentedColormap.from_list("", [EXPLORER, "#c9b99c", RETURNER])
    sizes = 12 + 400 * cells["people"] / cells["people"].max()
    dots = ax.scatter(
        cells["x"],
        cells["y"],
        sizes,
        100 * cells["returner_share"],
        cmap=shades.with_extremes(bad=_UNTOLD),
        plotnonfinite=True,
        vmin=0,
        vmax=100,
        edgecolors="#333333",
        linewidths=0.4,
        zorder=3,
    )
    ax.figure.colorbar(dots, ax=ax, shrink=0.6, label="Returners among residents (%)")
    margin = side + 0.05 * np.ptp(shown, axis=0).max()
    (west, south), (east, north) = shown.min(axis=0) - margin, shown.max(axis=0) + margin
    ax.set(xlim=(west, east), ylim=(south, north), aspect="equal", xticks=[], yticks=[])
    ax.set_axis_on()
    ax.spines[:].set(visible=True, color="#bbbbbb")
    draw_land(ax, plane, *centre)
    draw_scale_bar(ax)
    ax.set_title(
        f"Cells of {side:,g} km. The largest circle is {cells['people'].max():,.0f} people.",
        fontsize="small",
    )
    return ax


def _middle(lon: Floats, lat: Floats) -> tuple[float, float]:
    """Return the median home to a whole degree, so that the grid does not hang on anybody."""
    middle = np.median(unit_vectors(lon, lat), axis=0, keepdims=True)
    east, north = np.round(degrees_of(middle)).ravel()
    return float(east), float(north)


def _cells(xy: Floats, people: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """Return the finest round cells that can show most homes, largest first."""
    sides = np.outer(10.0 ** np.arange(4), [0.5, 1, 2]).ravel()
    for side in sides[sides >= min(crowds.extent(xy).max() / 60, sides[-1])]:
        corners, cell = crowds.cells(xy, side)
        if np.mean(cell >= 0) >= 0.7:
            break
    weights, returns = crowds.capped(represented(people)), (people["kind"] == "returner").to_numpy()
    seen, seen_returning, residents, returners = (
        np.bincount(cell + 1, own)[1:] for own in (None, returns, weights, weights * returns)
    )
    share = np.where(crowds.can_split(seen_returning, seen), returners / residents, np.nan)
    cells = pd.DataFrame(corners + side / 2, columns=["x", "y"])
    cells = cells.assign(people=residents, returner_share=share)
    return side, cells.sort_values("people", ascending=False, kind="stable")
