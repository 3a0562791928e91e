"""Lay a table of travel times out by zones, and check that it makes sense."""

from collections.abc import Hashable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, counted, listing, log
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import haversine_km
from geomob.modes import CAR, CAR_MINUTES_PER_KM, CAR_ROOT_MINUTES, MODE_NAMES
from geomob.records.trips.flows import require_matchable
from geomob.territory.matching import zones_named
from geomob.territory.naming import named
from geomob.territory.territory import Territory

_NEAR_KM, _LONG_MINUTES, _ENDLESS_MINUTES = 2, 120, 9999
# In a straight line, a slow walk is quicker than the first, and a fast train slower than the
# second. A wrong unit is off by 60 times, so it falls outside them.
_SLOWEST_KMH, _FASTEST_KMH = 2, 200
_SLOWEST_WALK_KMH = 1  # from door to door, by winding streets
_PAIRS_CHECKED = 100_000


def usual_minutes(km: Floats) -> Floats:
    """Return how long a car usually takes over some distances in a straight line."""
    return CAR_ROOT_MINUTES * np.sqrt(km) + CAR_MINUTES_PER_KM * km


def usual_km(minutes: Array) -> Floats:
    """Return how far, in a straight line, a car usually gets in some time."""
    root = np.sqrt(CAR_ROOT_MINUTES**2 + 4 * CAR_MINUTES_PER_KM * minutes) - CAR_ROOT_MINUTES
    return (root / (2 * CAR_MINUTES_PER_KM)) ** 2


def matrices_of(times: pd.DataFrame, territory: Territory) -> dict[int, Array]:
    """Lay out a table by its modes. One that names none is the car's."""
    if "mode" not in times or times.empty:
        return {CAR: _matrix_of(times, territory, None)}
    codes = times["mode"].cat.codes.to_numpy()
    return {
        int(mode): _matrix_of(times[codes == mode], territory, MODE_NAMES[mode])
        for mode in np.unique(codes)
    }


def leading_minutes(by_mode: Mapping[int, Array]) -> Array:
    """Return the car's times or, with no car, the quickest.

    A table that gives each pair just one mode, as a car here and a ferry there, is taken whole.
    """
    if len(by_mode) == 1:
        return next(iter(by_mode.values()))
    quickest = reduce(np.minimum, by_mode.values())
    routes = [np.isfinite(own).sum() - len(own) for own in (quickest, *by_mode.values())]
    return quickest if CAR not in by_mode or routes[0] == sum(routes[1:]) else by_mode[CAR]


def _matrix_of(times: pd.DataFrame, territory: Territory, mode: str | None) -> Array:
    """Lay out one mode's times. A pair that has none has no route."""
    by = f" for '{mode}'" if mode else ""
    require_matchable(times, territory, "travel times")
    origin, destination = (zones_named(territory.frame, times[end]) for end in times.columns[:2])
    is_known = np.minimum(origin, destination) != NOWHERE
    kept = is_known & (origin != destination)
    if not kept.any():
        raise InputError(
            f"No pair in `travel_times` joins two of the zones: it names "
            f"{listing(times['origin'].unique(), 3)}, and zones are {listing(territory.ids, 3)}. "
            "Choose the zones' `id`."
        )
    if not is_known.all():
        others = pd.concat(
            [times["origin"][origin == NOWHERE], times["destination"][destination == NOWHERE]]
        )
        log.warning(
            f"Left out {counted((~is_known).sum(), 'travel time')} of places that are not among "
            f"the zones: {listing(others.unique(), 5)}."
        )
    pairs, given = (origin[kept], destination[kept]), times["minutes"].to_numpy()[kept]
    _check_speed(territory, pairs, given, times.attrs, mode)
    given = _without_fillers(territory, pairs, given).astype(np.float32)
    minutes = np.full((len(territory),) * 2, np.nan, np.float32)
    minutes[pairs] = given
    if (differs := ~np.isnan(given) & (minutes[pairs] != given)).any():
        first = (named(territory, end[differs][:1]) for end in pairs)
        raise InputError(
            "`travel_times` has different times for the same pair (first: from {} to {}). Keep "
            "one time of day, and name any modes in a column 'mode'.".format(*first)
        )
    minutes = np.nan_to_num(_mirrored_if_one_way(minutes), nan=np.inf, posinf=np.inf)
    np.fill_diagonal(minutes, 0)
    report_missing_routes(territory, minutes, f", as `travel_times` gives them no time{by}")
    return minutes


