"""Figures of how people spread over time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.errors import require_choice
from geomob.measures.people.spread import MEASURES, QUANTILES
from geomob.measures.population.analysis import Analysis
from geomob.measures.weighting import represented
from geomob.report import crowds
from geomob.report.charts.plotting import LABELS, RETURNER, Style, by_kind, labelled, legend


def _classes(analysis: Analysis, column: str) -> Iterator[tuple[pd.DataFrame, pd.Series, Style]]:
    """Yield each class's values, with a column for each slot, and its people's weights."""
    for some, style in by_kind(analysis.people.reset_index(drop=True)):
        yield analysis.spread_by_person[column].iloc[some.index], represented(some), style


def spread(analysis: Analysis, ax: Axes | None = None, *, column: str = "area_km2") -> Axes:
    """Draw each class's mean ``locations``, ``area_km2`` or ``rg_km`` as time passes.

    Examples
    --------
    >>> ax = geomob.figures.spread(geomob.analyze(visits), column="locations")
    """
    require_choice("column", column, MEASURES)
    ax = labelled(ax, "Tenths of a person's history", LABELS[column])
    for slots, weights, style in _classes(analysis, column):
        means = [crowds.mean_and_deviation(own, weights)[0] for _, own in slots.items()]
        ax.plot(slots.columns, means, "o-", markersize=4, **style)
    ax.set_ylim(0, None)
    return legend(ax)


def spread_distribution(
    analysis: Analysis, ax: Axes | None = None, *, column: str = "area_km2"
) -> Axes:
    """Draw each class's distribution of ``locations``, ``area_km2`` or ``rg_km`` as time passes.

    Boxes span the middle half of the people, with a white mark at the median, and whiskers the
    middle 90%. The curves are the means. A class needs some 25 people for boxes, and 120 for
    whiskers.

    Examples
    --------
    >>> ax = geomob.figures.spread_distribution(geomob.analyze(visits), column="rg_km")
    """
    ax = spread(analysis, ax, column=column)
    if not ax.lines:
        return ax
    for slots, weights, style in _classes(analysis, column):
        found = [crowds.quantiles(own, weights, QUANTILES) for _, own in slots.items()]
        lowest, low, median, high, highest = np.transpose(found)
        x = slots.columns + (-0.18 if style["color"] == RETURNER else 0.18)
        ax.vlines(x, lowest, highest, color=style["color"], linewidth=0.7, alpha=0.6)
        ax.vlines(x, low, high, color=style["color"], linewidth=5, alpha=0.6)
        ax.plot(x, median, "_", color="white", markersize=5)
    ax.autoscale(axis="y")
    ax.set_ylim(0, 1.2 * ax.get_ylim()[1])
    return legend(ax, "upper left")
