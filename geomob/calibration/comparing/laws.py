"""The field's laws as rows of a comparison."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.errors import InputError
from geomob.measures.laws import motifs, places, timing, visitation
from geomob.measures.laws.entries import Entries, as_shares, weighed
from geomob.measures.people.profiles import ratio
from geomob.measures.resampling import GROUPS, Dealer, Draws, ungrouped
from geomob.measures.sums import Sums, add_sums
from geomob.records.batches import Batches, Visits
from geomob.records.calendar import HOURS_A_WEEK
from geomob.records.places import Places, rank_places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks
from geomob.records.trips.from_visits import Trips

LONG_KM, FAST_KMH, COMMON_MOTIFS = 100, 1000, 17
CLOCK_ROWS = [
    "hours_of_day_overlap", "hours_of_week_overlap", "return_times_overlap", "return_peak_24h",
    "fast_long_move_share",
]  # fmt: skip

# By the public measure that gives the same table.
_TABLES: dict[str, Callable[[Sums], pd.DataFrame]] = {
    "places_over_time": places.growth_table,
    "rank_frequency": places.ranks_table,
    "return_times": timing.returns_table,
    "visits_by_hour_of_week": timing.week_table,
    "daily_motifs": motifs.motifs_table,
    "visitation_law": visitation.visitors_table,
}


def law_entries(tracks: Tracks, ranked: Places, timezone: str | None) -> dict[str, Entries]:
    """Return what a batch adds to every law. Its places are ranked by visits."""
    if not len(tracks):
        return dict.fromkeys([*_TABLES, "moves"], Entries(*np.empty((2, 0), np.int64)))
    return {name: own() for name, own in _enterers(tracks, ranked, timezone).items()}


def tally_law(visits: Visits, law: str, timezone: str | None = None) -> Sums:
    """Total one law by group, with people counting for those whom they represent."""

    def own(tracks: Tracks) -> tuple[dict[str, Entries], int]:
        if not len(tracks):
            return {}, 0
        entries = _enterers(tracks, rank_places(tracks), timezone)[law]()
        return {law: weighed(entries, tracks)}, len(tracks)

    dealer = Dealer()
    for batch, people in Batches(visits).map(own):
        dealer.add(batch, people)
    if not dealer.people:
        raise InputError("There are no visits.")
    return dealer.totals[law]


def _enterers(
    tracks: Tracks, ranked: Places, timezone: str | None
) -> dict[str, Callable[[], Entries]]:
    local = cache(lambda: timing.local_times(tracks, ranked, timezone))
    return {
        "places_over_time": lambda: places.growth_entries(tracks, ranked),
        "rank_frequency": lambda: places.rank_entries(tracks, ranked),
        "return_times": lambda: timing.return_entries(tracks, ranked),
        "visits_by_hour_of_week": lambda: timing.week_entries(tracks, local()),
        "daily_motifs": lambda: motifs.motif_entries(tracks, ranked, local()),
        "visitation_law": lambda: visitation.visitor_entries(tracks, ranked),
        "moves": lambda: _move_entries(tracks),
    }


def _move_entries(tracks: Tracks) -> Entries:
    """Enter each move as short (0), long (1), or long and too fast to be true (2)."""
    moves = Trips.moves(tracks)
    km, hours = moves.km, (moves.arrival - moves.at_origin(tracks.time)) / MICROSECONDS_PER_HOUR
    kind = (km > LONG_KM) * (1 + (km > FAST_KMH * hours))
    return Entries(moves.person[km > 0], kind[km > 0])


def law_tables(runs: list[dict[str, Sums]]) -> dict[str, pd.DataFrame]:
    """Lay out each law as its public measure does, averaged over some runs' ungrouped totals."""
    totals = {name: add_sums(run[name] for run in runs) for name in _TABLES}
    return {
        name: _TABLES[name](Sums(keys, amounts / len(runs)))
        for name, (keys, amounts) in totals.items()
    }


def common_motifs(laws: dict[str, Sums]) -> Ints:
    """Return the motifs that are told apart in the overlap. The rest count as one."""
    networks, days = ungrouped(laws["daily_motifs"])
    return networks[np.argsort(-days, kind="stable")[:COMMON_MOTIFS]]


def law_shares(laws: dict[str, Sums], draws: Draws, common: Ints) -> dict[str, Floats]:
    """Return the distributions whose overlap is scored, with a row for each draw."""
    week = draws.totals(laws["visits_by_hour_of_week"], HOURS_A_WEEK)
    network, group = np.divmod(laws["daily_motifs"].keys, GROUPS)
    motif = pd.Index(common).get_indexer(network) + 1
    days = Sums(motif * GROUPS + group, laws["daily_motifs"].amounts)
    totals = {
        "hours_of_day_overlap": week.reshape(-1, 7, 24).sum(axis=1),
        "hours_of_week_overlap": week,
        "return_times_overlap": draws.totals(laws["return_times"], timing.MAX_HOURS + 2),
        "rank_frequency_overlap": draws.totals(laws["rank_frequency"], places.TOP_RANKS + 1),
        "motifs_overlap": draws.totals(days, len(common) + 1),
    }
    return {name: as_shares(own) for name, own in totals.items()}


def law_values(laws: dict[str, Sums], draws: Draws) -> dict[str, Floats]:
    """Return the figures that need nothing to be compared with, for each draw."""
    short, long, fast = draws.totals(laws["moves"], 3).T
    returns = draws.totals(laws["return_times"], timing.MAX_HOURS + 2)
    growth = draws.totals(laws["places_over_time"], 2 * places.MAX_DAYS + 4)
    visitors = draws.totals(laws["visitation_law"], visitation.CELLS)
    groups = len(np.unique(laws["visitation_law"].keys % GROUPS))  # One each, for few people.
    return {
        "return_peak_24h": timing.daily_peak(returns),
        "places_at_30_days": places.mean_places(growth)[:, 30],
        "long_move_share": ratio(long + fast, short + long + fast),
        "fast_long_move_share": ratio(fast, long + fast),
        "visitation_exponent": visitation.likeliest_exponent(visitors, groups),
    }
