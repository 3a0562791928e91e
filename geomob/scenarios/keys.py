"""The checks on a change's keys. Each takes a name and a value, and returns the value tidied."""

import dataclasses
import os
import re
from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd

from geomob.errors import InputError, require_between, require_choice
from geomob.modes import CAR, MODE_NAMES
from geomob.records.table import ACTIVITIES

AWAY_FROM_HOME = tuple(ACTIVITIES.categories[1:])
DAY_MINUTES = 24 * 60

_TIME = r"((?:[01]?\d|2[0-3]):[0-5]\d|24:00)"
_HOURS = re.compile(rf"{_TIME} *[-–] *{_TIME}")


def key(check: Callable[[str, Any], object]) -> Any:
    """Declare a key of a kind. It is None unless it is given."""
    return dataclasses.field(default=None, metadata={"check": check})


def between(least: float, most: float) -> Callable[[str, float], float]:
    """Take a number within closed bounds."""

    def check(name: str, value: float) -> float:
        require_between(name, value, least, most)
        return value

    return check


as_kmh, as_lanes = between(1, 400), between(1, 20)


def as_text(name: str, value: object) -> str:
    """Take text."""
    if not isinstance(value, str):
        raise InputError(f"`{name}` must be text.")
    return value


def as_crs(name: str, value: object) -> str:
    """Take a CRS, or its EPSG number."""
    return f"EPSG:{value}" if isinstance(value, int) else as_text(name, value)


def as_file(name: str, value: object) -> object:
    """Take a path. In a scenario's file, it is relative to that file."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{name}` must name a file.")
    return value


def as_list(name: str, values: Any) -> tuple[object, ...]:
    """Take one value or several."""
    listed = tuple(values) if pd.api.types.is_list_like(values) else (values,)
    if not listed or not all(map(pd.api.types.is_scalar, listed)):
        raise InputError(f"`{name}` must be a plain list with something in it.")
    return listed


def as_activities(name: str, values: object) -> tuple[str, ...]:
    """Take activities away from home, in any letter case."""
    activities = tuple(str(own).lower() for own in as_list(name, values))
    for activity in activities:
        require_choice(name, activity, AWAY_FROM_HOME)
    return activities


def as_modes(name: str, values: object) -> tuple[str, ...]:
    """Take modes that have a network of their own, in any letter case."""
    modes = tuple(str(own).lower() for own in as_list(name, values))
    for mode in modes:
        require_choice(name, mode, MODE_NAMES[: CAR + 1])
    return modes


def as_count(name: str, value: float) -> float:
    """Take a number of people or jobs."""
    require_between(name, value, 0, 1e9)
    if isinstance(value, float) and 0 < value < 1000:  # 2.500 is read as 2.5.
        raise InputError(f"`{name}` must be a whole number, with no mark between its thousands.")
    return value


def as_hours(name: str, value: object) -> str:
    """Take the hours of a day, which may run past midnight."""
    found = _HOURS.fullmatch(value.strip()) if isinstance(value, str) else None
    if not found or len({minutes % DAY_MINUTES for minutes in minutes_in(str(value))}) == 1:
        raise InputError(
            f'`{name}` must be two different times, like "22:00-05:00", not {value}. For two spans '
            "a day, write the change twice."
        )
    return "-".join(time.zfill(5) for time in found.groups())


def minutes_in(hours: str) -> list[int]:
    """Return when such hours start and end, in minutes from midnight."""
    return [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", hours)]


def as_time(name: str, value: object) -> pd.Timestamp:
    """Take a date or a time."""
    time = pd.NaT
    if isinstance(value, str | date):
        time = pd.to_datetime(value, format="ISO8601", errors="coerce")
    if time is pd.NaT:
        raise InputError(f"`{name}` must be like 2025-01-13 or 2025-01-13T08:00:00, not {value}.")
    return time
