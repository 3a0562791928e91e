"""The few kinds of plot that the figures are made of. None draws a single person."""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from geomob.measures.people.classes import KIND_COLOURS
from geomob.measures.weighting import represented

RETURNER, EXPLORER, GREY = KIND_COLOURS["returner"], KIND_COLOURS["explorer"], "#666666"
_RIVAL_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


class Style(TypedDict):
    """How a class is drawn."""

    label: str
    color: str


def labelled(ax: Axes | None, x: str, y: str) -> Axes:
    """Return the axes given, or new ones, with labels."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(5.2, 3.9), layout="constrained")[1]
    ax.set(xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def say(ax: Axes, text: str) -> Axes:
    """Explain why there is nothing to draw."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=GREY)
    ax.set(xticks=[], yticks=[])
    return ax


def legend(ax: Axes, corner: Literal["best", "upper left"] = "best") -> Axes:
    """Add a quiet legend, if anything was drawn."""
    if not ax.get_legend_handles_labels()[0]:
        return say(ax, "Too few people")
    ax.legend(loc=corner, frameon=False, fontsize="small")
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            # Within a decade or two, the default labels run into each other.
            axis.set_minor_formatter(NullFormatter())
            low, high = axis.get_view_interval()
            if high < 100 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter("{x:g}")
    return ax


def by_kind(people: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Style]]:
    """Yield each class that has people, with its label and colour."""
    for kind, colour in KIND_COLOURS.items():
        some = people[people["kind"] == kind]
        if len(some):
            yield some, {"label": f"{kind}s", "color": colour}


def rival_styles(names: Iterable[str]) -> Iterator[Style]:
    """Yield the style of the observed people, who come first, and of each simulation."""
    for name, colour in zip(names, chain(["black"], cycle(_RIVAL_COLOURS)), strict=False):
        # A dollar sign would start a formula, and a leading underscore would hide the label.
        yield {"label": " " + name.replace("$", r"\$"), "color": colour}


def log_density(
    ax: Axes,
    sample: ArrayLike,
    label: str,
    color: str,
    marker: str = "o",
    weights: ArrayLike | None = None,
) -> None:
    """Draw the probability density of positive values, in logarithmic bins on logarithmic axes."""
    values = np.asarray(sample, np.float64)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, np.float64)
    values, weights = values[values > 0], weights[values > 0]
    if not weights.any():
        return
    low, high = np.quantile(values, 0.002) / 1.01, values.max() * 1.01
    edges = np.geomspace(low, high, int(np.clip(len(values) ** 0.4, 4, 28)))
    if (values % 1 == 0).all():
        edges = np.unique(np.append(np.floor(edges[:-1]).clip(1), values.max() + 1))
    density = np.histogram(values, edges, weights=weights)[0] / np.diff(edges) / weights.sum()
    centres = np.sqrt(edges[1:] * edges[:-1])
    shown = density > 0
    ax.loglog(
        centres[shown], density[shown], label=label, color=color, marker=marker, markersize=3.5
    )


def log_cloud(ax: Axes, people: pd.DataFrame, x: str, y: str) -> tuple[float, float] | None:
    """Draw each class's density in two positive columns, and return the range of x."""
    people = people[(people[x] > 0) & (people[y] > 0) & people["kind"].notna()]
    if people.empty:
        say(ax, "Too few people")
        return None
    bins = int(np.clip(len(people) ** 0.5, 16, 60))
    edges = [
        np.geomspace(people[c].quantile(0.002) / 1.3, people[c].max() * 1.3, bins) for c in (x, y)
    ]
    for some, style in by_kind(people):
        counts = np.histogram2d(some[x], some[y], edges, weights=represented(some))[0].T
        counts = np.ma.masked_equal(counts / represented(people).mean(), 0)
        shades = LinearSegmentedColormap.from_list(
            "", [to_rgba(style["color"], a) for a in (0.3, 1)]
        )
        ax.pcolormesh(*edges, counts, cmap=shades, norm=LogNorm(1, max(counts.max(), 2)))
        ax.plot([], [], "s", **style)
    ax.set(xscale="log", yscale="log", xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    return edges[0][0], edges[0][-1]
