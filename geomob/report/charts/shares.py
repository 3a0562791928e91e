"""Figures of the share of returners, by k and by the size of the town."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.compiled import Floats
from geomob.measures.population.analysis import MOST_SHARES_K, Analysis
from geomob.measures.weighting import represented
from geomob.report import crowds
from geomob.report.charts.plotting import (
    EXPLORER,
    GREY,
    RETURNER,
    TOO_FEW,
    TOO_FEW_TO_CLASS,
    labelled,
    legend,
    say,
)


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
        return say(ax, TOO_FEW_TO_CLASS)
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
    if analysis.confounders.by_population.empty:
        return say(ax, "Needs zones with a population")
    table = analysis.confounders.by_population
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
    ax.errorbar(
        places,
        100 * share,
        100 * np.sqrt(share * (1 - share) / table["people"]),
        fmt="o-",
        color=RETURNER,
    )
    if crowds.can_split(everybody * weights.sum(), weights.sum(), crowd):
        ax.axhline(100 * everybody, color=GREY, linewidth=0.7)
    every = 1 + len(table) // 6
    ax.set_xticks(places[::every], [f"{least:,}" for least in table.index[::every]])
    ax.set_ylim(0, 101)
    return ax
