"""Figures of people's ranges and locations, and of how they spread over time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.errors import require_choice
from geomob.measures.laws.entries import Entries, on_log_steps
from geomob.measures.people.spread import MEASURES, QUANTILES
from geomob.measures.population.analysis import Analysis
from geomob.measures.weighting import represented
from geomob.report import crowds
from geomob.report.charts.log_plots import log_distributions, one_each
from geomob.report.charts.plotting import (
    GOLD,
    LABELS,
    PURPLE,
    RETURNER,
    TOO_FEW,
    Style,
    by_kind,
    labelled,
    legend,
    say,
)

_PEOPLE_FOR_QUARTILES = 26


def distribution(analysis: Analysis, ax: Axes | None = None, *, column: str = "rg_km") -> Axes:
    """Draw the distribution of a column of ``analysis.people`` in each class.

    If a class has under 200 people, the curves are cumulative and not densities.

    Examples
    --------
    >>> ax = geomob.figures.distribution(geomob.analyze(visits), column="sse_star")
    """
    require_choice("column", column, analysis.people.select_dtypes("number").columns)
    people = analysis.people
    samples = [
        (one_each(some[column], represented(some)), own) for some, own in by_kind(people, column)
    ]
    ax = labelled(ax, LABELS.get(column, column), "")
    return log_distributions(ax, samples, pd.api.types.is_integer_dtype(people[column]))


def location_distribution(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the distributions of visits and homes over locations.

    Examples
    --------
    >>> ax = geomob.figures.location_distribution(geomob.analyze(visits))
    """
    zones = analysis.zones
    # No two locations share a resident, but many may have the same visitor.
    samples = [
        (_visits_by_main_visitor(analysis), Style(label=LABELS["visits"], color=GOLD)),
        (one_each(zones["homes"]), Style(label=LABELS["homes"], color=PURPLE)),
    ]
    ax = labelled(ax, "Count at a location", "")
    return log_distributions(ax, samples, pd.api.types.is_integer_dtype(zones["visits"]))


def _visits_by_main_visitor(analysis: Analysis) -> Entries:
    """Enter each location's visits for the person who travels to it most."""
    links, visits = analysis.links, analysis.zones["visits"].to_numpy(np.float64)
    trips = links.trips * represented(analysis.people).to_numpy()[links.person]
    ends = pd.DataFrame({"zone": np.append(links.a, links.b), "person": np.tile(links.person, 2)})
    by_visitor = ends.assign(trips=np.tile(trips, 2)).groupby(["zone", "person"]).sum()
    main = by_visitor.sort_values("trips", kind="stable").reset_index().groupby("zone")["person"]
    known = main.last()
    # The links are those of a sample. The other locations follow their like, and make no crowd.
    entered = on_log_steps(known.to_numpy(), visits[known.index])
    everywhere = one_each(visits).key
    steps, which, seen = np.unique(entered.key, return_inverse=True, return_counts=True)
    if not len(steps):
        return entered
    in_all = np.bincount((np.searchsorted(steps, everywhere, "right") - 1).clip(0))
    return entered._replace(amount=(in_all / seen)[which])


def weight_by_rank(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the mean visits and dwell time at the top ten locations, as shares of their sums.

    Whiskers are standard deviations over people.

    Examples
    --------
    >>> ax = geomob.figures.weight_by_rank(geomob.analyze(visits))
    """
    ax = labelled(ax, "Rank of location", "Share of the top ten (%)")
    weights = represented(analysis.people)
    for column, shift, colour in (("visits", -0.2, GOLD), ("dwell_hours", 0.2, PURPLE)):
        by_rank = analysis.rank_by_person[column]
        found = {rank: crowds.mean_and_deviation(own, weights) for rank, own in by_rank.items()}
        table = pd.DataFrame(found, ["mean", "deviation"]).T.dropna()
        if table.empty:
            return say(ax, TOO_FEW)
        label = f"{column.replace('_', ' ')} (rank 1: {table['mean'].iloc[0]:,.0f})"
        heights, whiskers = 100 / (table["mean"].sum() or 1) * table.to_numpy().T
        x = table.index + shift
        ax.bar(x, heights, 0.4, label=label, color=colour)
        ax.vlines(x, heights - whiskers, heights + whiskers, color="#333333", linewidth=0.8)
    ax.set_ylim(0, min(ax.get_ylim()[1], 105))
    ax.set_xticks(analysis.by_rank.index)
    return legend(ax)


def centre_shift(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Draw the median distance between the two centres, over r_g(k), against r_g.

    Each class is cut by r_g into ten equal groups, or fewer if they would have under 26 people.
    Whiskers span the middle half of a group.

    Examples
    --------
    >>> ax = geomob.figures.centre_shift(geomob.analyze(visits))
    """
    ax = labelled(ax, "Percentile of $r_g$", "Shift between centres / $r_g^{(k)}$")
    people = analysis.people.dropna(subset=["shift_ratio", "kind"])
    people = people.assign(percentile=100 * people["rg_km"].rank(pct=True))
    for some, style in by_kind(people, "percentile", "shift_ratio"):
        table = some.assign(weight=represented(some))[["percentile", "shift_ratio", "weight"]]
        count = int(np.clip(len(some) // _PEOPLE_FOR_QUARTILES, 1, 10))
        groups = np.array_split(table.sort_values("percentile", kind="stable").to_numpy(), count)
        x = [group[:, 0].mean() for group in groups]
        low, medians, high = np.transpose(
            [crowds.quantiles(group[:, 1], group[:, 2], [0.25, 0.5, 0.75]) for group in groups]
        )
        if not np.isnan(medians).all():
            ax.plot(x, medians, "o-", markersize=4, **style)
            ax.vlines(x, low, high, color=style["color"], linewidth=0.8)
    ax.set_xlim(0, 100)
    ax.set_yscale("symlog", linthresh=0.1)
    ax.yaxis.set_major_formatter("{x:,g}")
    ax.set_ylim(0, None)
    return legend(ax)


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
