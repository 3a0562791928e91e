"""The columns that any layer of roads may have: a class, a speed, a time and a speed limit."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, counted, listing, log
from geomob.io.text.values import YES, refuse_cells, to_numbers
from geomob.roads.columns.cells import among, each, find, words, words_in
from geomob.roads.columns.classes import CARRIERS, class_kmh, class_name
from geomob.roads.columns.driving import BACKWARD, BOTH, FORWARD, Direction, Driving
from geomob.roads.columns.units import (
    FASTEST_KMH,
    KMH_PER,
    limit_kmh,
    speed_kmh,
    unit_in_name,
    unit_spelt,
)

CLASSES = (
    "highway", "fclass", "class", "road_class", "road_type", "facility_type", "type", "function",
    "category",
)  # fmt: skip
SPEEDS = (
    "kmh", "speed_kmh", "speed_kph", "kph", "speed", "avg_speed", "free_speed", "speed_mph", "mph",
)  # fmt: skip
LANES = ("lanes", "num_lanes", "nlanes")
LIMITS = ("maxspeed", "speed_limit", "speed_limit_kmh", "speed_limit_kph", "speed_limit_mph")

_UNITS = ("speed_units", "speed_unit", "speed_uom")
_HOURS_PER = {"minutes": 1 / 60, "seconds": 1 / 3600}
_ENDLESS = 10**6  # Routers that have no way to close a road give it such a cost.
_NINES, _LONG_HOURS = (999, 9999, 99_999, 999_999), 2
_SENSIBLE_KMH = 3, 200
_SIGNS_IN_MPH = (15, 25, 35, 45, 55, 65, 75)


def find_class(driving: Driving, usual: Sequence[str] = CLASSES) -> None:
    """Find each line's class, and whether it is a ferry."""
    table, name = driving.table, driving.column("road_class", usual)
    if name is not None:
        driving.kind, driving.columns["class"] = words_in(table[name], class_name), name
    elif driving.options["speeds"]:
        raise no_column(driving, "class")
    route = words(table, "route")
    is_marked = among(words(table, "is_ferry"), YES) & ~among(driving.kind, CARRIERS)
    if (is_carrier := among(route, CARRIERS)).any() or is_marked.any():
        kind = np.where(is_carrier, route, np.where(is_marked, "ferry", driving.kind))
        driving.kind = words_in(pd.Series(kind, name=name))
    driving.is_ferry = among(driving.kind, CARRIERS)


def read_class(driving: Driving, usual: Sequence[str] = CLASSES) -> None:
    """Find each line's class and the speed that goes with it. This comes before all else."""
    find_class(driving, usual)
    rate_classes(driving, class_kmh)


def rate_classes(driving: Driving, kmh_of: Callable[[str], float | None]) -> None:
    """Give each class its speed."""
    driving.class_kmh = each(driving.kind, kmh_of)
    driving.not_understood(driving.kind, np.isnan(driving.class_kmh) & np.isnan(driving.own_kmh))


def no_column(driving: Driving, what: str) -> InputError:
    """Make the error for roads that lack a column which they need."""
    names = listing(driving.table.without(driving.lines.active_geometry_name), 30)
    return InputError(
        f"No column of the roads looks like their {what}. Name one of {names} as `speed` or "
        "`road_class`, or give them a column 'minutes' or 'seconds'."
    )


def read_speed(driving: Driving, usual: Sequence[str] = SPEEDS, unit: str | None = None) -> None:
    """Read the speeds that cars drive at. ``unit`` is the format's own, if it has one."""
    if (name := driving.column("speed", usual)) is not None:
        driving.state(speeds_in(driving, name, unit))
        driving.columns["speed"] = name


def speeds_in(driving: Driving, name: str, unit: str | None = None) -> Floats:
    """Read a column of speeds as km/h."""
    column = _with_units(driving, name)
    unit = _unit_of(driving, column, unit, is_limit=False)
    if pd.api.types.is_numeric_dtype(column):
        kmh = KMH_PER[unit] * to_numbers(column)
    else:
        kmh = driving.read(words_in(column), partial(speed_kmh, unit=unit))
    is_wrong = (kmh < 0) | (kmh > FASTEST_KMH)
    refuse_cells(column, is_wrong, f", which is no speed in {unit}. Mend it, or leave it blank.")
    return kmh


def read_limits(driving: Driving, unit: str | None = None) -> None:
    """Read the speed limits, and then those that hold in one direction only."""
    for direction, usual, what in (
        (BOTH, LIMITS, "speed limit"),
        (FORWARD, ["maxspeed_forward"], "limit forward"),
        (BACKWARD, ["maxspeed_backward"], "limit backward"),
    ):
        if name := find(driving.table, usual):
            column = _with_units(driving, name)
            said, own_unit = words_in(column), _unit_of(driving, column, unit, is_limit=True)
            kmh = each(said, partial(limit_kmh, unit=own_unit))
            driving.not_understood(
                said, np.isnan(kmh) & ~among(words_in(driving.table[name]), ["0"])
            )
            np.copyto(driving.limit_kmh[direction], kmh, where=kmh > 0)
            driving.columns[what] = name


