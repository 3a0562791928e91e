"""The supplement's filters. Each returns the rows to keep, and counts the rest."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.records.ledger import Ledger
from geomob.records.table import Tracks


def filter_calls(tracks: Tracks, period_hours: float, ledger: Ledger) -> Flags:
    """Apply Note 1. Rates count all of a person's calls, over the whole period."""
    calls, place = np.diff(tracks.offsets), _place_of_rows(tracks)
    keep = np.bincount(place)[place] * 200 > calls[tracks.person]
    ledger.leave_out("at locations with at most 0.5% of a person's calls", np.sum(~keep))
    for reason, failed in [
        ("one location", _count_locations(tracks, keep) < 2),
        ("under 0.5 calls an hour", calls < 0.5 * period_hours),
        ("over 300 calls a day", calls * 24 > 300 * period_hours),
    ]:
        keep = drop_people(tracks, keep, failed, reason, ledger)
    return keep


def filter_vehicles(tracks: Tracks, inside: Flags, period_hours: float, ledger: Ledger) -> Flags:
    """Return the stops at the ends of Note 2's trips, for vehicles with one or more a day."""
    trip = inside[:-1] & inside[1:] & tracks.follows_trip[1:]
    keep = np.zeros(len(inside), np.bool_)
    keep[:-1] |= trip
    keep[1:] |= trip
    ledger.leave_out("at the end of no trip inside the region", np.sum(~keep))
    trips = np.bincount(tracks.person[1:][trip], minlength=len(tracks))
    return drop_people(tracks, keep, trips * 24 < period_hours, "under one trip a day", ledger)


def filter_movers(tracks: Tracks, ledger: Ledger) -> Flags:
    """Keep people with two or more locations."""
    keep = np.ones(len(tracks.time), np.bool_)
    return drop_people(tracks, keep, _count_locations(tracks, keep) < 2, "one location", ledger)


def drop_people(tracks: Tracks, keep: Flags, failed: Flags, reason: str, ledger: Ledger) -> Flags:
    """Drop the remaining rows of the people who fail a test."""
    dropped = keep & failed[tracks.person]
    ledger.count(
        f"Left out {{people}} with {reason}.",
        len(np.unique(tracks.person[dropped])),
        is_warning=True,
    )
    ledger.leave_out(f"of people with {reason}", dropped.sum())
    return keep & ~dropped


def repeated_rows(tracks: Tracks) -> Flags:
    """Mark records with the same person, time and location as an earlier one."""
    ties = np.append(False, np.diff(tracks.time) == 0)[: len(tracks.time)]
    ties[tracks.offsets[:-1]] = False
    rows, same = np.flatnonzero(ties | np.roll(ties, -1)), np.zeros(len(ties), np.bool_)
    tied = pd.DataFrame({"instant": np.cumsum(~ties[rows]), "location": tracks.location[rows]})
    same[rows] = tied.duplicated()
    return same


def _place_of_rows(tracks: Tracks) -> Ints:
    location, distinct = pd.factorize(tracks.location)
    return pd.factorize(tracks.person * len(distinct) + location)[0]


def _count_locations(tracks: Tracks, keep: Flags) -> Ints:
    first = np.unique(_place_of_rows(tracks)[keep], return_index=True)[1]
    return np.bincount(tracks.person[keep][first], minlength=len(tracks))
