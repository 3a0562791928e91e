"""Make visits of a table of records, and check what is handed in to be measured."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Unpack

import numpy as np
import pandas as pd

from geomob.errors import InputError
from geomob.options import with_options
from geomob.records import locating
from geomob.records.ledger import Ledger
from geomob.records.options import Preparing
from geomob.records.other_names import with_our_names
from geomob.records.sites import MERGED, Sites
from geomob.records.steps import Preparation
from geomob.records.table import Tracks, check_visits
from geomob.resources import in_threads, stage
from geomob.territory.territory import Zones

_PREPARED_ROWS = "prepared_rows"


@with_options
def prepare(
    records: pd.DataFrame,
    tessellation: Zones | None = None,
    **options: Unpack[Preparing],
) -> pd.DataFrame:
    """Turn records into visits to locations, and filter them.

    By default, records that have locations keep them, and ids at one point become one. A GPS log
    loses its stray fixes and becomes stops, and stops become locations, whose ids say nothing of
    where they are. ``attrs["notes"]`` and the ``geomob`` log say what was done.

    Parameters
    ----------
    records : DataFrame
        A visits table, whose ``location`` may be absent or wholly missing.
    tessellation : GeoDataFrame or Region, optional
        Zones or towers for stops to go to.

    Returns
    -------
    DataFrame
        A visits table.

    Notes
    -----
    **Kinds of records.** Without location ids, the first 200,000 records decide. Points that recur
    exactly are towers or venues, and points that recur within a few metres are stops. Records are a
    log if most are under 20 minutes apart, and either points seldom recur or records keep a steady
    pace at one spot. A log whose times were cut to the date or the hour, as a shapefile cuts them,
    is refused. If such records are really visits, give ``stops="none"``.

    **Jumps.** A run of up to ten fixes is dropped if reaching it needs more than ``max_speed_kmh``,
    unless it is a flight of 150 km or more at up to 1,300 km/h. A longer run is dropped if a second
    such jump undoes the first, and more fixes lie around it than in it.

    **Strays** do not end a stay, whatever accuracy they claim. They are up to three fixes, or ten
    within ten minutes, that leap out of the radius and come back too soon to be a stop. So is a
    lone fix within 2 km of a stay, beside a gap or an end of the log. So are up to ten such fixes
    within five minutes of the stay, unless the fix beyond the gap is at their spot too.

    **Stops** stand at the mean of their fixes, each weighted by the time that it stands for. A gap
    that ends r km away within min(r / 4, √r / 2) hours is part of a trip, so a day at work with the
    phone off is still a stop. A receiver needs a while to find itself, so a trip begins at the last
    stop if its first fix is within 2 km and it moves on within five minutes.

    **Routes.** ``route_km`` passes over up to three fixes that leap over 100 m aside and back at
    twice the speed of those around them. It averages near fixes, and ignores bends under 15 m, or
    larger ones if the fixes jitter. It is missing if the person moved over 200 m with no fix for
    over six minutes, or with none between the stops. It is never under the straight line between
    the stops, though the ``km`` between their zones may be longer.

    **Clusters** join a person's stops that are linked by steps of at most ``cluster_km``, and stand
    at their centre. One that reaches further than that is cut up around its densest spots. A stop
    outside any zones is left out, with the trips to and from it.

    **Ids** at one point become the one that comes first, by user and time. An id that stands at
    several points, such as everybody's "home", is never merged. A new id is made from the user and
    the times of its first visitor, so the order of the rows does not change it, as long as each
    person's times differ.

    **Filters** take their rates over the file's whole period, rounded up to whole days.

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> len(geomob.prepare(calls, filters="calls")) < len(calls)
    True
    """
    return prepared(records, Preparation(options, tessellation))


@stage("Preparing the records")
def prepared(records: pd.DataFrame, steps: Preparation) -> pd.DataFrame:
    """Take the steps on one table."""
    records = with_our_names(records)
    is_bare = locating.lacks_locations(records)
    tracks = locating.as_points(records) if is_bare else check_visits(records)
    ledger = Ledger()
    period = int(np.ptp(tracks.time)) if len(tracks) else 0
    steps.decide(tracks, is_bare, period, ledger)
    has_own_ids = steps.keeps_locations and not is_bare
    if has_own_ids:
        sites = Sites()
        tracks = sites.merged(tracks)
        sites.count_merges(ledger)
    visits = _applied(steps, tracks, ledger)
    if not has_own_ids:
        visits = Sites().named(check_visits(visits)).frame
    if len(records) and not len(visits):
        _refuse_nothing_left(steps, ledger)
    account = ledger.publish(records.attrs) | steps.marks
    visits.attrs = records.attrs | account | {_PREPARED_ROWS: len(visits)}
    return visits


def _applied(steps: Preparation, tracks: Tracks, ledger: Ledger) -> pd.DataFrame:
    batches, done = tracks.batches(), []
    for batch, changes in in_threads(steps.apply, batches):
        done.append(batch)
        ledger.counts.update(changes.counts)
    if all(map(operator.is_, batches, done)):
        return tracks.frame.reset_index(drop=True)  # This spares a copy.
    return pd.concat([batch.frame for batch in done], ignore_index=True)


def prepared_batches(
    people: Iterator[Tracks],
    steps: Preparation,
    period: int,
    ledger: Ledger,
    *,
    is_bare: bool,
    has_ids: bool,
) -> Iterator[pd.DataFrame]:
    """Do what ``prepare`` does, for batches of whole people. The first decides each "auto"."""
    first = next(people)
    steps.decide(first, is_bare, period, ledger)
    has_own_ids, sites, is_empty = steps.keeps_locations and not is_bare, Sites(), True
    people = chain([first], people)
    ledger.count(MERGED, 0, is_warning=True)  # It comes first in the account, as in a frame's.
    if has_own_ids and has_ids:  # Ids that were made of points have none to share.
        people = map(sites.merged, people)
    for tracks, changes in in_threads(steps.apply, people):
        ledger.counts.update(changes.counts)
        if len(tracks):
            is_empty = False
            yield (tracks if has_own_ids else sites.named(tracks)).frame.reset_index(drop=True)
    sites.count_merges(ledger)
    if is_empty:
        _refuse_nothing_left(steps, ledger)


def tracks_of(visits: pd.DataFrame) -> Tracks:
    """Check visits for measuring. Bare points are prepared first, as a fix is not a place."""
    visits = with_our_names(visits)
    return check_visits(prepare(visits) if locating.lacks_locations(visits) else visits)


def may_share_points(first: pd.DataFrame, tables: Iterable[pd.DataFrame]) -> bool:
    """Say whether to look for ids at one point, which a run or one preparation has no need of."""
    if "model" in first.attrs or getattr(tables, "is_prepared", False):
        return False
    is_alone = isinstance(tables, list) and len(tables) == 1
    # Joined frames keep their attrs if those agree, but then there are more rows.
    return not (is_alone and len(first) <= first.attrs.get(_PREPARED_ROWS, 0))


def records_of(visits: pd.DataFrame) -> Tracks:
    """Check records as they are, for what needs no places. GPS fixes stay as they are."""
    visits = with_our_names(visits)
    if not locating.lacks_locations(visits):
        return check_visits(visits)
    points = locating.as_points(visits)
    return replace(points, frame=points.frame.assign(location=None))


def _refuse_nothing_left(steps: Preparation, ledger: Ledger) -> None:
    hint = " Is a CRS wrong, or are lon and lat swapped?" if steps.uses_zones else ""
    raise InputError(f"No visits are left. {ledger.losses()}{hint}")
