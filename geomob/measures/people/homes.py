"""Each person's locations by rank, their home at night, and how far from home they go."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError, require_between, require_choice
from geomob.geo.sphere import arc_km, squared_chord, vector_at
from geomob.measures.people.profiles import per_person
from geomob.records.batches import Batches, Visits
from geomob.records.calendar import time_zone, wall_clock
from geomob.records.places import (
    WEIGHTS,
    Places,
    coordinates_of,
    home_places,
    person_of_place,
    rank_places,
)
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, Tracks


def location_ranks(visits: Visits) -> pd.DataFrame:
    """Rank each person's locations by how often and how recently they were visited.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    DataFrame
        A row for each ``user`` and ``location``, with its ``visits``, their ``share`` of the
        person's, its ``frequency_rank`` and its ``recency_rank``. Ranks begin at 1.

    Examples
    --------
    >>> list(geomob.location_ranks(visits)["frequency_rank"][:3])
    [1, 2, 3]
    """

    def measure(tracks: Tracks) -> pd.DataFrame:
        places = rank_places(tracks, locate=False)
        person, recency = person_of_place(places), np.zeros(len(places.visits), np.int64)
        _rank_by_recency(tracks.offsets, places.of_row, recency)
        columns = {name: tracks.values_at(name, places.first_row) for name in ("user", "location")}
        columns |= {
            "visits": places.visits.copy(),
            "share": places.visits / np.diff(tracks.offsets)[person],
        }
        columns["frequency_rank"] = np.arange(1, len(person) + 1) - places.offsets[person]
        return pd.DataFrame(columns | {"recency_rank": recency}, copy=False)

    return pd.concat(Batches(visits).map(measure), ignore_index=True)


def night_home(
    visits: Visits,
    *,
    timezone: str,
    night_hours: tuple[float, float] = (22, 7),
    weight: str | None = None,
) -> pd.DataFrame:
    """Find where each person most often is at night, whatever their ``activity`` there.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    timezone : str
        Where it is night, such as "Europe/Rome".
    night_hours : pair of float
        When the night begins and ends on the local clock.
    weight : {"visits", "dwell"}, optional
        Count the records made at night, or the hours of night that visits last through. By default
        the latter, if the visits have a ``duration``.

    Returns
    -------
    DataFrame
        Indexed by ``user``: the location ``home``, its ``lon`` and ``lat``, and the ``night_share``
        of the person's nights that it has. All are missing for someone never seen at night.

    Examples
    --------
    >>> list(geomob.night_home(visits, timezone="Europe/Rome").columns)
    ['home', 'lon', 'lat', 'night_share']
    """
    _check_night(timezone, night_hours, weight)

    def measure(tracks: Tracks, places: Places) -> pd.DataFrame:
        home, share = _night_homes(tracks, places, timezone, night_hours, weight)
        lon, lat = (axis[home] for axis in coordinates_of(places, tracks))
        ids = pd.Series(tracks.values_at("location", places.first_row[home]))
        ids = ids.astype("Int64") if ids.dtype.kind == "i" else ids
        return pd.DataFrame({"home": ids, "lon": lon, "lat": lat, "night_share": share}).where(
            pd.Series(share > 0), axis=0
        )

    return per_person(visits, "visits", measure)


def max_distance_from_home(visits: Visits, *, night_timezone: str | None = None) -> pd.Series:
    """Measure how far each person's farthest location is from their home.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    night_timezone : str, optional
        Take the home from ``night_home`` in this zone. By default it is as in ``profile``.

    Returns
    -------
    Series
        Kilometres, indexed by ``user``.

    Examples
    --------
    >>> bool((geomob.max_distance_from_home(visits) < 300).all())
    True
    """

    def measure(tracks: Tracks, places: Places) -> pd.DataFrame:
        home, share, km = home_places(tracks, places), np.ones(len(tracks)), np.empty(len(tracks))
        if night_timezone is not None:
            home, share = _night_homes(tracks, places, night_timezone, (22, 7), None)
        _fill_farthest(places.offsets, places.vectors, home, km)
        return pd.DataFrame({"max_from_home_km": np.where(share > 0, km, np.nan)})

    return per_person(visits, "visits", measure)["max_from_home_km"]


def _check_night(timezone: str, night_hours: tuple[float, float], weight: str | None) -> None:
    time_zone(timezone)
    require_choice("weight", weight or "visits", WEIGHTS)
    for hour in night_hours:
        require_between("night_hours", hour, 0, 24)
    if len(night_hours) != 2 or night_hours[0] % 24 == night_hours[1] % 24:
        raise InputError("`night_hours` must be two different hours, such as (22, 7).")


def _night_homes(
    tracks: Tracks,
    places: Places,
    timezone: str,
    night_hours: tuple[float, float],
    weight: str | None,
) -> tuple[Ints, Floats]:
    """Return each person's heaviest place at night, and its share. Ties go to the more visited."""
    dusk, dawn = (round(hour * MICROSECONDS_PER_HOUR) for hour in night_hours)
    by_dwell = weight == "dwell" or (weight is None and "duration" in tracks.frame)
    start = wall_clock(tracks.time, timezone)
    end = wall_clock(tracks.time + tracks.dwell(), timezone) if by_dwell else start[:0]
    home, share = np.empty(len(tracks), np.int64), np.empty(len(tracks))
    nights = np.zeros(len(places.visits), np.int64)
    _weigh_nights(start, end, dusk, (dawn - dusk) % MICROSECONDS_PER_DAY, places.of_row, nights)
    _fill_heaviest(places.offsets, nights, home, share)
    return home, share


@kernel
def _weigh_nights(
    start: Ints, end: Ints, dusk: int, length: int, of_row: Ints, nights: Ints
) -> None:
    for row in range(len(start)):
        days, since_dusk = divmod(start[row] - dusk, MICROSECONDS_PER_DAY)
        weight = int(since_dusk < length)
        if len(end):
            until = end[row] - dusk
            weight = max(
                (until // MICROSECONDS_PER_DAY - days) * length
                + min(until % MICROSECONDS_PER_DAY, length)
                - min(since_dusk, length),
                0,
            )
        nights[np.uint64(of_row[row])] += weight


@kernel
def _fill_heaviest(offsets: Ints, weight: Ints, home: Ints, share: Floats) -> None:
    for person in range(len(home)):
        best, total = offsets[person], 0
        for place in range(offsets[person], offsets[person + 1]):
            best, total = place if weight[place] > weight[best] else best, total + weight[place]
        home[person], share[person] = best, weight[best] / total


@kernel
def _fill_farthest(offsets: Ints, vectors: Floats, home: Ints, km: Floats) -> None:
    for person in range(len(km)):
        chord2 = 0.0
        for place in range(offsets[person], offsets[person + 1]):
            chord2 = max(
                chord2, squared_chord(vector_at(vectors, place), vector_at(vectors, home[person]))
            )
        km[person] = arc_km(chord2)


@kernel
def _rank_by_recency(offsets: Ints, of_row: Ints, recency: Ints) -> None:
    for person in range(len(offsets) - 1):
        rank = 0
        for row in range(offsets[person + 1] - 1, offsets[person] - 1, -1):
            place = np.uint64(of_row[row])
            is_latest = recency[place] == 0
            rank += is_latest
            recency[place] += is_latest * rank
