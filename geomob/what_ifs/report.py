"""The report of a what-if."""

from typing import cast

import numpy as np
import pandas as pd

from geomob.measures.by_mode import MODE_WORDS
from geomob.notices import CREDIT, IS_REAL
from geomob.report.explorable.names import place_labels
from geomob.report.inputs import checks_of, inputs_of
from geomob.report.page import REAL_PLACES, Page
from geomob.territory.territory import Territory
from geomob.what_ifs.answer import what_if_answer
from geomob.what_ifs.intervals import FEWEST_AGENTS
from geomob.what_ifs.report_maps import add_maps
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.words import (
    Rate,
    both_futures,
    clear_changes,
    interval,
    measure_of,
    named_roads,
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


def what_if_page(result: WhatIf) -> Page:
    """Lay out the answer, the scenario, and what it changes: where, by which modes and when."""
    title = f"What if: {result.scenario.name}" if result.scenario.name else "What if"
    page = Page(title, cast("str | None", result.record.get(CREDIT)))
    if result.record.get(IS_REAL):
        page.answer(f"This report has no figures. {REAL_PLACES}")
        return page
    measures = zone_measures(result)
    if result.outline is None:
        labels = place_labels(Territory(result.tessellation))
        measures = {text: rows.set_axis(labels) for text, rows in measures.items()}
    text, people = next(iter(measures.items()))
    page.answer(what_if_answer(result, people, "At midday" if "midday" in text else "On average"))
    page.items(map(str, result.scenario.changes))

    page.section("Where", "Red is more and blue is fewer. Grey cannot be told from noise.")
    add_maps(page, result, measures)
    page.section("What changes")
    page.items(what_if_headlines(result))
    if result.roads is not None:
        _list_roads(page, result)
    for text, rows in measures.items():
        if rows["clear"].any():
            page.section(text, "The zones with the largest clear changes.")
            page.table(_largest(rows))
    _add_modes(page, result)
    page.section(
        "When",
        "The scenario less the baseline, with its 95% interval as a band. Times are in "
        f"{result.end.tz}.",
    )
    step = _step_name(result)
    page.courses({text.format(step=step): _course(result, name) for name, text in _COURSES.items()})

    page.section(
        "How sure this is",
        f"The same {result.agents:,} agents lived both futures, with seed {result.seed}. The "
        "intervals say how much another draw of agents could differ, and more agents narrow them. "
        "They do not say how far the model is from real people, or allow for errors in its inputs. "
        f"A change is clear if at least {FEWEST_AGENTS} agents make it, and it is so large that "
        "about one in twenty of the zones so marked would be noise.",
    )
    rows = inputs_of(result.record, result.tessellation, result.is_estimated)
    page.inputs(rows.values(), checks_of(result.record))
    return page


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


def _step_days(result: WhatIf) -> pd.Series:
    """The run's start and end may cut a step short, and a change of clocks may alter it."""
    starts = result.over_time.index.to_series()
    return (starts.shift(-1, fill_value=result.end) - starts) / pd.Timedelta(days=1)


def _step_name(result: WhatIf) -> str:
    hours = round(24 * _step_days(result).median(), 2)
    return {1: "hour", 24: "day", 168: "week"}.get(hours, "step")


def _course(result: WhatIf, name: str) -> pd.DataFrame:
    rows = measure_of(result.over_time, name)[["difference", "low", "high"]]
    rows = rows.mul(100 if name == "home_share" else _step_days(result), axis=0)
    # Each step lasts until the next, so the last needs an end.
    rows.loc[result.end] = rows.iloc[-1]
    return rows


def _list_roads(page: Page, result: WhatIf) -> None:
    rows = named_roads(result).fillna({"name": "(no name)"})
    # A road's stretches carry the same trips, so the one that changes most speaks for it.
    most = clear_changes(rows).drop_duplicates("name")
    for way, sign in (("gain", 1), ("lose", -1)):
        if len(some := most[sign * most["difference"] > 0]):
            page.section(f"Roads that {way} cars", "Each at the stretch where it changes most.")
            page.table(_largest(some.set_index("name")))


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
