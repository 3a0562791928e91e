"""The report of a what-if."""

from functools import partial
from typing import cast

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from pyproj import CRS

from geomob.compiled import Floats
from geomob.geo.projection import WGS84, local_projection, reproject
from geomob.geo.sphere import centre_of
from geomob.measures.by_mode import MODE_WORDS
from geomob.notices import CREDIT
from geomob.report.charts.plotting import GREY, PURPLE, labelled
from geomob.report.page import Page
from geomob.roads.works.picking import road_names
from geomob.settlement.towns import ESTIMATED_FROM
from geomob.territory.territory import Territory
from geomob.what_ifs.intervals import FEWEST_AGENTS
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.words import (
    Rate,
    both_futures,
    clear_changes,
    interval,
    measure_of,
    road_measure,
    rounded,
    trips_by_mode,
    what_if_headlines,
    zone_measures,
)

_COURSES = {
    "trips_per_day": "Trips in each {step}",
    "km_per_day": "Kilometres in each {step}",
    "home_share": "Time at home, in points",
}
_ZONES_LISTED = 10
_NOISE, _FEWER, _MORE = "#e4e4e4", "#5ba3cf", "#ec8562"
# No shade is pale, so that the least clear change still differs from noise.
_SHADES = LinearSegmentedColormap.from_list(
    "", [(0, "#2166ac"), (0.5, "#b5d7e8"), (0.5, "#fbcdb5"), (1, "#b2182b")]
)


def what_if_page(result: WhatIf) -> Page:
    """Lay out the scenario, what it changes, when and where."""
    title = f"What if: {result.scenario.name}" if result.scenario.name else "What if"
    page = Page(title, cast("str | None", result.record.get(CREDIT)))
    page.items(map(str, result.scenario.changes))
    page.section("What changes")
    page.items([*_on_estimate(result), *what_if_headlines(result)])
    _add_modes(page, result)
    page.section(
        "When",
        "The scenario less the baseline, with its 95% interval as a band. Times are in "
        f"{result.end.tz}.",
    )
    for name, text in _COURSES.items():
        label = text.format(step=_step_name(result))
        page.figure(partial(_course, result, name, label), f"{label}.")

    page.section("Where", "Red is more and blue is fewer. Grey cannot be told from noise.")
    territory, measures = Territory(result.tessellation), zone_measures(result)
    plane = local_projection("laea", *centre_of(*territory.anchors))
    shapes = gpd.GeoSeries(reproject(territory.shapes, WGS84, plane))
    for text, rows in measures.items():
        page.figure(partial(_map, shapes, rows), f"{text}.")
    if result.roads is not None and len(result.roads):
        _add_roads(page, result, result.roads, plane)
    for text, rows in measures.items():
        if rows["clear"].any():
            page.section(text, "The zones with the largest clear changes.")
            page.table(_largest(rows))

    page.section(
        "How sure this is",
        f"The same {result.agents:,} agents lived both futures, with seed {result.seed}. The "
        "intervals say how much another draw of agents could differ, and more agents narrow them. "
        "They do not say how far the model is from real people. A change is clear if at least "
        f"{FEWEST_AGENTS} agents make it, and it is so large that about one in twenty of the zones "
        "so marked would be noise.",
    )
    return page


def _on_estimate(result: WhatIf) -> list[str]:
    if not result.is_estimated:
        return []
    return [
        f"The population of about {rounded(result.tessellation['relevance'].sum())} is an "
        f"estimate, from {ESTIMATED_FROM}. Every number of people, trips or kilometres here rests "
        "on it, and the intervals leave out its error."
    ]


def _add_modes(page: Page, result: WhatIf) -> None:
    rows, rate = trips_by_mode(result), Rate.of(result)
    rows.index = pd.Index([MODE_WORDS[mode].capitalize() for mode in rows.index])
    page.section("How people travel", f"Trips {rate.words} by each mode, and their share of all.")
    levels = [both_futures(row) for _, row in rows.iterrows()]
    table = pd.DataFrame(levels, rows.index, ["Baseline", "Scenario"])
    for future in table:
        trips = rows[future.lower()]
        table[future] += (trips / (trips.sum() or 1)).map(" ({:.1%})".format)
    table["Difference"] = [rounded(own, "+") for own in rows["difference"]]
    table["95% interval"] = rows.apply(interval, axis=1)
    page.table(table)
    caption = f"The change in trips {rate.words}, with its 95% interval. Grey may be noise."
    page.figure(partial(_mode_changes, rows), caption)


def _mode_changes(rows: pd.DataFrame, ax: Axes) -> None:
    reach = np.abs(rows[["low", "high"]].sub(rows["difference"], axis=0).to_numpy(np.float64).T)
    colours = np.where(rows["clear"], np.where(rows["difference"] > 0, _MORE, _FEWER), _NOISE)
    labelled(ax, "Scenario less baseline", "").axvline(0, color=GREY, linewidth=0.6)
    ax.barh(rows.index, rows["difference"], xerr=reach, color=colours, ecolor=GREY, capsize=2)
    ax.invert_yaxis()
    ax.locator_params(axis="x", nbins=3)
    ax.xaxis.set_major_formatter("{x:,.10g}")


