"""The papers' figures. Each takes a result and optional axes, and returns the axes.

Examples
--------
>>> analysis = geomob.analyze(visits, zones)
>>> geomob.figures.ratio_distribution(analysis).get_ylabel()
'People'
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.errors import InputError, require_choice
from geomob.measures.people.classes import KIND_COLOURS, METHODS
from geomob.measures.people.profiles import classed_by, ratio
from geomob.measures.people.structure import CLUSTER_RADII_KM, cluster_column
from geomob.measures.population.analysis import Analysis
from geomob.measures.weighting import median_of, represented
from geomob.report.comparison_report import compared
from geomob.report.home_map import home_map
from geomob.report.plotting import (
    EXPLORER,
    GREY,
    RETURNER,
    by_kind,
    labelled,
    legend,
    log_cloud,
    log_density,
    say,
)

__all__ = [
    "centre_shift", "compared", "distribution", "home_map", "invasion", "location_distribution",
    "plane", "ratio_distribution", "share_by_population", "shares_by_k", "spread", "transitions",
    "weight_by_rank",
]  # fmt: skip

_LABELS = {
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


def plane(
    analysis: Analysis,
    ax: Axes | None = None,
    *,
    x: str = "rg_km",
    y: str = "rgk_km",
    method: str | None = None,
) -> Axes:
    """Draw the classes' density over two columns of ``analysis.people``, by any ``method``.

    Against ``rg_km``, any k-radius splits the people itself, and the legend gives their shares.
    A cluster k-radius leaves out those who have only one cluster.

    Examples
    --------
    >>> ax = geomob.figures.plane(geomob.analyze(visits), x="l1_l2_km", y="sse_km2")
    """
    for name, column in (("x", x), ("y", y)):
        require_choice(name, column, analysis.people.select_dtypes("number").columns)
    ax = labelled(ax, _LABELS.get(x, x), _LABELS.get(y, y))
    method = analysis.method if method is None else method
    require_choice("method", method, METHODS)
    people, is_split = analysis.people, x == "rg_km" and "rgk" in y
    if is_split and y != "rgk_km":
        people = people[people[y] > 0]
        people = people.assign(s_k=ratio(people[y].to_numpy(), people[x].to_numpy()))
    try:
        people = classed_by(people, method)
    except InputError:
        return say(ax, "Too few people for this method")
    ends = log_cloud(ax, people, x, y)
    if ends is None:
        return ax
    if x.endswith("_km") and y.endswith("_km"):
        ax.plot(ends, ends, color=GREY, linewidth=0.7)
    if is_split:
        movers = represented(people)[people["kind"].notna()].sum()
        for line, (some, _) in zip(ax.get_lines(), by_kind(people), strict=False):
            share = represented(some).sum() / movers
            line.set_label(f"{line.get_label()}, {share:.1%} of {movers:,.0f}")
        ax.plot(ends, np.divide(ends, 2), "--", color=GREY, linewidth=0.9, label="bisector")
    if y == "l1_l2_km":
        for line, (some, _) in zip(ax.get_lines(), by_kind(people), strict=False):
            if some[x].nunique() > 2 and some[y].nunique() > 2:
                line.set_label(f"{line.get_label()}, r² = {some[x].corr(some[y]) ** 2:.2f}")
    # Hardly anybody lies far above the diagonal, and matplotlib does not avoid a mesh by itself.
    return legend(ax, "upper left" if is_split else "best")


def ratio_distribution(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the histogram of s_k, which has two peaks only if the classes are real.

    Examples
    --------
    >>> ax = geomob.figures.ratio_distribution(geomob.analyze(visits))
    """
    ax = labelled(ax, "$s_k = r_g^{(k)} / r_g$ (the last bar holds all above)", "People")
    edges, below = np.linspace(0, 1.3, 27), np.zeros(26)
    for some, style in by_kind(analysis.people):
        counts = np.histogram(some["s_k"].clip(upper=1.29), edges, weights=represented(some))[0]
        ax.bar(edges[:-1], counts, 0.047, below, align="edge", **style)
        below = below + counts
    return legend(ax)


def distribution(analysis: Analysis, ax: Axes | None = None, *, column: str = "rg_km") -> Axes:
    """Draw the distribution of a column of ``analysis.people`` in each class.

    Examples
    --------
    >>> ax = geomob.figures.distribution(geomob.analyze(visits), column="sse_star")
    """
    require_choice("column", column, analysis.people.select_dtypes("number").columns)
    ax = labelled(ax, _LABELS.get(column, column), "Probability density")
    for some, style in by_kind(analysis.people):
        log_density(ax, some[column], weights=represented(some), **style)
    return legend(ax)


