"""The minutes and kilometres from door to door, by any mode: from zones to zones or to points."""

import datetime as dt
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast
from zoneinfo import ZoneInfo

import numpy as np

from geomob.compiled import Array, Floats
from geomob.engine.options import RunOptions
from geomob.engine.run import DEFAULT_START, Run
from geomob.errors import InputError, log, require_between, require_choice, require_whole
from geomob.geo.sphere import unit_vectors
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.models.daily.modes.congestion import layer_by_hour
from geomob.models.daily.mover import DailyMover
from geomob.modes import MODE_NAMES
from geomob.options import picked
from geomob.region.region import Region
from geomob.region.transit import STRAIGHT_WALKS
from geomob.routing.matrices import matrix
from geomob.scenarios.placing import place_at_once, place_scenario
from geomob.scenarios.roads import ChangedRoads, InForce
from geomob.scenarios.scenario import Change, Scenario
from geomob.settlement.towns import say_estimate
from geomob.simulation.simulation import Simulation
from geomob.transit.departure import moment_of, parsed
from geomob.transit.feed import Feed
from geomob.transit.matrix import transit_matrix
from geomob.transit.timetable import Lines
from geomob.transit.walks import Walking

ONLY_FOR = dict.fromkeys(("transit", "window_minutes", "max_rides"), ("transit",)) | {
    "walk_kmh": ("walk", "bike", "transit"),
    "depart": ("car", "passenger", "transit"),
}


def door_to_door(
    region: Region,
    options: Mapping[str, Any],
    *,
    to_zones: bool = True,
    to_points: Floats | None = None,
    changes: Sequence[Change] = (),
    workers: int | None = None,
) -> tuple[Array, Array]:
    """Return the minutes and km from each zone to each destination, or infinity.

    The destinations are the zones, unless that is turned off, and then any unit vectors. A zone is
    0 from itself. ``options`` come from ``with_moment``, and ``changes`` are all in force.
    """
    placed = place_at_once(changes, region) if changes else None
    points = unit_vectors(*region.territory.anchors)
    roads = InForce(placed.roads if placed else ChangedRoads(), region)
    zones, walk_kmh = len(points), options["walk_kmh"]
    if to_points is not None:
        points = np.concatenate([points, to_points])
    starts, ends = np.arange(zones), np.arange(0 if to_zones else zones, len(points))
    if options["mode"] == "transit":
        if not (streets := "roads" in region.inputs and roads):
            log.info(STRAIGHT_WALKS)
        if lines := _lines(region, [*placed.lines.values()] if placed else []):
            walking = Walking(lines.vectors, points, streets, walk_kmh, workers)
            search = options["depart"], options["window_minutes"], options["max_rides"]
            return transit_matrix(lines, walking, starts, ends, *search, workers)
        minutes, km = Walking(points[:0], points, streets, walk_kmh, workers).matrix(starts, ends)
    else:
        mode, depart = MODE_NAMES.index(options["mode"]), options["depart"]
        slowing = None if depart is None else _slowing_at(depart, region, changes, workers)
        router = roads.router(points, (mode,), walk_kmh, workers, slowing)
        minutes, km = matrix(router, mode, starts, ends, workers)
    if to_zones:
        minutes[starts, starts] = km[starts, starts] = 0
    return minutes, km


def _lines(region: Region, drawn: Sequence[Feed]) -> Lines | None:
    """A place whose first line is a scenario's has none without it, and people walk."""
    transit = region.inputs.get("transit")
    return Lines(transit.feeds if transit else (), drawn) if drawn else transit and transit.lines


def require_used(
    options: Mapping[str, Any], named: Collection[str], known: Collection[str]
) -> None:
    """Check what was set. Of the inputs that are ``known``, those not ``named`` may go unused."""
    mode = options.get("mode")
    if mode is not None:
        require_choice("mode", mode, MODE_NAMES)
    for name, modes in ONLY_FOR.items():
        if mode not in modes and (name in options or name in named):
            raise InputError(f"`{name}` applies only if `mode` is {' or '.join(modes)}.")
    require_whole("window_minutes", options.get("window_minutes", 1), 1, 720)
    require_whole("max_rides", options.get("max_rides", 1), 1, 8)
    require_between("walk_kmh", options.get("walk_kmh", 1), 1, 10)
    if mode != "transit":
        if "roads" not in known:
            raise InputError("Give the `roads`: an OpenStreetMap extract, or a layer of lines.")
    elif "transit" not in known:
        raise InputError("Give the timetable as `transit`: a GTFS feed's zip or folder.")
    elif "depart" not in options:
        raise InputError('Say when people `depart`, such as "08:00" or "2024-05-13 08:00".')
    if "depart" in options:
        parsed(options["depart"])


def with_moment(region: Region, options: Mapping[str, Any]) -> dict[str, Any]:
    """Turn any `depart` into a time or, for transit, a moment at which every feed runs."""
    if options.get("depart") is None:
        return dict(options)
    if options["mode"] != "transit":
        return {**options, "depart": parsed(options["depart"])}
    depart = parsed(options["depart"])
    if transit := region.inputs.get("transit"):
        return {**options, "depart": moment_of(depart, transit.feeds, transit.clock)}
    if isinstance(depart, dt.time):  # A new line is the same on every day.
        depart = dt.datetime.combine(DEFAULT_START, depart)
    return {**options, "depart": moment_of(depart, [], ZoneInfo(region.clocks[0][0]))}


def _slowing_at(
    depart: dt.datetime | dt.time, region: Region, changes: Sequence[Change], workers: int | None
) -> Floats | None:
    """Return how the default residents' traffic slows each link. A time alone is on a weekday."""
    if isinstance(depart, dt.datetime) and depart.tzinfo:
        depart = depart.astimezone(ZoneInfo(region.clocks[0][0]))
    model, weekday = DailyEPR(), depart.weekday() if isinstance(depart, dt.datetime) else 0
    if not (layer := layer_by_hour(WEEKENDS[model.weekend])[weekday, depart.hour]):
        return None
    if region.territory.is_points and not region.territory.has_relevance:
        raise InputError("Congestion at `depart` comes from residents. Give the `relevance`.")
    run = Run.checked(region, model, picked(RunOptions, {"seed": 0, "workers": workers}), None)
    if run.is_estimated:
        say_estimate(run.territory.relevance.sum())
    timeless = Scenario([Change(**vars(own.meaning().timeless)) for own in changes])
    placed = place_scenario(timeless, run) if changes else None
    return cast(DailyMover, Simulation(model, run, placed).mover).slowing[layer]