def _with_units(driving: Driving, name: str) -> pd.Series:
    """Return a column of speeds. Its bare numbers gain the unit that another column gives them."""
    column, source = driving.table[name], find(driving.table, _UNITS)
    if source is None or driving.options["speed_unit"] or unit_in_name(name):
        return column
    said = words_in(driving.table[source])
    units, has_unit = each(said, unit_spelt, object), each(said, bool, bool)
    why = ", which is no unit of speed. Mend it, or give the `speed_unit`."
    refuse_cells(driving.table[source], has_unit & pd.isna(units), why)
    driving.columns["unit of speed"] = source
    is_bare = each(words_in(column), lambda word: word[-1:].isdigit() and ":" not in word, bool)
    return column.astype(object).mask(is_bare & has_unit, column.astype(str) + units.astype(str))


def _unit_of(driving: Driving, column: pd.Series, defined: str | None, is_limit: bool) -> str:
    """Settle the unit of a column's bare numbers, and say which it is."""
    name = str(column.name)
    named, given = unit_in_name(name), driving.options["speed_unit"]
    # A format that defines the unit of its limits may be given speeds in another.
    fixed = named or (defined if is_limit else None)
    if given and fixed in (None, given):
        driving.used_options.add("speed_unit")
    if fixed:
        return fixed
    bare = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    bare, unit = bare[bare > 0], given or defined
    if len(bare) and unit:
        driving.notes.append(f"'{name}' is in {unit}.")
    elif len(bare):
        _doubt_kmh(driving, name, bare, is_limit)
    return unit or "km/h"


def _doubt_kmh(driving: Driving, name: str, numbers: Floats, is_limit: bool) -> None:
    """Say that km/h was taken, and ask if the numbers or the CRS make that unlikely."""
    doubt = None
    if np.isin(numbers, _SIGNS_IN_MPH).mean() > 0.5:
        doubt = f"Most of '{name}' ends in 5, as road signs in mph do."
    elif "foot" in driving.lines.crs.axis_info[0].unit_name:
        doubt = f"The roads are drawn in feet, so '{name}' may be in mph."
    if doubt is None:
        driving.notes.append(f"'{name}' is taken as km/h. If it is not, give its `speed_unit`.")
    elif is_limit:
        raise InputError(f"{doubt} Give the `speed_unit`: mph or km/h.")
    else:
        log.warning(f"{doubt} It is taken as km/h. If it is not, give `speed_unit` mph.")


def read_times(driving: Driving, name: str | None, unit: str, direction: Direction = BOTH) -> None:
    """Read the time to drive each line, in minutes or seconds."""
    if name is None:
        return
    hours = _hours_in(driving, name, unit, direction)
    kmh = driving.km / np.where(hours > 0, hours, np.nan)
    if len(found := kmh[(kmh > 0) & driving.are_driven()]):
        slowest, fastest = _SENSIBLE_KMH
        if not slowest <= (median := np.median(found)) <= fastest:
            raise InputError(
                f"As {unit}, '{name}' makes cars go at {median:,.3g} km/h. Name the column "
                "'minutes' or 'seconds' for what it holds, and check the roads' `crs`."
            )
    if count := (_are_stuck(driving, hours) & driving.are_driven()).sum():
        log.warning(
            f"By '{name}', {counted(count, 'road')} would take hours, at less than a walk. To "
            "close a road, make its time negative."
        )
    # A short line's time may be rounded to nothing.
    is_instant = (hours == 0) & np.isnan(driving.class_kmh) & (len(found) > 0)
    driving.state(np.where(is_instant, FASTEST_KMH, kmh.clip(max=FASTEST_KMH)), direction)
    driving.columns[unit + " back" * (direction == BACKWARD)] = name


def _hours_in(driving: Driving, name: str, unit: str, direction: Direction) -> Floats:
    """Read times as hours. One such as 9999 closes its direction, unless it is believable."""
    times = read_costs(driving, name, direction)
    hours = times * _HOURS_PER[unit]
    is_shut = np.isin(np.floor(times), _NINES) & _are_stuck(driving, hours)
    driving.close(is_shut, f"a '{name}' such as 9999", direction)
    if count := is_shut.sum():
        driving.notes.append(f"A '{name}' such as 9999 closes {counted(count, 'road')}.")
    return np.where(is_shut, np.nan, hours)


def _are_stuck(driving: Driving, hours: Floats) -> Flags:
    return (hours > _LONG_HOURS) & (driving.km < _SENSIBLE_KMH[0] * hours)


def read_costs(driving: Driving, name: str, direction: Direction) -> Floats:
    """Read a router's costs. One that is negative or endless closes the line in that direction."""
    costs = to_numbers(driving.table[name])
    is_shut = (costs < 0) | (costs >= _ENDLESS)
    driving.close(is_shut, f"a negative or endless '{name}'", direction)
    return np.where(is_shut, np.nan, costs)


def read_usual_times(driving: Driving) -> None:
    """Read a column that is named for its unit of time."""
    for unit in _HOURS_PER:
        read_times(driving, find(driving.table, [unit]), unit)


def read_added(driving: Driving, limit_unit: str | None = None) -> None:
    """Read the speeds, times and limits that any layer may have beside its format's own columns."""
    read_speed(driving)
    read_usual_times(driving)
    read_limits(driving, limit_unit)
