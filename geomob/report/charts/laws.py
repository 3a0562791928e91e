"""The field's laws as figures: of visits, or of every population in a comparison."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from geomob.calibration.comparing.laws import tally_law
from geomob.calibration.comparison import Comparison
from geomob.errors import InputError
from geomob.measures.laws import motifs, places, visitation
from geomob.measures.laws.entries import Entries
from geomob.measures.resampling import entries_of
from geomob.measures.sums import Sums
from geomob.records.batches import Visits
from geomob.records.calendar import DAY_NAMES, HOURS_A_WEEK
from geomob.report import crowds
from geomob.report.charts.plotting import GREY, TOO_FEW, Style, labelled, legend, rival_styles, say

_MOTIFS, _RETURN_HOURS = 8, 168
_DAYS = np.unique(np.geomspace(1, places.MAX_DAYS, 27).round().astype(np.int64))


def _populations(
    source: Visits | Comparison, law: str, timezone: str | None = None
) -> Iterator[tuple[Entries, Style]]:
    """Yield what each population's people add to a law, with its style."""
    if not isinstance(source, Comparison):
        grouped = {"visits": tally_law(source, law, timezone)}
    elif timezone is None:
        grouped = {name: laws[law] for name, laws in source.by_group.items()}
    else:
        raise InputError("A comparison has its clock already. Give `timezone` to compare instead.")
    return zip(map(entries_of, grouped.values()), rival_styles(grouped), strict=True)


def _as_sums(totals: pd.Series) -> Sums:
    return Sums(totals.index.to_numpy(), totals.to_numpy())


def places_over_time(source: Visits | Comparison, ax: Axes | None = None) -> Axes:
    """Draw the mean number of distinct locations, for as long as half of the people are recorded.

    Examples
    --------
    >>> ax = geomob.figures.places_over_time(geomob.compare(visits, "epr", runs=1))
    """
    ax = labelled(ax, "Days since the first record", "Distinct locations")
    for entries, style in _populations(source, "places_over_time"):
        if len(shown := _growth(entries)):
            ax.loglog(shown, marker="o" if len(shown) < 10 else "", markersize=3.5, **style)
    return legend(ax)


def _growth(entries: Entries) -> pd.Series:
    """Return the mean places by day, from ``growth_entries``."""
    table = np.zeros((entries.person.max() + 1, 2 * places.MAX_DAYS + 4))
    table[entries.person, entries.key] = entries.amount
    found, lasting = table[:, ::2].cumsum(axis=1), table[:, :0:-2].cumsum(axis=1)[:, ::-1]
    people = crowds.capped(lasting[:, 0]).sum()
    days = [day for day in _DAYS if day == 1 or 2 * crowds.capped(lasting[:, day]).sum() >= people]
    means = {day: crowds.capped(found[:, day]).sum() / people for day in days if people}
    return pd.Series(means, dtype=np.float64)


def rank_frequency(source: Visits | Comparison, ax: Axes | None = None) -> Axes:
    """Draw the mean share of a person's visits against the rank of the location.

    Examples
    --------
    >>> geomob.figures.rank_frequency(visits).get_yscale()
    'log'
    """
    ax = labelled(ax, "Rank of the location", "Share of a person's visits")
    for entries, style in _populations(source, "rank_frequency"):
        if len(shares := crowds.shares(entries).loc[: places.TOP_RANKS - 1]):
            ax.loglog(shares.index + 1, shares, marker="o", markersize=2.5, **style)
    return legend(ax)


def return_times(source: Visits | Comparison, ax: Axes | None = None) -> Axes:
    """Draw the share of returns that come after each number of hours, up to a week.

    Examples
    --------
    >>> ax = geomob.figures.return_times(visits)
    """
    ax = labelled(ax, "Hours since the last visit there", "Share of returns")
    for entries, style in _populations(source, "return_times"):
        if (shares := crowds.shares(entries).reindex(range(_RETURN_HOURS + 1))).any():
            ax.semilogy(shares, ".-", linewidth=1, markersize=2, **style)
    ax.set_xticks(range(0, _RETURN_HOURS + 1, 24))
    return legend(ax, empty="Too few people return within a week")


