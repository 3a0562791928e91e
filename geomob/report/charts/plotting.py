"""What all figures share: colours, labels, legends and axes."""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle
from typing import Literal, TypedDict

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullLocator

from geomob.measures.people.classes import KIND_COLOURS
from geomob.measures.people.structure import CLUSTER_RADII_KM, cluster_column
from geomob.measures.weighting import represented
from geomob.privacy import FEWEST_PEOPLE

RETURNER, EXPLORER, GREY = KIND_COLOURS["returner"], KIND_COLOURS["explorer"], "#666666"
GOLD, PURPLE = "#b98a35", "#46245e"
TOO_FEW = "Too few people to show"
_RIVAL_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

LABELS = {
    "visits": "Visits",
    "locations": "Locations",
    "rg_km": "$r_g$ (km)",
    "rgk_km": "$r_g^{(k)}$ (km)",
    "rgk_cm_km": "$r_{g,cm}^{(k)}$ (km)",
    "l1_l2_km": "dist($L_1$, $L_2$) (km)",
    "sse_km2": "SSE (km²)",
    "sse_star": "SSE*",
    "mu_k_km": r"$\mu_k$ (km)",
    "mu_rest_km": r"$\mu_{n-k}$ (km)",
    "area_km2": "Area covered (km²)",
    "homes": "Homes, $n_{L1}$",
} | {cluster_column(eps): f"Cluster $r_g^{{(k)}}$, eps {eps} km" for eps in CLUSTER_RADII_KM}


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


def legend(ax: Axes, corner: Literal["best", "upper left"] = "best", empty: str = TOO_FEW) -> Axes:
    """Add a quiet legend, or if nothing was drawn, say why the axes are ``empty``."""
    if not ax.get_legend_handles_labels()[0]:
        return say(ax, empty)
    ax.legend(loc=corner, edgecolor="none", framealpha=0.7, fontsize="small")
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            plain_log_ticks(axis)
    return ax


def plain_log_ticks(axis: Axis) -> None:
    """Mark a logarithmic axis with few ticks and no formulas, which are slow to draw."""
    low, high = axis.get_view_interval()
    steps = (1,) if high >= 100 * low else (1, 2, 5) if high >= 4 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=tuple(steps), numticks=6 if len(steps) == 1 else 20))
    axis.set_minor_locator(NullLocator())
    is_wide = low < 1e-3 or high > 1e5

    def written(value: float, _: float) -> str:
        if not is_wide:
            return f"{value:,g}"
        digit, power = f"{value:.0e}".split("e")
        return f"{digit}×".removeprefix("1×") + "10" + str(int(power)).translate(_RAISED)

    axis.set_major_formatter(written)


def by_kind(people: pd.DataFrame, *columns: str) -> Iterator[tuple[pd.DataFrame, Style]]:
    """Yield some columns of each class that has five people with any weight, and its style."""
    people = people.filter(dict.fromkeys(["kind", "represents", *columns]))
    for kind, colour in KIND_COLOURS.items():
        some = people[(people["kind"] == kind) & (represented(people) > 0)]
        if len(some) >= FEWEST_PEOPLE:
            yield some, {"label": f"{kind}s", "color": colour}


def rival_styles(names: Iterable[str]) -> Iterator[Style]:
    """Yield the style of the observed people, who come first, and of each simulation."""
    for name, colour in zip(names, chain(["black"], cycle(_RIVAL_COLOURS)), strict=False):
        # A dollar sign would start a formula, and a leading underscore would hide the label.
        yield {"label": " " + name.replace("$", r"\$"), "color": colour}
