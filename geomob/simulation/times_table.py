"""The minutes and kilometres between all zones, as a table."""

import datetime as dt
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats
from geomob.engine.options import RunOptions
from geomob.engine.run import Run
from geomob.errors import InputError, log, require_between, require_choice, require_whole
from geomob.files import AnyPath
from geomob.geo.sphere import unit_vectors
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.models.daily.modes.congestion import layer_by_hour
from geomob.modes import MODE_NAMES
from geomob.notices import CREDIT
from geomob.options import changed, picked, with_options
from geomob.region.region import Region, region_of
from geomob.region.transit import STRAIGHT_WALKS
from geomob.roads.reader import Roads
from geomob.roads.routes import DECIMALS, require_few_zones
from geomob.routing.matrices import matrix
from geomob.settlement.towns import say_estimate
from geomob.territory.territory import Zones
from geomob.transit.departure import moment_of, parsed
from geomob.transit.matrix import transit_matrix
from geomob.transit.options import ModeOptions
from geomob.transit.walks import Walking
from geomob.travel.times import report_missing_routes

_ONLY_FOR = dict.fromkeys(("transit", "window_minutes", "max_rides"), ("transit",)) | {
    "walk_kmh": ("walk", "bike", "transit"),
    "depart": ("car", "passenger", "transit"),
}


@with_options
def travel_times(
    tessellation: Zones,
    roads: Roads | None = None,
    *,
    transit: AnyPath | Sequence[AnyPath] | None = None,
    workers: int | None = None,
    **options: Unpack[ModeOptions],
) -> pd.DataFrame:
    """Find the quickest way from each zone to each: by car in free traffic, or by any ``mode``.

    A mode's times are from door to door, with parking, walks and waits. That of transit is the
    median over a window of departures, or the walk if that is quicker. A car that is given
    ``depart`` meets the congestion of the default residents at that hour.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places. A route joins the roads that are nearest to their middles.
    roads : path or GeoDataFrame, optional
        An OpenStreetMap extract, or lines with a speed or a class. See ``read_roads``. By default,
        those of the region. Transit can do without: walks are then 1.3 times the straight line.
    transit : path or list of paths, optional
        GTFS feeds, each a zip or a folder. By default, those of the region.
    workers : int, optional
        Threads or processes to use. By default, one for each core.

    Returns
    -------
    DataFrame
        ``origin``, ``destination``, ``minutes`` and ``km``, for every pair. Both are 0 from a zone
        to itself, and NaN where there is no route. ``attrs`` has any ``mode``, and ``depart``.

    Examples
    --------
    >>> times = geomob.travel_times(zones.set_index("name"), "sample_data/invented_roads.geojson")
    >>> times.set_index(["origin", "destination"]).loc["Piombino", "Portoferraio"].round().tolist()
    [78.0, 34.0]
    >>> towns = zones.set_index("name").loc[["Prato", "Empoli"]]
    >>> feed = "sample_data/invented_gtfs"
    >>> times = geomob.travel_times(towns, mode="transit", transit=feed, depart="08:00")
    >>> round(times["minutes"][1])
    74
    """
    given = {"roads": roads, "transit": transit}
    named = [name for name, value in given.items() if value is not None]
    inherited = tessellation.inputs if isinstance(tessellation, Region) else ()
    require_used(changed(ModeOptions, options), named, [*named, *inherited])
    region, mode = region_of(tessellation, given), options["mode"]
    territory, count = region.territory, len(region.territory)
    require_few_zones(count)
    chosen = with_moment(region, options)
    by_road = region.inputs.get("roads")
    if mode is None:
        minutes, km = region.inputs["roads"].routes.matrix(workers=workers)
    else:
        minutes, km = _door_to_door(region, chosen, workers)
    report_missing_routes(territory, minutes)

    ids = territory.ids
    columns = {"origin": ids.repeat(count), "destination": ids[np.tile(np.arange(count), count)]}
    for name, values in (("minutes", minutes), ("km", km)):
        values[np.isinf(values)] = np.nan
        np.fill_diagonal(values, 0)
        columns[name] = values.ravel().astype(np.float64).round(DECIMALS)
    times = pd.DataFrame(columns, copy=False)
    attrs = {
        CREDIT: by_road and by_road.routes.credit,
        "mode": mode,
        "depart": chosen["depart"] and chosen["depart"].isoformat(),
    }
    times.attrs.update({name: value for name, value in attrs.items() if value})
    return times


def require_used(
    options: Mapping[str, Any], named: Collection[str], known: Collection[str]
) -> None:
    """Check what was set. Of the inputs that are ``known``, those not ``named`` may go unused."""
    mode = options.get("mode")
    if mode is not None:
        require_choice("mode", mode, MODE_NAMES)
    for name, modes in _ONLY_FOR.items():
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
    transit = region.inputs["transit"]
    return {**options, "depart": moment_of(parsed(options["depart"]), transit.feeds, transit.clock)}


def _slowing_at(
    depart: dt.datetime | dt.time, region: Region, workers: int | None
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
    return model.mover(run).slowing[layer - 1]


def _door_to_door(
    region: Region, options: Mapping[str, Any], workers: int | None
) -> tuple[Array, Array]:
    points, roads = unit_vectors(*region.territory.anchors), region.inputs.get("roads")
    walk_kmh = options["walk_kmh"]
    if options["mode"] != "transit":
        mode, each = MODE_NAMES.index(options["mode"]), np.arange(len(points))
        slowing = (
            None if options["depart"] is None else _slowing_at(options["depart"], region, workers)
        )
        router = region.inputs["roads"].router(points, (mode,), [{}], walk_kmh, workers, [slowing])
        return matrix(router._replace(layer=router.layer[1:]), mode, each, each, workers)
    if roads is None:
        log.info(STRAIGHT_WALKS)
    lines = region.inputs["transit"].lines
    walking = Walking(lines.vectors, points, roads, walk_kmh, workers)
    search = options["depart"], options["window_minutes"], options["max_rides"]
    return transit_matrix(lines, walking, len(points), *search, workers)