def _mirrored_if_one_way(minutes: Array) -> Array:
    """Fill in the way back if no pair has a time both ways. If some do, a gap is no route."""
    has_time = (minutes > 0) & np.isfinite(minutes)
    lacks_time = has_time.T & (np.isnan(minutes) | (minutes == 0))
    if not lacks_time.any():
        return minutes
    if (has_time & has_time.T).any():
        # A router's gaps are few. So many suggest a census, which lists only the ways to work.
        if lacks_time.sum() > has_time.sum() / 4:
            log.warning(
                f"`travel_times` has no way back for {counted(lacks_time.sum(), 'pair')}. If that "
                "takes as long, set `travel_times_mirror` (in Python, mirror in read_travel_times)."
            )
        return minutes
    log.info(
        f"`travel_times` lists each pair one way only, so {counted(lacks_time.sum(), 'pair')} "
        "will take as long on the way back."
    )
    return np.where(lacks_time, minutes.T, minutes)


def _km_apart(territory: Territory, pairs: tuple[Ints, Ints], which: Flags | Ints) -> Floats:
    return haversine_km(*(axis[end[which]] for end in pairs for axis in territory.anchors))


def _check_speed(
    territory: Territory,
    pairs: tuple[Ints, Ints],
    minutes: Floats,
    reading: Mapping[Hashable, Any],
    mode: str | None,
) -> None:
    """Say how fast the times are, and refuse a senseless speed unless the user gave the unit."""
    rows = np.flatnonzero(minutes > 0)
    rows = rows[:: len(rows) // _PAIRS_CHECKED + 1]
    # Placeholders must not count, but long times in seconds may all look like them.
    if (is_real := minutes[rows] < _ENDLESS_MINUTES).any():
        rows = rows[is_real]
    if not len(rows):
        return
    kmh = np.median(60 * _km_apart(territory, pairs, rows) / minutes[rows])
    by = f" for '{mode}'" if mode else ""
    found = (
        f"Read as {reading.get('unit', 'minutes')}, the `travel_times`{by} make a median speed "
        f"of {kmh:,.{1 if kmh >= 1 else 2}f} km/h in a straight line."
    )
    if (_SLOWEST_WALK_KMH if mode == "walk" else _SLOWEST_KMH) <= kmh <= _FASTEST_KMH:
        log.info(found)
    elif reading.get("unit_is_given"):
        log.warning(f"{found} That is hard to believe. Check their unit, and the zones' ids.")
    else:
        raise InputError(
            f"{found} Set `travel_times_unit` to seconds, minutes or hours, whichever they are in "
            "(in Python, the unit of read_travel_times)."
        )


def _without_fillers(territory: Territory, pairs: tuple[Ints, Ints], minutes: Floats) -> Floats:
    """Spell no route as infinity. A 0 between far zones stands for a missing time, which is NaN."""
    is_filler = minutes == 0
    is_filler[is_filler] = _km_apart(territory, pairs, is_filler) > _NEAR_KM
    is_endless = minutes >= _ENDLESS_MINUTES
    is_nines = _are_nines(minutes)
    for cells, text in (
        (is_nines, "of 999 minutes, far above all the others, as no route"),
        (is_filler, f"of 0 between zones over {_NEAR_KM} km apart as missing"),
        (is_endless, f"of {_ENDLESS_MINUTES:,} minutes or more as no route"),
    ):
        if cells.any():
            log.warning(f"Took {counted(cells.sum(), 'travel time')} {text}.")
    return np.where(
        is_filler, np.nan, np.where(is_endless | is_nines | np.isnan(minutes), np.inf, minutes)
    )


def _are_nines(minutes: Floats) -> Flags:
    """Find 999 where it stands for no route, and warn of any other time that stands as far out."""
    longest = minutes.max(initial=0, where=minutes < _ENDLESS_MINUTES)
    next_longest = minutes.max(initial=0, where=minutes < longest)
    stands_out = (minutes == longest) & (longest > _LONG_MINUTES and 0 < next_longest < longest / 2)
    if stands_out.any() and int(longest) != 999:
        log.warning(
            f"Kept {counted(stands_out.sum(), 'travel time')} of {longest:,.0f} minutes, though no "
            f"other is over {next_longest:,.0f}. If that stands for no route, leave it blank."
        )
    return stands_out & (int(longest) == 999)


def report_missing_routes(territory: Territory, minutes: Array, why: str = "") -> None:
    """Count the pairs with no route, and name the zones that lack the most."""
    missing = np.isinf(minutes)
    if not missing.any():
        return
    lacking = missing.sum(axis=0) + missing.sum(axis=1)
    worst = np.argsort(-lacking, kind="stable")
    worst = worst[: max(np.count_nonzero(lacking > np.median(lacking)), 1)]
    ends = np.divmod(np.array([np.argmax(missing)]), len(territory))
    log.warning(
        f"{missing.sum():,} of {missing.size - len(missing):,} pairs of zones have no route{why}, "
        f"such as from {named(territory, ends[0])} to {named(territory, ends[1])}. The most cut "
        f"off: {named(territory, worst)}."
    )
