"""Figures of the split into returners and explorers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.errors import InputError, counted, require_choice, require_whole
from geomob.measures.digits import in_percent
from geomob.measures.laws.entries import Entries
from geomob.measures.options import METHODS
from geomob.measures.people.profiles import classed_by, ratio
from geomob.measures.population.analysis import MOST_SHARES_K, Analysis
from geomob.measures.resampling import effective_people
from geomob.measures.weighting import represented, returner_share
from geomob.report import crowds
from geomob.report.charts.log_plots import log_cloud
from geomob.report.charts.plotting import (
    EXPLORER,
    GREY,
    LABELS,
    RETURNER,
    TOO_FEW,
    TOO_FEW_TO_CLASS,
    by_kind,
    labelled,
    legend,
    say,
)
from geomob.report.charts.shares import classed_weights

_FEWEST_TO_CORRELATE = 10
_BAR_WIDTH, _LAST_BAR = 0.05, 25  # of s_k


def plane(
    analysis: Analysis,
    ax: Axes | None = None,
    *,
    x: str = "rg_km",
    y: str = "rgk_km",
    method: str | None = None,
    k: int | None = None,
) -> Axes:
    """Draw the classes over two columns of ``analysis.people``, by any ``method``.

    Each circle stands for five or more people who lie close together, and its area for how many.
    Against ``rg_km``, any k-radius splits the people itself, and the legend gives their shares.
    A cluster k-radius leaves out those who have only one cluster. The plane of ``rg_km``
    and ``rgk_km`` can be drawn at another ``k``, up to 10.

    Examples
    --------
    >>> ax = geomob.figures.plane(geomob.analyze(visits), x="l1_l2_km", y="sse_km2")
    """
    for name, column in (("x", x), ("y", y)):
        require_choice(name, column, analysis.people.select_dtypes("number").columns)
    if k not in (None, analysis.k) and (x, y) != ("rg_km", "rgk_km"):
        raise InputError(
            f"Only the plane of rg_km and rgk_km can be drawn at another `k`. Analyze with k={k}."
        )
    people = _people_at(analysis, k)
    ax = labelled(ax, LABELS.get(x, x), LABELS.get(y, y))
    method = analysis.method if method is None else method
    require_choice("method", method, METHODS)
    is_split = x == "rg_km" and "rgk" in y
    if is_split and y != "rgk_km":
        people = people[people[y] > 0]
        people = people.assign(s_k=ratio(people[y].to_numpy(), people[x].to_numpy()))
    try:
        if people is not analysis.people or method != analysis.method:
            people = classed_by(people, method)
    except InputError:
        return say(ax, TOO_FEW_TO_CLASS)
    ends = log_cloud(ax, people, x, y)
    if ends is None:
        return ax
    if x.endswith("_km") and y.endswith("_km"):
        ax.plot(ends, ends, color=GREY, linewidth=0.7)
    lines = {line.get_label(): line for line in ax.get_lines()}
    drawn = [
        (lines[own["label"]], some) for some, own in by_kind(people, x, y) if own["label"] in lines
    ]
    if is_split:
        weights, share = classed_weights(people), returner_share(people)
        first = analysis.returner_share if k in (None, analysis.k) else share
        share = float(crowds.stepped_shares(share, weights, first))
        for line, some in drawn if not np.isnan(share) else []:
            own = share if some["kind"].iloc[0] == "returner" else 1 - share
            line.set_label(f"{line.get_label()}, {in_percent(own, effective_people(weights))}")
        ax.plot(ends, np.divide(ends, 2), "--", color=GREY, linewidth=0.9, label="bisector")
    if y == "l1_l2_km":
        for line, some in drawn:
            a, b = (pd.Series(crowds.capped(some[column])) for column in (x, y))
            if min(a.nunique(), b.nunique()) >= _FEWEST_TO_CORRELATE:
                line.set_label(f"{line.get_label()}, r² = {a.corr(b) ** 2:.2f}")
    return legend(ax, "upper left")


def _people_at(analysis: Analysis, k: int | None) -> pd.DataFrame:
    """Return the people with their s_k and k-radius at any k. Their classes stay as they were."""
    if k is None or k == analysis.k:
        return analysis.people
    require_whole("k", k, 1, MOST_SHARES_K)
    s_k = analysis.s_by_k[k]
    return analysis.people.assign(s_k=s_k, rgk_km=s_k * analysis.people["rg_km"])


def ratio_distribution(analysis: Analysis, ax: Axes | None = None, *, k: int | None = None) -> Axes:
    """Draw the histogram of s_k, which has two peaks only if the classes are real.

    Where people are few, bars are merged until each has five. It can be drawn at another ``k``, up
    to 10.

    Examples
    --------
    >>> ax = geomob.figures.ratio_distribution(geomob.analyze(visits))
    """
    ax = labelled(ax, "$s_k$ (the outer bars hold all beyond)", f"People per {_BAR_WIDTH}")
    people = _people_at(analysis, k)
    if people is not analysis.people:
        try:
            people = classed_by(people, analysis.method)
        except InputError:
            return say(ax, TOO_FEW_TO_CLASS)
    people = people[people["kind"].notna() & (represented(people) > 0)]
    # The nudge keeps together all whose s_k is 1 but for rounding.
    steps = (people["s_k"].to_numpy() / _BAR_WIDTH + 1e-6).astype(np.int64).clip(max=_LAST_BAR)
    weights = crowds.capped(represented(people))
    bins = crowds.bins(Entries(np.arange(len(people)), steps, weights))
    if not len(bins.low):
        return say(ax, TOO_FEW)
    bar = (np.searchsorted(bins.low, steps, "right") - 1).clip(0)
    returns = (people["kind"] == "returner").to_numpy()
    is_told = crowds.can_split(np.bincount(bar, returns), np.bincount(bar))
    share = np.bincount(bar, weights * returns) / np.bincount(bar, weights)
    widths, below = bins.high - bins.low, np.zeros(len(share))
    for label, colour, part in (
        ("returners", RETURNER, share * is_told),
        ("explorers", EXPLORER, (1 - share) * is_told),
        ("both", GREY, 1.0 * ~is_told),
    ):
        heights, has = part * bins.amount / widths, part > 0
        if has.any():
            x, width = _BAR_WIDTH * bins.low[has], _BAR_WIDTH * (widths[has] - 0.06)
            ax.bar(x, heights[has], width, below[has], align="edge", label=label, color=colour)
        below += heights
    ax.set_xlim(-_BAR_WIDTH, _BAR_WIDTH * (_LAST_BAR + 2))
    ax.locator_params("y", integer=True)
    return legend(ax)


def transition_plane(analysis: Analysis, ax: Axes | None = None, *, k: int = 3) -> Axes:
    """Draw r_g(k - 1) against r_g, for those who are returners at k - 1 but explorers at ``k``.

    Examples
    --------
    >>> ax = geomob.figures.transition_plane(geomob.analyze(visits))
    """
    require_whole("k", k, 3, MOST_SHARES_K)
    ax = labelled(ax, LABELS["rg_km"], f"$r_g^{{({k - 1})}}$ (km)")
    try:
        before, after = (classed_by(_people_at(analysis, at), analysis.method) for at in (k - 1, k))
    except InputError:
        return say(ax, TOO_FEW_TO_CLASS)
    turners = before[(before["kind"] == "returner") & (after["kind"] == "explorer")]
    if (ends := log_cloud(ax, turners, "rg_km", "rgk_km")) is None:
        return ax
    ax.get_lines()[0].set_label(
        counted(round(crowds.capped(represented(turners)).sum()), "person", "people")
    )
    ax.plot(ends, np.divide(ends, 2), "--", color=GREY, linewidth=0.9, label="bisector")
    return legend(ax, "upper left")
