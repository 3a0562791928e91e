"""Who may use each road and ferry, which depend on each other, and how long a crossing takes.

A ferry carries cars if its access says so, or if ``ferry`` names a class of road. One that names
only walkers or cyclists does not, and one that says nothing does if a road meets it at both ends. A
minor road for customers, or by permit, is open only if it leads onto a car ferry. In an extract, a
ferry's relation gives any duration or access that it lacks.
"""

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.roads.columns import tags
from geomob.roads.columns.cells import among, each, words
from geomob.roads.columns.classes import CLASS_KMH, class_kmh
from geomob.roads.columns.driving import BOARDING_HOURS, Driving
from geomob.roads.columns.shapes import ends_of, lengths_km
from geomob.roads.columns.units import duration_hours

_FASTEST_CROSSING_KMH = 160


def read_access(driving: Driving, merged: bool = False) -> Flags:
    """Close what is not open to any car, and mark the ferries that do not say whom they carry."""
    access, deciding = tags.access_of(driving, merged)
    for said, decides in deciding:
        driving.close(decides & (access == tags.BARRED), said)
    is_silent = _close_boats(driving, np.isnan(np.fmax(*access)))
    # A quay is open to a ferry's customers, but no car park is a short cut.
    is_limited = (access == tags.FOR_PASSENGERS).any(axis=0) & ~driving.is_ferry
    is_minor = ~(driving.class_kmh > CLASS_KMH["tertiary"])
    is_limited &= ~_are_quays(driving, is_limited & is_minor & driving.are_driven())
    for said, decides in deciding:
        driving.close(decides & (access == tags.FOR_PASSENGERS) & is_limited, said)
    return is_silent


def _close_boats(driving: Driving, has_no_access: Flags) -> Flags:
    """Close the ferries that name only walkers and cyclists."""
    table, is_boat = driving.table, driving.is_ferry & ~among(driving.kind, ["shuttle_train"])
    if not is_boat.any():
        return is_boat
    kind = words(table, "ferry")

    def allow(*names: str) -> Flags:
        return np.any([tags.access_in(words(table, name)) > tags.BARRED for name in names], axis=0)

    for_cars = allow(*tags.ACCESS[:-1], "hgv") | among(kind, [*CLASS_KMH, "track"])
    for_walkers = each(kind, lambda text: class_kmh(text) == 0 or text == "tourist", bool)
    for_walkers |= has_no_access & allow("foot", "bicycle")
    driving.close(is_boat & for_walkers & ~for_cars, "a ferry with no cars")
    return is_boat & ~for_cars


def close_unlanded(driving: Driving, is_silent: Flags) -> None:
    """Close the ferries that say nothing of cars, unless cars can both board and leave them."""
    is_driven = driving.are_driven()
    if not (is_silent := is_silent & is_driven).any():
        return
    group, points, owner = _groups(driving, is_silent)
    landings = pd.DataFrame({"group": group[owner], "point": points})
    landings = landings[_lie_on(driving, points, is_driven & ~is_silent)].drop_duplicates()
    is_silent[is_silent] = np.bincount(landings["group"], minlength=len(group))[group] < 2
    driving.close(is_silent, "a ferry with no road at one end")


def _are_quays(driving: Driving, is_limited: Flags) -> Flags:
    """Mark those of some roads that lead, alone or through each other, onto a car ferry."""
    is_quay, ferries = np.zeros_like(is_limited), driving.is_ferry & driving.are_driven()
    if is_limited.any() and ferries.any():
        group, points, owner = _groups(driving, is_limited)
        is_quay[is_limited] = np.isin(group, group[owner[_lie_on(driving, points, ferries)]])
    return is_quay


def _points(driving: Driving, rows: Flags) -> tuple[Array, Ints]:
    xy, owner = shapely.get_coordinates(driving.lines.geometry.to_numpy()[rows], return_index=True)
    return xy[:, 0] + 1j * xy[:, 1], owner


def _lie_on(driving: Driving, points: Array, rows: Flags) -> Flags:
    theirs = _points(driving, rows)[0]
    return np.isin(points, theirs[pd.Index(theirs.real).isin(points.real)])


def _groups(driving: Driving, rows: Flags) -> tuple[Ints, Array, Ints]:
    """Number some lines alike where they join. Also return their points, and each one's line."""
    points, owner = _points(driving, rows)
    node = rows.sum() + pd.factorize(points)[0]
    links = coo_array((np.ones(len(node), np.bool_), (owner, node)), shape=(node.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][: rows.sum()], points, owner


def read_durations(driving: Driving) -> None:
    """Give each ferry the speed of its timetable."""
    if not driving.is_ferry.any():
        return
    kmh = _timetabled_kmh(driving, driving.is_ferry)
    driving.not_understood(words(driving.table, "duration"), driving.is_ferry & np.isnan(kmh))
    driving.state(kmh)


def _timetabled_kmh(driving: Driving, is_ferry: Flags) -> Floats:
    kmh = np.full(len(driving.table), np.nan)
    hours = each(words(driving.table, "duration"), duration_hours)[is_ferry]
    kmh[is_ferry] = lengths_km(driving.lines.geometry[is_ferry]) / hours
    kmh[kmh > _FASTEST_CROSSING_KMH] = np.nan  # Such as hours that were written as minutes.
    return kmh


def passengers_minutes(driving: Driving, is_ferry: Flags) -> Floats:
    """Return each ferry's time each way for walkers and cyclists, with the wait for it."""
    km = lengths_km(driving.lines.geometry[is_ferry])
    timetabled = _timetabled_kmh(driving, is_ferry)[is_ferry]
    usual = each(driving.kind, CLASS_KMH.get)[is_ferry]
    sailing = km / np.where(
        timetabled > 0, timetabled, np.nan_to_num(usual, nan=CLASS_KMH["ferry"])
    )
    hours = sailing + BOARDING_HOURS * _landings(driving, is_ferry) / 2
    # A speed or a time that the user gave is for the whole passage, unless it is the timetable's.
    stated = np.where(driving.stated_kmh > 0, driving.stated_kmh, driving.stated_kmh[::-1])
    given = np.where(driving.own_kmh > 0, driving.own_kmh, stated)[:, is_ferry]
    is_given = (given > 0) & ~np.isclose(given, timetabled, rtol=1e-3)
    minutes = np.full((2, len(is_ferry)), np.nan)
    minutes[:, is_ferry] = 60 * np.where(is_given, km / given.clip(1e-9), hours)
    return minutes


def _landings(driving: Driving, is_ferry: Flags) -> Ints:
    """Count each ferry's ends, but for those where it only goes on as another line."""
    xy, rows = ends_of(driving.lines.geometry[is_ferry])
    ends = (xy[:, 0] + 1j * xy[:, 1])[rows]
    # Its twin for the way back leads to the same point, and so does not go on.
    onward = pd.DataFrame({"here": ends.ravel(), "there": ends[::-1].ravel()}).drop_duplicates()
    goes_on = np.isin(ends, onward["here"][onward["here"].duplicated()])
    if goes_on.any():
        goes_on[goes_on] = ~_lie_on(driving, ends[goes_on], ~is_ferry)
    return (~goes_on).sum(axis=0)