def visits_by_hour_of_week(
    source: Visits | Comparison, ax: Axes | None = None, *, timezone: str | None = None
) -> Axes:
    """Draw the share of visits in each hour of the week, by the ``timezone`` or each home's clock.

    An hour in which under five people are seen is drawn at 0.

    Examples
    --------
    >>> ax = geomob.figures.visits_by_hour_of_week(visits, timezone="Europe/Rome")
    """
    populations = _populations(source, "visits_by_hour_of_week", timezone)
    ax = labelled(ax, "Hour of the week, from midnight", "Share of visits")
    for entries, style in populations:
        if (shares := crowds.shares(entries).reindex(range(HOURS_A_WEEK), fill_value=0)).any():
            ax.plot(shares.index + 0.5, shares, linewidth=1, **style)
    ax.set_xticks(range(0, HOURS_A_WEEK, 24), [day[:3] for day in DAY_NAMES], ha="left")
    ax.set(xlim=(0, HOURS_A_WEEK), ylim=(0, None))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return legend(ax)


def daily_motifs(
    source: Visits | Comparison, ax: Axes | None = None, *, timezone: str | None = None
) -> Axes:
    """Draw the share of days that have each of the commonest motifs, with its network beneath.

    Examples
    --------
    >>> ax = geomob.figures.daily_motifs(visits)
    """
    tables = [
        (motifs.motifs_table(_as_sums(crowds.shares(entries))), style)
        for entries, style in _populations(source, "daily_motifs", timezone)
    ]
    ax, commonest = labelled(ax, "", "Share of days"), tables[0][0].dropna().head(_MOTIFS)
    if tables[0][0].empty:
        return say(ax, TOO_FEW)
    width, slots = 0.8 / len(tables), np.arange(len(commonest) + 1)
    for number, (table, style) in enumerate(tables):
        shares = table["days"].reindex(commonest.index, fill_value=0)
        if len(table):
            x = slots - 0.4 + (number + 0.5) * width
            ax.bar(x, [*shares, 1 - shares.sum()], width, **style)
    for slot, (name, nodes) in enumerate(commonest["locations"].items()):
        _sketch(ax.inset_axes((slot - 0.45, -0.2, 0.9, 0.18), transform=ax.get_xaxis_transform()),
                str(name), nodes)  # fmt: skip
    ax.set_xticks(slots, [""] * len(commonest) + ["other"])
    ax.set_xlim(-0.6, _MOTIFS + 0.6)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return legend(ax)


def _sketch(ax: Axes, motif: str, nodes: int) -> None:
    """Draw a motif's network, with its nodes on a circle in the order of a walk through it."""
    links = [link.split(">") for link in motif.split() if ">" in link]
    order, waiting = [], ["A"]
    while waiting:
        if (node := waiting.pop()) not in order:
            order.append(node)
            waiting += [b for a, b in links if a == node]
    angles = 2 * np.pi * np.arange(nodes) / nodes
    points = np.column_stack([np.sin(angles), np.cos(angles)]) * (nodes > 1)
    at = dict(zip(order, map(tuple, points), strict=True))
    arrow = {"arrowstyle": "-|>", "color": GREY, "lw": 0.7, "shrinkA": 1, "shrinkB": 1}
    for origin, destination in links:
        ax.annotate("", at[destination], at[origin], arrowprops=arrow | {"mutation_scale": 6})
    ax.plot(*points.T, "o", color="black", markersize=2.5)
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()


def visitation_law(source: Visits | Comparison, ax: Axes | None = None) -> Axes:
    """Draw the density of visitors against distance times frequency, beside a slope of -2.

    The law holds if the points, one for each band of distance and of frequency, fall on one line.

    Examples
    --------
    >>> ax = geomob.figures.visitation_law(visits)
    """
    ax = labelled(ax, "Distance from home (km) times visits", "Share of visitors per km²")
    drawn = []
    for entries, style in _populations(source, "visitation_law"):
        table = visitation.visitors_table(_as_sums(crowds.shares(entries)))
        if len(cells := table[table["visitors"] > 0]):
            drawn.append((cells["km_times_visits"], cells["density"]))
            ax.loglog(*drawn[-1], "o", markersize=3, alpha=0.7, **style)
    for x, y in drawn[:1]:
        ends = np.array([x.min(), x.max()])
        ax.plot(ends, np.median(y * x**2) / ends**2, "--", color=GREY, lw=1, label="slope -2")
    return legend(ax, empty="Too few visitors from 1 to 128 km away")
