"""The report on access: the answer, a map to explore, who is served how well, and the inputs."""

import re
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.access.people import usual_cars
from geomob.access.result import Asked, at_hour
from geomob.access.words import (
    Residents,
    access_headlines,
    amount,
    leaving,
    on_timetables,
    things,
    trip,
)
from geomob.compiled import Floats
from geomob.maps.access_styles import nearest_limits, reach_limits
from geomob.notices import CREDIT, IS_REAL
from geomob.privacy import FEWEST_PEOPLE
from geomob.report.explorable.measures import HOURS, Measure
from geomob.report.inputs import CHECKED, Basis, inputs_of
from geomob.report.page import Page
from geomob.territory.naming import zone_labels, zone_names
from geomob.transit.departure import parsed

_LISTED_ZONES = 8
_ENDS = (
    ". Only the listed destinations count.",
    ", and a zone's amount counts whole at its middle. Nothing beyond the zones counts, so those "
    "near the edge may reach more than is shown.",
)


def access_page(access: gpd.GeoDataFrame) -> Page:
    """Lay out what ``accessibility`` returned."""
    asked, lines = Asked.of(access), access_headlines(access)
    subject = things(asked).removeprefix("in ")
    title = f"Access to {subject} {trip(asked)}"
    page = Page(f"{asked.title}: a{title[1:]}" if asked.title else title, asked.record.get(CREDIT))
    opening = 2 + len(on_timetables(asked))
    page.answer(" ".join(lines[:opening]))
    caption = f"What each zone reaches {trip(asked)}{leaving(asked)}."
    if asked.changes is not None:
        caption += " Red is more with the scenario, and blue is fewer."
    labels = _labels(access)
    drawn: dict[str, Any] = {"labels": list(labels), "built": _on_top(asked)}
    page.map(access, _measures(access, asked), caption, **drawn)
    page.section("In more detail")
    page.items(lines[opening:])
    if asked.changes is not None:
        page.section("The scenario", "" if asked.changes else "None of its changes holds.")
        idle = [f"Left out, as it does not bear on these trips: {own}" for own in asked.left_out]
        page.items([*asked.changes, *idle])
    if asked.hours:
        page.section("Through the day")
        hours = f"each full hour from {asked.hours[0]:02}:00 to {asked.hours[-1]:02}:00"
        page.map(access, _by_hour(access, asked), f"The same, leaving at {hours}.", **drawn)
    who = Residents(access)
    if who.weights.any():
        page.section("How evenly it is shared")
        page.table(_bands(access, asked, who))
    if not asked.record.get(IS_REAL) and zone_names(access).notna().any():
        _list_zones(page, access.set_axis(labels), asked, who)
    checks = ("change",) * bool(asked.changes) + ("times", "here")
    checks = ("traffic", *checks) if asked.meets_traffic else checks
    page.inputs(_basis(access, asked), [CHECKED[name] for name in checks])
    return page


def _labels(access: gpd.GeoDataFrame) -> pd.Index:
    """Leave out ids that are mere numbers, where zones have names."""
    labels = zone_labels(access)
    if not pd.api.types.is_integer_dtype(access.index):
        return labels
    return pd.Index(zone_names(access).fillna(labels.to_series(access.index)))


def _on_top(asked: Asked) -> gpd.GeoDataFrame | None:
    if (points := asked.points) is None:
        return asked.built
    label = points["name"].replace("", "A destination")
    if asked.unit:
        label += ": " + points["amount"].map(amount) + f" {things(asked)}"
    drawn = points[["geometry"]].assign(what="destination", label=label)
    return pd.concat([drawn, asked.built], ignore_index=True)


def _measures(access: gpd.GeoDataFrame, asked: Asked) -> list[Measure]:
    unit, has_scenario = things(asked), asked.changes is not None
    details = {"Minutes to the nearest": access["nearest_minutes"]}
    if has_scenario:
        details = {"Today": access["reachable_baseline"], "With the scenario": access["reachable"]}
    if "people" in access:
        details["People"] = access["people"].mask(
            access["people"].between(0, FEWEST_PEOPLE, "neither")
        )
    limits = reach_limits(access.filter(regex="^reachable(_baseline)?$"))
    steps = nearest_limits(asked.record["within_minutes"])

    def reached(title: str, column: str) -> Measure:
        values = access[column].mask(access[column] == 0)
        return Measure(title, values, unit, details=details, breaks=limits, blank="nothing")

    def nearest(title: str) -> Measure:
        return Measure(title, access["nearest_minutes"], "minutes", breaks=steps, blank="no route")

    measures = [reached("Within reach", "reachable"), nearest("Minutes to the nearest")]
    if has_scenario:
        measures = [
            Measure("Gain or loss", access["reachable_difference"], unit, True, details=details),
            reached("Within reach today", "reachable_baseline"),
            reached("Within reach with the scenario", "reachable"),
            nearest("Minutes to the nearest, with the scenario"),
        ]
        if (later := access["nearest_minutes_difference"]).any():
            measures.append(Measure("Change in the minutes to the nearest", later, "minutes", True))
    if "own_amount" in access:
        own = access["own_amount"].mask(access["own_amount"] == 0)
        measures.append(Measure("In the zone itself", own, unit, blank="none"))
    return measures