def location_distribution(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the distributions of visits and homes over locations.

    Examples
    --------
    >>> ax = geomob.figures.location_distribution(geomob.analyze(visits))
    """
    ax = labelled(ax, "Count at a location", "Probability density")
    for column, colour in (("visits", "#b98a35"), ("homes", "#46245e")):
        log_density(ax, analysis.zones[column], label=_LABELS[column], color=colour)
    return legend(ax)


def shares_by_k(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share of returners against k, by each method.

    Examples
    --------
    >>> ax = geomob.figures.shares_by_k(geomob.analyze(visits))
    """
    ax = labelled(ax, "k", "Returners (%)")
    for (method, table), look in zip(analysis.shares.items(), ("o-", "s--", "^:"), strict=False):
        ax.plot(100 * table["returner_share"], look, label=method, color=RETURNER, markersize=4)
    ax.axhline(50, color=GREY, linewidth=0.7)
    ax.set_ylim(0, 101)
    return legend(ax)


def transitions(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share who are returners at k - 1 but explorers at k.

    Examples
    --------
    >>> ax = geomob.figures.transitions(geomob.analyze(visits))
    """
    ax = labelled(ax, "k", "Returners who turn explorers (% of all)")
    if analysis.method not in analysis.shares:
        return say(ax, "Too few people for this method")
    shares = analysis.shares[analysis.method]["transition_share"].loc[3:]
    ax.bar(shares.index, 100 * shares, color=EXPLORER)
    ax.set_ylim(0, None)
    return ax


def weight_by_rank(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the mean visits and dwell time at the top ten locations, as shares of their sums.

    Examples
    --------
    >>> ax = geomob.figures.weight_by_rank(geomob.analyze(visits))
    """
    ax = labelled(ax, "Rank of location", "Share of the top ten (%)")
    for column, shift, colour in (("visits", -0.2, "#b98a35"), ("dwell_hours", 0.2, "#46245e")):
        means = analysis.by_rank[column].dropna()
        label = f"{column.replace('_', ' ')} (rank 1: {means.iloc[0]:,.1f})"
        ax.bar(
            means.index + shift, 100 * means / (means.sum() or 1), 0.4, label=label, color=colour
        )
    ax.set_xticks(analysis.by_rank.index)
    return legend(ax)


def share_by_population(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the share of returners against the population of the home zone.

    Examples
    --------
    >>> ax = geomob.figures.share_by_population(geomob.analyze(visits, zones))
    """
    ax = labelled(ax, "Population of the home zone, from", "Returners (%)")
    if analysis.confounders.by_population.empty:
        return say(ax, "Needs zones with a population")
    table = analysis.confounders.by_population
    # Errors go by the people who were seen, and not by those whom they stand for.
    table = table.assign(people=table["people"] / represented(analysis.people).mean())
    table = table.query("people >= 5")
    if table.empty:
        return say(ax, "Too few people")
    share, places = table["returner_share"], range(len(table))
    ax.errorbar(
        places,
        100 * share,
        100 * np.sqrt(share * (1 - share) / table["people"]),
        fmt="o-",
        color=RETURNER,
    )
    ax.set_xticks(places, [f"{least:,}" for least in table.index], rotation=30 * (len(table) > 6))
    ax.set_ylim(0, 101)
    return ax


def centre_shift(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the median distance between the two centres, over r_g(k), in each decile of r_g.

    Examples
    --------
    >>> ax = geomob.figures.centre_shift(geomob.analyze(visits))
    """
    ax = labelled(ax, "Decile of $r_g$", "Shift between centres / $r_g^{(k)}$")
    people = analysis.people.dropna(subset=["shift_ratio", "kind"])
    people = people.assign(decile=np.ceil(10 * people["rg_km"].rank(pct=True)))
    for some, style in by_kind(people):
        medians = {at: median_of(rows, "shift_ratio") for at, rows in some.groupby("decile")}
        ax.plot(pd.Series(medians), "o-", markersize=4, **style)
    ax.set_yscale("symlog", linthresh=0.1)
    ax.set_ylim(0, None)
    return legend(ax)


def spread(analysis: Analysis, ax: Axes | None = None, *, column: str = "area_km2") -> Axes:
    """Draw each class's mean ``locations``, ``area_km2`` or ``rg_km`` as time passes.

    Examples
    --------
    >>> ax = geomob.figures.spread(geomob.analyze(visits), column="locations")
    """
    require_choice("column", column, analysis.spread.columns)
    ax = labelled(ax, "Tenths of a person's history", _LABELS[column])
    for kind, means in analysis.spread[column].groupby("kind", observed=True):
        ax.plot(
            means.droplevel("kind"), "o-", markersize=4, label=f"{kind}s", color=KIND_COLOURS[kind]
        )
    ax.set_ylim(0, None)
    return legend(ax)


def invasion(analysis: Analysis | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw R* against the share of explorers. This also takes ``invasion_threshold``'s table.

    Examples
    --------
    >>> ax = geomob.figures.invasion(geomob.invasion_threshold(visits, samples=20))
    """
    ax = labelled(ax, "Explorers in the sample (%)", "Invasion threshold $R_*$")
    table = analysis.invasion if isinstance(analysis, Analysis) else analysis
    if table is None:
        return say(ax, "Needs both classes, and\nlocations that people share")
    for column, label, shift, colour in (
        ("r_star", "plain", -0.6, "#46245e"),
        ("r_weighted", "weighted", 0.6, "#b98a35"),
    ):
        ax.errorbar(
            100 * table.index + shift,
            table[column],
            table[f"{column}_sd"],
            fmt="o-",
            markersize=4,
            label=label,
            color=colour,
        )
    return legend(ax)
