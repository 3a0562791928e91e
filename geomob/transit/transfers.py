"""The rules of transfers.txt, as the seconds that a change takes between two stops.

A rule may hold only for some routes or trips. Those are given a copy of the stop to call at, so
that every rule becomes one between stops, and the scan need know nothing of them.
"""

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.errors import TooLargeError
from geomob.transit.calls import Calls
from geomob.transit.tables import SMALLER, FeedFiles

MOST_CHANGES = 50_000_000
FORBIDDEN = 10**6  # seconds, which nobody waits

_TIMED, _LEAST_TIME, _NOT_POSSIBLE = 1, 2, 3
_ENDS = ("from", "to")
_ANY = -1


def with_rules(
    files: FeedFiles, calls: Calls, stops: pd.DataFrame, trips: pd.DataFrame
) -> tuple[Calls, Array, pd.DataFrame]:
    """Number the stops that are called at, with their copies.

    Returns the calls at those, the row of each in ``stops``, and a table of ``from``, ``to`` and
    ``seconds`` for the changes that are not simply walked.
    """
    routes, route_ids = pd.factorize(trips["route"])
    rules = _read(files, stops, trips.index, pd.Index(route_ids, dtype=object))
    keys = pd.DataFrame({"stop": calls.stop, "route": routes[calls.trip], "trip": calls.trip})
    keys["route"] = keys["route"].where(
        _is_named(keys, rules, "route") | _is_named(keys, rules, "trip"), _ANY
    )
    keys["trip"] = keys["trip"].where(_is_named(keys, rules, "trip"), _ANY)
    grouped = keys.groupby(list(keys))
    copies = grouped.size().index.to_frame(index=False)

    ends = [_copies_under(rules, copies, end) for end in _ENDS]
    changes = (ends[0]["rule"].value_counts() * ends[1]["rule"].value_counts()).sum()
    require_few_changes(changes + (copies["stop"].value_counts() ** 2).sum())
    pairs = ends[0].merge(ends[1], on="rule").sort_values("rule", kind="stable")
    pairs = pairs.drop_duplicates(list(_ENDS), keep="last")
    pairs["seconds"] = rules["seconds"].to_numpy()[pairs.pop("rule")]
    calls = calls._replace(stop=grouped.ngroup().to_numpy(np.int32))
    return calls, copies["stop"].to_numpy(), pairs.dropna()


def require_few_changes(count: float) -> None:
    """Refuse more ways to change between stops than the limit."""
    if count > MOST_CHANGES:
        raise TooLargeError(
            f"There may be {MOST_CHANGES:,} ways to change between stops, and `transit` has "
            f"{count:,.0f}. {SMALLER}"
        )


def _read(files: FeedFiles, stops: pd.DataFrame, trips: pd.Index, routes: pd.Index) -> pd.DataFrame:
    """Return the rules between platforms, the most specific last. NaN seconds are the walk."""
    ids = {"stop": stops.index, "route": routes, "trip": trips}
    columns = " ".join(f"{end}_{kind}_id" for end in _ENDS for kind in ids)
    table = files.table("transfers", "transfer_type", f"{columns} min_transfer_time")
    rules, is_known = pd.DataFrame(), np.ones(len(table), bool)
    for end in _ENDS:
        for kind, known in ids.items():
            is_given = table.has(f"{end}_{kind}_id")
            rows = np.where(is_given, table.rows_in(f"{end}_{kind}_id", known), _ANY)
            rules[f"{end}_{kind}"] = rows
            is_known &= (rows >= 0) | (~is_given & (kind != "stop"))
    kinds = table.numbers("transfer_type")
    rules["seconds"] = np.select(
        [kinds == _TIMED, kinds == _LEAST_TIME, kinds == _NOT_POSSIBLE],
        [0, table.numbers("min_transfer_time").clip(0, FORBIDDEN), FORBIDDEN],
        np.nan,
    )
    rules = rules[is_known].assign(rank=0)

    own = np.arange(len(stops))
    parent = stops["parent"].to_numpy()
    covered = pd.DataFrame({"named": np.r_[own, parent], "stop": np.r_[own, own]})
    for end in _ENDS:
        rules = rules.merge(covered, left_on=f"{end}_stop", right_on="named")
        has_trip, has_route = rules[f"{end}_trip"] >= 0, rules[f"{end}_route"] >= 0
        # GTFS ranks one trip above two routes. Among equals, a platform's rule beats a station's.
        rules["rank"] += np.select([has_trip, has_route], [9, 3]) + (
            rules["stop"] == rules["named"]
        )
        rules[f"{end}_stop"] = rules.pop("stop")
        del rules["named"]
    return rules.sort_values("rank", kind="stable", ignore_index=True)


def _is_named(keys: pd.DataFrame, rules: pd.DataFrame, kind: str) -> Array:
    """Mark the calls whose route, or whose trip, has a rule of its own at their stop."""
    named = np.concatenate([rules[[f"{end}_stop", f"{end}_{kind}"]] for end in _ENDS])
    named = named[named[:, 1] != _ANY].astype(np.int64)
    return np.isin(
        keys["stop"].to_numpy(np.int64) << 32 | keys[kind], named[:, 0] << 32 | named[:, 1]
    )


def _copies_under(rules: pd.DataFrame, copies: pd.DataFrame, end: str) -> pd.DataFrame:
    """Pair each rule with the stops that one of its ends covers."""
    own = rules[[f"{end}_{kind}" for kind in copies]].set_axis(copies.columns, axis=1)
    own, copies = own.reset_index(names="rule"), copies.reset_index(names=end)
    has_trip, has_route = own["trip"] != _ANY, own["route"] != _ANY
    found = [
        own[has_trip].merge(copies, on=["stop", "trip"]),
        own[has_route & ~has_trip].merge(copies, on=["stop", "route"]),
        own[~has_route & ~has_trip].merge(copies, on="stop"),
    ]
    return pd.DataFrame(
        np.concatenate([part[["rule", end]] for part in found]), columns=["rule", end]
    )