def _by_hour(access: gpd.GeoDataFrame, asked: Asked) -> list[Measure]:
    first, last = asked.hours[0], asked.hours[-1]
    start = min(max(parsed(asked.record["depart"]).hour, first), last)
    blank = f"counted only from {first:02}:00 to {last:02}:00" * (len(asked.hours) < HOURS)

    def rows(ending: str) -> Floats:
        names = [at_hour(hour) + ending for hour in range(HOURS)]
        return access.reindex(columns=names).to_numpy(np.float64).T

    unit = things(asked)
    measures = [Measure("Within reach, by the hour", rows(""), unit, blank=blank, hour=start)]
    if asked.changes is not None:
        title, blank = "Gain or loss, by the hour", "no change" + ", or not counted" * bool(blank)
        measures.append(Measure(title, rows("_difference"), unit, True, blank=blank, hour=start))
    return measures[::-1]


def _bands(access: gpd.GeoDataFrame, asked: Asked, who: Residents) -> pd.DataFrame:
    """Count the people in each class of the map."""
    limits = [0, *reach_limits(access.filter(regex="^reachable(_baseline)?$"))]
    spans = [f"{low:,.10g} to {high:,.10g}" for low, high in pairwise(limits)]
    names = ["nothing", *(re.sub("^0 ", "up ", own) for own in spans), f"over {limits[-1]:,.10g}"]
    columns = {f"{who.one}s".capitalize(): ("reachable", who.weights)}
    if asked.changes is not None:
        columns = {
            f"{who.one}s today".capitalize(): ("reachable_baseline", who.weights),
            "With the scenario": ("reachable", who.weights),
        }
    if "cars" in asked.record:
        columns["Of them, with no car"] = "reachable", who.carless

    def counts(column: str, weights: Floats) -> list[str]:
        sums = np.bincount(np.searchsorted(limits, access[column]), weights, len(names))
        return [_people(own) if who.are_known else f"{own:,.0f}" for own in sums]

    rows = [f"Reach {name}" for name in names]
    return pd.DataFrame({title: counts(*own) for title, own in columns.items()}, rows)


def _people(count: float) -> str:
    return f"under {FEWEST_PEOPLE}" if 0 < count < FEWEST_PEOPLE else f"{count:,.0f}"


def _list_zones(page: Page, zones: gpd.GeoDataFrame, asked: Asked, who: Residents) -> None:
    """Name the zones that gain and lose most or, with no scenario, the worst served."""
    zones = zones.assign(weight=who.weights)[who.weights > 0]
    shown = {"weight": "People"} if who.are_known else {}
    if asked.changes is None:
        shown |= {"reachable": "Within reach", "nearest_minutes": "Minutes to the nearest"}
        worst = zones.sort_values(["reachable", "weight"], ascending=[True, False])
        lists = {"The worst served": worst}
    else:
        shown |= {"reachable_baseline": "Today", "reachable": "With the scenario"}
        ranked = zones.sort_values(["reachable_difference", "weight"], key=abs, ascending=False)
        gain = ranked["reachable_difference"]
        lists = {"The largest gains": ranked[gain > 0], "The largest losses": ranked[gain < 0]}
    spelt = {"weight": _people, "nearest_minutes": lambda own: f"{own:,.0f}"}
    for heading, rows in lists.items():
        if len(some := rows[:_LISTED_ZONES]):
            page.section(heading)
            cells = {
                title: some[name].map(spelt.get(name, amount), "ignore").fillna("no route").array
                for name, title in shown.items()
            }
            page.table(pd.DataFrame(cells, some.index))


def _basis(access: gpd.GeoDataFrame, asked: Asked) -> list[Basis]:
    record, people = asked.record, access.get("people_baseline", access.get("people"))
    zones = pd.DataFrame({} if people is None else {"relevance": people})
    usual = inputs_of(record, zones, asked.is_estimated)
    source = "The zones' column '{}'" if asked.points is None else "From {}"
    source = source.format(record["to"])
    rows = [
        usual["population"],
        Basis("Destinations", "given", f"{source}: {amount(asked.totals[0])} in all."),
        Basis(
            "Doors",
            "assumed",
            f"Everybody sets off from the middle of their zone{_ENDS[asked.points is None]}",
        ),
        usual["roads"],
    ]
    if "transit" in record:
        words = (
            f"The median of leaving at each minute for {record['window_minutes']} minutes, with up "
            f"to {record['max_rides']} rides. Vehicles run on time, and fares deter nobody."
        )
        rows += [usual["transit"], Basis("Journeys", "assumed", words)]
    if "walk_kmh" in record:
        rows.append(Basis("Walking", "assumed", f"{record['walk_kmh']:g} km/h, on the flat."))
    if asked.meets_traffic:
        words = "From simulated residents with geomob's own habits."
        rows += [Basis("Congestion", "estimated", words), usual["gateways"]]
    elif record["mode"] in ("car", "passenger") and "roads_sha256" in record:
        rows.append(Basis("Congestion", "assumed", "None: the roads are empty."))
    if people is not None and "cars" not in record:
        return [*rows, Basis("Cars", "assumed", f"{usual_cars():.2f} a person, in every zone.")]
    return rows + [usual["cars"]] * ("cars" in record)
