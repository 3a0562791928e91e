"""``accessibility``: what each zone can reach, and what a scenario does to that."""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.access.changes import (
    Travelling,
    bearing,
    in_force,
    is_timed,
    newcomers,
    numbered,
)
from geomob.access.checks import checked_travelling, hours_in
from geomob.access.destinations import Destinations, To, destinations_of
from geomob.access.options import INPUTS, AccessOptions
from geomob.access.people import is_estimated, residents_of, shares_without_car
from geomob.access.reach import Counter, Reach
from geomob.access.result import KEY, Asked, at_hour
from geomob.compiled import Floats
from geomob.errors import InputError, log
from geomob.files import AnyPath, source_of
from geomob.notices import CREDIT, IS_REAL, Notices
from geomob.options import changed, with_options
from geomob.region.region import Region, files_of, region_of
from geomob.resources import stage
from geomob.roads.reader import Roads
from geomob.roads.routes import DECIMALS, require_few_zones
from geomob.scenarios.placing import built_in
from geomob.scenarios.scenario import Change, Scenario, scenario_of
from geomob.simulation.door_to_door import ONLY_FOR, with_moment
from geomob.simulation.record import run_record
from geomob.territory.naming import holds_names
from geomob.territory.territory import Zones
from geomob.transit.departure import parsed
from geomob.travel.reader import TravelTimes


@stage("Finding what is in reach")
@with_options
def accessibility(
    region: Zones,
    to: To | None = None,
    *,
    scenario: Scenario | AnyPath | None = None,
    roads: Roads | None = None,
    transit: AnyPath | Sequence[AnyPath] | None = None,
    travel_times: TravelTimes | None = None,
    population: pd.DataFrame | AnyPath | None = None,
    jobs: str | None = None,
    cars: str | None = None,
    gateways: pd.DataFrame | AnyPath | None = None,
    workers: int | None = None,
    **options: Unpack[AccessOptions],
) -> gpd.GeoDataFrame:
    """Count what each zone can reach in some minutes, and find the time to the nearest.

    The times are those of ``travel_times`` for the same ``mode``. A zone's own amount counts, and
    so does a trip of exactly ``within_minutes``.

    Parameters
    ----------
    region : GeoDataFrame or Region
        Zones or places, from whose middles people set off. Their relevance is their people.
    to : str, path or GeoDataFrame, optional
        A column of the zones, or a layer of points. By default, the region's ``jobs``.
    scenario : Scenario or path, optional
        Changes to compare with the baseline. All hold, unless ``depart`` is outside their times.
    roads, transit, travel_times, population, jobs, cars, gateways : optional
        As in ``Region``, whose own are the default.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    GeoDataFrame
        By zone: ``reachable``, ``nearest_minutes`` (NaN with no route), ``people`` and
        ``people_without_car`` if the people are known, and ``own_amount`` if ``to`` is a column.
        With a scenario these are its values, beside ``reachable_baseline``,
        ``reachable_difference``, the same two for the nearest, and ``people_baseline``. Give the
        frame to ``headlines``, ``write_access`` or ``write_report``.

    Notes
    -----
    The ``mode`` is transit if there is a timetable, and otherwise the car. Points may lie beyond
    the zones, and a polygon counts at its middle. ``people_without_car`` follows the daily model's
    rule, and includes children.

    Each kind of change has its own effect, and any other is named in a warning:

    - ``close_roads`` and ``new_roads`` alter the times of their ``modes``. Transit keeps its
      timetable, and only its walks change.
    - ``change_roads`` alters a car's times. Its ``lanes`` matter only with ``depart``.
    - ``new_line`` alters the times by transit. With no timetable it is the only line, and the
      baseline is the walk.
    - ``attract`` with ``jobs``, and ``move_jobs``, alter the amounts, if those are the region's
      ``jobs`` or are called so. A site is a destination at its own point, and jobs leave their
      zones in proportion.
    - ``new_homes`` alters the people.

    A car with ``depart`` also meets the traffic of new homes and jobs. A change with ``daily``
    holds if ``depart`` is in its hours, and one with ``start`` or ``end`` if ``depart`` has a date
    between them. Where ``depart`` says too little, the change holds.

    Examples
    --------
    >>> roads = "sample_data/invented_roads.geojson"
    >>> access = geomob.accessibility(zones.set_index("name"), "population", roads=roads)
    >>> access.loc["Capraia Isola", ["reachable", "people"]].astype(float).tolist()
    [370.0, 370.0]
    """
    keywords = {"roads": roads, "transit": transit, "travel_times": travel_times}
    keywords |= {"population": population, "jobs": jobs, "cars": cars, "gateways": gateways}
    named = [name for name, value in keywords.items() if value is not None]
    sources = [*files_of(region, keywords), source_of(scenario)]
    region = region_of(region, keywords)
    scenario = None if scenario is None else scenario_of(scenario)
    require_few_zones(len(region.territory))
    travelling = checked_travelling(region, changed(AccessOptions, options), named, scenario)
    goal = destinations_of(to, options["amount"], region)
    if jobs is not None and not (goal.are_jobs or travelling.meets_traffic):
        raise InputError("`jobs` applies only if it is `to`, or to a car that is given `depart`.")
    if travelling.is_by_table and goal.points is not None:
        raise InputError("`travel_times` reach only zones. Give a column as `to`, or `roads`.")
    if travelling.mode == "transit" and not (travelling.is_by_table or "transit" in region.inputs):
        log.warning("With no `transit`, the new line is the only one, and today everybody walks.")

    people = residents_of(region)
    changes = bearing(scenario, travelling, goal) if scenario else {}
    chosen: dict[str, Any] = {**options, "mode": travelling.mode}
    asked = chosen["depart"] and parsed(chosen["depart"])
    chosen = with_moment(region, chosen)
    counter = Counter(region, goal, travelling, changes, chosen, workers)

    def count(hour: int | None) -> tuple[Reach, Reach]:
        # The busy day that a time alone is given says nothing of a change's dates.
        holding = in_force(changes, _at(asked, hour), region)
        return counter.both(_at(chosen["depart"], hour), holding)

    holding = in_force(changes, asked, region)
    _say_times(changes, holding, asked)
    amounts, more = counter.sites.amounts(holding), newcomers(holding, region)
    if people is None and more.any():
        raise InputError("The scenario adds people, so give the zones' own as `relevance`.")
    with numbered(changes if chosen["hourly"] else holding) as listed:
        built = built_in(region, listed) if listed else None  # Its faults come before any search.
    before, after = count(None)
    columns = _columns(before, after, scenario is not None)
    if people is not None:
        columns["people"] = people + more
        columns |= {"people_baseline": people} if scenario else {}
        columns["people_without_car"] = columns["people"] * shares_without_car(region, people)
    if goal.points is None:
        columns["own_amount"] = amounts[: len(region.territory)]
    hours = hours_in(chosen["hourly"]) if chosen["hourly"] else range(0)
    for hour in hours:
        usual, then = (before, after) if _at(asked, hour) == asked else count(hour)
        columns[at_hour(hour)] = then.amount
        columns |= {f"{at_hour(hour)}_difference": then.amount - usual.amount} if scenario else {}

    everything = dict(enumerate(scenario.changes)) if scenario else {}
    sources += [source_of(to), *(scenario.files() if scenario else ())]
    about = Asked(
        _record(region, goal, travelling, chosen, scenario),
        list(columns),
        goal.unit,
        [float(goal.amounts.sum()), float(amounts.sum())],
        list(hours),
        is_estimated(region),
        travelling.meets_traffic,
        [str(own) for own in holding.values()] if scenario else None,
        [str(own) for number, own in everything.items() if number not in holding],
        scenario.name if scenario else None,
        [str(own) for own in sources if own],
        goal.points,
        built,
    )
    return _frame(region, columns, about)


