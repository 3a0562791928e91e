"""Observed people, placed in a territory so that agents can be matched to them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import zones_of_visits
from geomob.records.batches import Batches, Visits
from geomob.records.places import Places
from geomob.records.table import MICROSECONDS_PER_DAY, Tracks, check_visits
from geomob.records.trips.from_visits import Trips, only_visits
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory

MOST_RECORDS = 400_000


class Observed(NamedTuple):
    """People as recorded, and with each visit moved to its zone, whose row is its location."""

    territory: Territory
    recorded: Tracks
    zoned: Tracks


def even_sample(visits: Visits, given: Territory | None, workers: int | None) -> Observed:
    """Read everybody to count their visits, and again to keep about ``MOST_RECORDS`` of them."""
    batches = Batches(list(visits) if isinstance(visits, Iterator) else visits)
    territory = given.apart() if given else territory_for(batches, None)

    def count(tracks: Tracks) -> tuple[pd.DataFrame, Ints]:
        zones = zones_of_visits(tracks, territory)
        inside = zones != NOWHERE
        own = {
            "recorded": np.diff(tracks.offsets),
            "zoned": np.add.reduceat(inside, tracks.offsets[:-1], dtype=np.int64),
        }
        return pd.DataFrame(own, tracks.users), np.bincount(zones[inside], minlength=len(territory))

    counts, by_zone = [], np.zeros(len(territory), np.int64)
    for by_person, own_by_zone in batches.map(count, workers):
        counts.append(by_person)
        by_zone += own_by_zone
    people = pd.concat(counts)
    territory = with_observed_visits(territory, by_zone, people["recorded"].sum())

    def sample(visits_by_user: pd.Series) -> Tracks:
        users = _evenly_by_activity(visits_by_user[visits_by_user > 0])
        frames = batches.map(lambda own: own.frame[own.users.isin(users)[own.person]], workers)
        return check_visits(pd.concat(frames, ignore_index=True))

    recorded = sample(people["recorded"])
    all_inside = people["zoned"].equals(people["recorded"])
    zoned = in_zones(recorded if all_inside else sample(people["zoned"]), territory)
    return Observed(territory, recorded, zoned)


def _evenly_by_activity(visits_by_user: pd.Series) -> pd.Index:
    every = visits_by_user.sum() // MOST_RECORDS + 1
    ranked = visits_by_user.sort_values(kind="stable").index
    return ranked[min(every, len(ranked)) // 2 :: every]


def with_observed_visits(territory: Territory, by_zone: Array, recorded: int) -> Territory:
    """Report the visits in no zone. Zones with no relevance take the others, as in the papers."""
    if not recorded:
        raise InputError("There are no observed visits.")
    report_outside(by_zone.sum(), recorded, "observed visits")
    if territory.has_relevance:
        return territory
    return Territory(territory.frame.assign(relevance=by_zone.astype(np.float64)))


def in_zones(tracks: Tracks, territory: Territory) -> Tracks:
    """Move each visit to its zone's anchor, and drop those in none."""
    return at_anchors(tracks, zones_of_visits(tracks, territory), territory)


def at_anchors(tracks: Tracks, rows: Ints, territory: Territory) -> Tracks:
    """Do that, given the zone of each visit."""
    inside = rows != NOWHERE
    kept, rows = tracks if inside.all() else only_visits(tracks, inside), rows[inside]
    lon, lat = territory.anchors
    columns = {"location": rows, "lon": lon[rows], "lat": lat[rows]}
    for values in columns.values():
        values.flags.writeable = False  # As all tracks are, so that a kernel compiles only once.
    return replace(kept, frame=kept.frame.assign(**columns), **columns)


def home_rows(zoned: Tracks, places: Places) -> Ints:
    """Return the row of each person's heaviest zone."""
    return zoned.location[places.first_row[places.offsets[:-1]]]


def are_only_dates(tracks: Tracks) -> bool:
    """Say whether several days' records all have one time of day, or two across summer time."""
    days, times = (pd.unique(own) for own in np.divmod(tracks.time[:100_000], MICROSECONDS_PER_DAY))
    return len(times) <= 2 < len(days)


def count_moves(tracks: Tracks) -> int:
    """Count the trips from one location to another."""
    return len(Trips.moves(tracks))


def require_moves(as_recorded: int, between_zones: int) -> None:
    """Refuse zones so coarse that they hide every move."""
    if as_recorded and not between_zones:
        raise InputError("Nobody moves from one zone to another. Use smaller `zones`, or none.")
