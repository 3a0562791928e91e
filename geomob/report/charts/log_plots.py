"""Distributions on logarithmic axes, of one measure or of two, in bins that each hold a crowd."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from geomob.compiled import Floats, Ints
from geomob.measures.laws.entries import STEPS_A_DECADE, Entries, on_log_steps
from geomob.measures.weighting import represented
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import crowds
from geomob.report.charts.plotting import TOO_FEW, Style, by_kind, legend, say

_FEWEST_FOR_A_DENSITY, _FEWEST_BINS_FOR_A_DENSITY = 200, 10
_CELLS_ACROSS, _LARGEST_CIRCLE = 24, 130


def one_each(values: ArrayLike, weights: ArrayLike | None = None) -> Entries:
    """Enter values that each belong to different people, for ``log_distributions``."""
    own = np.asarray(values, np.float64)
    amount = None if weights is None else np.asarray(weights, np.float64)
    return on_log_steps(np.arange(len(own)), own, amount)


def log_distributions(ax: Axes, samples: Sequence[tuple[Entries, Style]], are_whole: bool) -> Axes:
    """Draw samples that were entered ``on_log_steps``, and label the y axis.

    If any is too small for a density, all are drawn as the share at or above each value.
    """

    def value_at(steps: Ints) -> Floats:
        edges = 10.0 ** (steps / STEPS_A_DECADE)
        return np.ceil(edges - 1e-9) if are_whole else edges

    binned = [(crowds.bins(entries), entries, style) for entries, style in samples]
    binned = [own for own in binned if len(own[0].low)]
    is_small = any(
        len(entries.key) < _FEWEST_FOR_A_DENSITY or len(bins.low) < _FEWEST_BINS_FOR_A_DENSITY
        for bins, entries, _ in binned
    )
    for bins, entries, style in binned:
        if is_small:
            x, y = value_at(bins.low), bins.amount[::-1].cumsum()[::-1] / bins.amount.sum()
            shown = np.append(not bins.is_open[0], np.ones(len(x) - 1, np.bool_))
        else:
            wanted = np.clip(len(entries.key) ** 0.4, 4, 28)
            width = int(np.ceil((bins.high[-1] - bins.low[0]) / wanted))
            wide = crowds.bins(entries._replace(key=entries.key // width))
            # The outer bins would droop if they reached beyond the people.
            low = value_at(np.maximum(width * wide.low, bins.low[0]))
            high = value_at(np.minimum(width * wide.high, bins.high[-1]))
            x, y = np.sqrt(low * high), wide.amount / (high - low) / wide.amount.sum()
            shown = ~wide.is_open
        if shown.any():
            ax.loglog(x[shown], y[shown], marker="o", markersize=3.5, **style)
    ax.set_ylabel("Share at or above" if is_small else "Probability density")
    return legend(ax)


def log_cloud(ax: Axes, people: pd.DataFrame, x: str, y: str) -> tuple[float, float] | None:
    """Draw each class in two positive columns, as a circle for each crowd. Return x's range.

    Each class that is drawn also gets an empty line for the legend.
    """
    clouds = []
    for everybody, style in by_kind(people, x, y):
        some = everybody[(everybody[x] > 0) & (everybody[y] > 0)]
        if len(some) < FEWEST_PEOPLE:
            continue
        points = np.log10(some[[x, y]].to_numpy(np.float64))
        if len(circles := _circles(points, crowds.capped(represented(some)))):
            clouds.append((circles, style))
    if not clouds:
        say(ax, TOO_FEW)
        return None
    every = np.vstack([circles for circles, _ in clouds])
    least, most = every.min(axis=0), every.max(axis=0)
    margin = np.maximum(0.06 * (most - least), 0.1)
    (left, bottom), (right, top) = 10 ** (least - margin)[:2], 10 ** (most + margin)[:2]
    top *= (top / bottom) ** 0.25  # room for the legend
    ax.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, top))
    for circles, style in clouds:
        sizes = np.maximum(_LARGEST_CIRCLE * circles[:, 2] / most[2], 2)
        across, up = 10 ** circles[:, :2].T
        ax.scatter(across, up, sizes, color=style["color"], alpha=0.55, linewidths=0)
        ax.plot([], [], "o", **style)
    counts = dict.fromkeys(f"{count:,.0f}" for count in (least[2], most[2]))
    ax.set_title(f"Each circle is {' to '.join(counts)} people", fontsize="small", y=1, pad=3)
    return left, right


def _circles(points: Floats, weights: Floats) -> Floats:
    """Return the x, y and weight of the crowd in each cell of a grid, in decades.

    Those who are left over get cells twice as wide, and so on, so that thin parts show too.
    """
    finest = 2 ** np.log2(np.maximum(crowds.extent(points), 0.25) / _CELLS_ACROSS).round()
    found = []
    for doublings in range(5):
        sides = np.minimum(finest * 2**doublings, 1)
        cell = crowds.cells(points, sides)[1]
        x, y, people = (np.bincount(cell + 1, weights * own)[1:] for own in (*points.T, 1))
        # Exact means would give a person away, by how they move when that person changes class.
        middles = (
            (np.floor(4 * np.column_stack([x, y]) / people[:, None] / sides) + 0.5) * sides / 4
        )
        found.append(np.column_stack([middles, people]))
        points, weights = points[cell < 0], weights[cell < 0]
    return np.vstack(found)