def _at(depart: Any, hour: int | None) -> dt.datetime | dt.time | None:
    return depart if hour is None else depart.replace(hour=hour, minute=0, second=0, microsecond=0)


def _say_times(changes: dict[int, Change], holding: dict[int, Change], depart: object) -> None:
    for number, change in changes.items():
        is_dated = change.start is not None or change.end is not None
        if number not in holding:
            log.warning(f"Change {number + 1} ({change.kind}) does not hold at `depart`.")
        elif is_timed(change) and not (isinstance(depart, dt.datetime) if is_dated else depart):
            log.info(
                f"Change {number + 1} ({change.kind}) is taken to hold. To judge that, give "
                f"`depart` a {'date' if is_dated else 'time'}."
            )


def _columns(before: Reach, after: Reach, has_scenario: bool) -> dict[str, Floats]:
    columns = {"reachable": after.amount, "nearest_minutes": after.nearest_minutes}
    if not has_scenario:
        return columns
    later = np.round(after.nearest_minutes - before.nearest_minutes, DECIMALS)
    # With no route either way nothing changes. With a route only one way, no number says how much.
    later[np.isnan(after.nearest_minutes) & np.isnan(before.nearest_minutes)] = 0
    return columns | {
        "reachable_baseline": before.amount,
        "reachable_difference": after.amount - before.amount,
        "nearest_minutes_baseline": before.nearest_minutes,
        "nearest_minutes_difference": later,
    }


def _record(
    region: Region,
    goal: Destinations,
    travelling: Travelling,
    options: Mapping[str, Any],
    scenario: Scenario | None,
) -> dict[str, Any]:
    """Describe the count in plain values, with the inputs that it used and their credits."""
    mode, is_by_table = travelling.mode, travelling.is_by_table
    record = run_record({}, region.territory) | dict(options) | goal.record
    record["depart"] = options["depart"] and options["depart"].isoformat()
    unused = {name for name, modes in ONLY_FOR.items() if is_by_table or mode not in modes}
    unused = unused - {"depart"} | {"transit_days", "roads" if is_by_table else "travel_times"}
    notices = Notices().including(region.attrs)
    if goal.points is not None:
        notices = notices.including(goal.points.attrs)
    if not region.territory.has_relevance and "population" in region.inputs:
        notices = notices.including(region.peopled(False).attrs)
    if not travelling.meets_traffic:  # Residents' traffic depends on all that a region knows.
        unused |= region.inputs.keys() - set(INPUTS) | {"gateways"}
    for name in region.inputs:
        if name not in unused:
            record |= region.inputs[name].record
            notices = notices.including(record)
    if scenario:
        record["scenario"] = json.dumps(scenario.as_table(), default=str, ensure_ascii=False)
    record |= {CREDIT: notices.fields().get(CREDIT), IS_REAL: notices.is_real or None}
    return {name: own for name, own in record.items() if own is not None and name not in unused}


def _frame(region: Region, columns: dict[str, Floats], about: Asked) -> gpd.GeoDataFrame:
    """Lay the columns out beside the zones' names and shapes."""
    zones, ids = region.territory.frame, region.territory.ids.rename("zone")
    names = {own: zones[own].array for own in zones if own != "zone" and holds_names(zones[own])}
    frame = gpd.GeoDataFrame(names | columns, ids, geometry=zones.geometry.array.copy())
    shown = ("mode", "within_minutes", "depart", CREDIT, IS_REAL)
    frame.attrs = {name: about.record[name] for name in shown if name in about.record}
    frame.attrs[KEY] = about.as_text()
    return frame
