"""Figures of how an epidemic would spread over the network of people's trips."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.measures.laws.entries import Entries
from geomob.measures.population.analysis import Analysis
from geomob.measures.weighting import represented
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import crowds
from geomob.report.charts.plotting import GOLD, GREY, PURPLE, TOO_FEW, labelled, legend, say

_NO_NETWORK = "Needs both classes, and\nlocations that people share"


def _samples(analysis: Analysis | pd.DataFrame, ax: Axes) -> pd.DataFrame | None:
    """Return the table of samples, or else say on the axes why it cannot be drawn."""
    table = analysis.invasion if isinstance(analysis, Analysis) else analysis
    if table is None or np.min(table.get("sample_size", FEWEST_PEOPLE)) < FEWEST_PEOPLE:
        say(ax, _NO_NETWORK if table is None else TOO_FEW)
        return None
    return table


def invasion(analysis: Analysis | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw R* against the share of explorers. This also takes ``invasion_threshold``'s table.

    For an analysis, a red mark stands at the people's own share of explorers.

    Examples
    --------
    >>> ax = geomob.figures.invasion(geomob.invasion_threshold(visits, samples=20))
    """
    ax = labelled(ax, "Explorers in the sample (%)", "Invasion threshold $R_*$")
    if (table := _samples(analysis, ax)) is None:
        return ax
    for column, label, shift, colour in (
        ("r_star", "plain", -0.6, PURPLE),
        ("r_weighted", "weighted", 0.6, GOLD),
    ):
        x, y, deviations = 100 * table.index + shift, table[column], table[f"{column}_sd"]
        ax.errorbar(x, y, deviations, fmt="o-", markersize=4, label=label, color=colour)
    if isinstance(analysis, Analysis) and (own := analysis.observed_invasion) is not None:
        ax.errorbar(
            100 * own.name, own["r_star"], own["r_star_sd"], fmt="D", label="observed share",
            color="#d7191c", zorder=3,
        )  # fmt: skip
    return legend(ax)


def invasion_factors(analysis: Analysis | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw N̄ and the degree term, whose product is R*, each against its value at the first share.

    Examples
    --------
    >>> ax = geomob.figures.invasion_factors(geomob.invasion_threshold(visits, samples=20))
    """
    ax = labelled(ax, "Explorers in the sample (%)", "Change (%)")
    if (table := _samples(analysis, ax)) is None:
        return ax
    for column, label, colour in (
        ("residents", r"residents, $\bar{N}$", PURPLE),
        ("degree_term", "degree term", GOLD),
    ):
        change = 100 * (table[column] / table[column].iloc[0] - 1)
        ax.plot(100 * table.index, change, "o-", markersize=4, label=label, color=colour)
    ax.axhline(0, linestyle="--", color=GREY, linewidth=0.9)
    return legend(ax)


def edge_weights(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the mean trips on an edge against the product of its ends' degrees. θ is the slope.

    Examples
    --------
    >>> ax = geomob.figures.edge_weights(geomob.analyze(visits))
    """
    ax = labelled(ax, "Product of the ends' degrees", "Mean trips on an edge")
    if analysis.edge_weights is None:
        return say(ax, _NO_NETWORK)
    if (bands := _edge_bands(analysis)).empty:
        return say(ax, TOO_FEW)
    ax.loglog(bands["trips"] / bands["edges"], "o", markersize=4, label="edges", color=PURPLE)
    level = bands["trips"].sum() / bands["edges"].sum()
    ax.axhline(level, linestyle="--", color=GREY, linewidth=0.9, label="θ = 0")
    return legend(ax)


def _edge_bands(analysis: Analysis) -> pd.DataFrame:
    """Total the edges and trips of crowds, at the middles of bands of degree that double."""
    weights = represented(analysis.people).to_numpy(np.float64)[analysis.links.person]
    person, a, b, trips = (column[weights > 0] for column in analysis.links)
    edge, pairs = pd.factorize(a << 32 | b)
    degree = np.bincount(np.concatenate(np.divmod(pairs, 2**32)))
    band = np.log2(degree[a] * degree[b]).astype(np.int64)
    # Those who travel an edge own equal parts of it.
    amounts = {"edges": 1 / np.bincount(edge)[edge], "trips": trips * weights[weights > 0]}
    bands = pd.DataFrame(
        {n: crowds.totals(Entries(person, band, own)) for n, own in amounts.items()}
    )
    return bands.set_axis(2 ** (bands.index + 0.5))
