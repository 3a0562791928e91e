"""Figures of the split into returners and explorers, and of their shares."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.compiled import Floats
from geomob.digits import in_percent
from geomob.errors import InputError, counted, require_choice, require_whole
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
    by_kind,
    labelled,
    legend,
    say,
)

_TOO_FEW_TO_CLASS = "Too few people for this method"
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
        return say(ax, _TOO_FEW_TO_CLASS)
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
            return say(ax, _TOO_FEW_TO_CLASS)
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
        return say(ax, _TOO_FEW_TO_CLASS)
    turners = before[(before["kind"] == "returner") & (after["kind"] == "explorer")]
    if (ends := log_cloud(ax, turners, "rg_km", "rgk_km")) is None:
        return ax
    ax.get_lines()[0].set_label(
        counted(round(crowds.capped(represented(turners)).sum()), "person", "people")
    )
    ax.plot(ends, np.divide(ends, 2), "--", color=GREY, linewidth=0.9, label="bisector")
    return legend(ax, "upper left")


def classed_weights(people: pd.DataFrame) -> Floats:
    """Return the weights of the people who have a class."""
    return represented(people)[people["kind"].notna()].to_numpy(np.float64)


def shown_shares(analysis: Analysis) -> dict[str, pd.Series]:
    """Return each method's share of returners by k, in steps of five from the analysis's own."""
    weights, first = classed_weights(analysis.people), analysis.returner_share
    return {
        method: pd.Series(crowds.stepped_shares(own["returner_share"], weights, first), own.index)
        for method, own in analysis.shares.items()
    }


def shown_transitions(analysis: Analysis) -> pd.Series:
    """Return the share who turn explorers, at each k where they are a crowd."""
    if analysis.method not in analysis.shares:
        return pd.Series([], dtype=np.float64)
    weights, shares = classed_weights(analysis.people), analysis.shares[analysis.method]
    turned, whole = shares["transition_share"], weights.sum()
    return turned[
        (turned > 0) & crowds.can_split(turned * whole, whole, crowds.crowd_weight(weights))
    ]


def shares_by_k(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share of returners against k, by each method.

    The SVM cuts s_k near 0.44 whatever the people, so it is bound to follow the bisector.

    Examples
    --------
    >>> ax = geomob.figures.shares_by_k(geomob.analyze(visits))
    """
    ax = labelled(ax, "k", "Returners (%)")
    looks = ("o-", "s--", "^:")
    for (method, shares), look in zip(shown_shares(analysis).items(), looks, strict=False):
        if shares.notna().any():
            ax.plot(100 * shares, look, label=method, color=RETURNER, markersize=4)
    ax.axhline(50, color=GREY, linewidth=0.7)
    ax.set_ylim(0, 101)
    return legend(ax)


def transitions(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share who are returners at k - 1 but explorers at k.

    Examples
    --------
    >>> ax = geomob.figures.transitions(geomob.analyze(visits))
    """
    ax = labelled(ax, "k", "Turn explorers (% of all)")
    if analysis.method not in analysis.shares:
        return say(ax, _TOO_FEW_TO_CLASS)
    shares = shown_transitions(analysis).reindex(range(3, MOST_SHARES_K + 1), fill_value=0)
    if not shares.any():
        return say(ax, "At no k do five returners\nturn explorers")
    ax.bar(shares.index, 100 * shares, color=EXPLORER)
    ax.set_ylim(0, None)
    return ax


def share_by_population(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share of returners against the population of the home zone.

    Whiskers are standard errors, and the grey line is the share among everybody.

    Examples
    --------
    >>> ax = geomob.figures.share_by_population(geomob.analyze(visits, zones))
    """
    ax = labelled(ax, "Population of the home zone, from", "Returners (%)")
    if (table := analysis.confounders.by_population).empty:
        return say(ax, "Needs zones with a population")
    weights = classed_weights(analysis.people)
    crowd, everybody = crowds.crowd_weight(weights), analysis.returner_share
    table = table[
        crowds.can_split(table["returner_share"] * table["people"], table["people"], crowd)
    ]
    if table.empty:
        return say(ax, TOO_FEW)
    # Errors go by the people who were seen, and not by those whom they stand for.
    table = table.assign(people=table["people"] / represented(analysis.people).mean())
    share, places = table["returner_share"], range(len(table))
    errors = np.sqrt(share * (1 - share) / table["people"])
    ax.errorbar(places, 100 * share, 100 * errors, fmt="o-", color=RETURNER)
    if crowds.can_split(everybody * weights.sum(), weights.sum(), crowd):
        ax.axhline(100 * everybody, color=GREY, linewidth=0.7)
    every = 1 + len(table) // 6
    ax.set_xticks(places[::every], [f"{least:,}" for least in table.index[::every]])
    ax.set_ylim(0, 101)
    return ax
