"""The filters of the supplement to Pappalardo et al. (2015). Each returns the rows to keep."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags
from geomob.records.ledger import Ledger
from geomob.records.places import person_of_place, rank_places
from geomob.records.table import Tracks


def filter_calls(tracks: Tracks, period_hours: float, ledger: Ledger) -> Flags:
    """Apply the supplement's Note 1. Rates count all of a person's calls, over the whole period."""
    calls, places = np.diff(tracks.offsets), rank_places(tracks, locate=False)
    person = person_of_place(places)
    is_usual = places.visits * 200 > calls[person]
    keep = is_usual[places.of_row]
    ledger.leave_out("at locations with at most 0.5% of a person's calls", np.sum(~keep))
    for reason, failed in [
        ("one location", np.bincount(person[is_usual], minlength=len(tracks)) < 2),
        ("under 0.5 calls an hour", calls < 0.5 * period_hours),
        ("over 300 calls a day", calls * 24 > 300 * period_hours),
    ]:
        keep = drop_people(tracks, keep, failed, reason, ledger)
    return keep


def filter_vehicles(tracks: Tracks, inside: Flags, period_hours: float, ledger: Ledger) -> Flags:
    """Keep the ends of trips, for vehicles with one or more a day (the supplement's Note 2)."""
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
    locations = np.diff(rank_places(tracks, locate=False).offsets)
    return drop_people(tracks, keep, locations < 2, "one location", ledger)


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