def _step_days(result: WhatIf) -> pd.Series:
    """The run's start and end may cut a step short, and a change of clocks may alter it."""
    starts = result.over_time.index.to_series()
    return (starts.shift(-1, fill_value=result.end) - starts) / pd.Timedelta(days=1)


def _step_name(result: WhatIf) -> str:
    hours = round(24 * _step_days(result).median(), 2)
    return {1: "hour", 24: "day", 168: "week"}.get(hours, "step")


def _course(result: WhatIf, name: str, label: str, ax: Axes) -> None:
    rows = measure_of(result.over_time, name)[["difference", "low", "high"]]
    rows = rows.mul(100 if name == "home_share" else _step_days(result), axis=0)
    # Each step lasts until the next, so the last needs an end.
    rows.loc[result.end] = rows.iloc[-1]
    time = pd.DatetimeIndex(rows.index).tz_localize(None)
    labelled(ax, "", label).axhline(0, color=GREY, linewidth=0.6)
    ax.fill_between(time, rows["low"], rows["high"], step="post", color=PURPLE, alpha=0.2, lw=0)
    ax.step(time, rows["difference"], where="post", color=PURPLE)
    ax.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=8))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    ax.yaxis.set_major_formatter("{x:,.10g}")


def _add_roads(page: Page, result: WhatIf, roads: gpd.GeoDataFrame, plane: CRS) -> None:
    rows = road_measure(result).assign(closed=roads["closed"])
    lines = gpd.GeoSeries(reproject(roads.geometry.to_numpy(), WGS84, plane), roads.index)
    caption = f"Cars {Rate.of(result).words} on each road, in both directions together."
    caption += " Closed roads are black." * bool(rows["closed"].any())
    page.figure(partial(_road_map, lines, rows), caption, wide=True)
    names = road_names(roads).fillna("(no name)")
    # A road's stretches carry the same trips, so the one that changes most speaks for it.
    most = clear_changes(rows.assign(name=names)).drop_duplicates("name")
    for way, sign in (("gain", 1), ("lose", -1)):
        if len(some := most[sign * most["difference"] > 0]):
            page.section(f"Roads that {way} cars", "Each at the stretch where it changes most.")
            page.table(_largest(some.set_index("name")))


def _legend(change: Floats, ax: Axes) -> ScalarMappable:
    """Shade gains and losses alike, and show only as much of the scale as is used."""
    scale = ScalarMappable(CenteredNorm(halfrange=abs(change).max()), _SHADES)
    bar = ax.figure.colorbar(scale, ax=ax, shrink=0.7, format="{x:,.10g}")
    bar.ax.set_ylim(change.min(initial=0), change.max(initial=0))
    return scale


def _road_map(lines: gpd.GeoSeries, rows: pd.DataFrame, ax: Axes) -> None:
    lines.plot(ax=ax, color="#cfcfcf", linewidth=0.4, aspect="equal")
    change = clear_changes(rows[~rows["closed"]])["difference"][::-1]
    if len(change):
        scale = _legend(change.to_numpy(), ax)
        widths = 0.5 + 3.5 * change.abs().to_numpy() / change.abs().max()
        look = {"color": scale.to_rgba(change.to_numpy()), "linewidth": widths}
        lines[change.index].plot(ax=ax, aspect="equal", capstyle="round", **look)
    if rows["closed"].any():
        lines[rows["closed"]].plot(ax=ax, color="black", linewidth=2, aspect="equal")
    # The view is of the larger changes, as slight ones reach all over the network.
    large = change.index[change.abs() >= change.abs().max() / 10]
    if len(seen := lines[rows["closed"] | rows.index.isin(large)]):
        west, south, east, north = seen.total_bounds
        margin = 0.15 * max(east - west, north - south) + 500
        ax.set(xlim=(west - margin, east + margin), ylim=(south - margin, north + margin))
    ax.set_axis_off()


def _map(shapes: gpd.GeoSeries, rows: pd.DataFrame, ax: Axes) -> None:
    clear, look = rows["clear"].to_numpy(), {"markersize": 6, "linewidth": 0.2, "aspect": "equal"}
    shapes.plot(ax=ax, color=_NOISE, edgecolor="white", **look)
    if clear.any():
        change = rows["difference"].to_numpy()[clear]
        scale = _legend(change, ax)
        shapes[clear].plot(ax=ax, color=scale.to_rgba(change), edgecolor="white", **look)
    ax.set_axis_off()


def _largest(rows: pd.DataFrame) -> pd.DataFrame:
    rows = clear_changes(rows).head(_ZONES_LISTED)
    table = pd.DataFrame(
        {
            "Baseline": rows["baseline"].map(rounded),
            "Difference": rows.apply(
                lambda row: rounded(row["difference"], "+", row.get("most", np.inf)), axis=1
            ),
            "95% interval": rows.apply(interval, axis=1),
        }
    )
    if "agents" in rows:
        table["Agents who differ"] = rows["agents"].map("{:,}".format).to_numpy()
    return table if rows["baseline"].any() else table.drop(columns="Baseline")
