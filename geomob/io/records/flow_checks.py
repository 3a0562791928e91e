"""Read flows, and ask about those that cannot be trips: marks of missing data, and totals."""

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, counted
from geomob.io.columns.ends import Ends
from geomob.io.columns.volumes import TOTALS, category_columns, read_volumes
from geomob.io.counts import marks_missing_counts
from geomob.io.records.picking import Repeats, picks_all
from geomob.io.records.reader import Columns, Faults
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.values import as_text, matches
from geomob.records.trips.table import ENDS
from geomob.territory.matching import may_name_zones
from geomob.territory.selection import columns_in, has_number, sql_name, sql_value

# A total holds half of the trips, or a third where the other end has totals and the corner none.
_LEAST_SHARE = 0.3
_ROUNDING = 0.02


class FlowColumn:
    """Watches all the rows. It leaves out blanks and named totals, and refuses what is in doubt."""

    def __init__(self, source: Source, ends: Ends, flow: str, *, has_people: bool) -> None:
        where = source.options["where"]
        self._source, self._flow, self._where = source, flow, where
        self._ends = list(ends.ids or ())
        may_repeat = not (has_people or picks_all(where))
        categories = category_columns(source.head, ends, flow) if may_repeat else []
        self._repeats = Repeats(categories, where)
        self._most, self._rows_with_most = 0.0, 0
        settled = self._ends if picks_all(where) else columns_in(where, self._ends)
        self._sums = {end: pd.Series(dtype=float) for end in self._ends if end not in settled}

    def read(self, chunk: Table, ends: Columns, faults: Faults) -> Floats:
        """Return a chunk's flows, given its converted ends, and take in the rows that are used."""
        flow = read_volumes(chunk, self._flow)
        faults.add("with no flow", np.isnan(flow))
        for name in self._ends:
            faults.add("of totals", are_totals(as_text(chunk[name]), self._source))
        kept = faults.keep
        self._repeats.add(chunk, {end: ends[end] for end in ENDS} if self._ends else ends, kept)
        most = flow[kept].max(initial=self._most)
        earlier = self._rows_with_most if most == self._most else 0
        self._most, self._rows_with_most = most, earlier + int((flow[kept] == most).sum())
        for end, sums in self._sums.items():
            rows = pa.table({"id": as_text(chunk[end]), "flow": flow}).filter(kept)
            new = rows.group_by("id").aggregate([("flow", "sum")]).to_pandas().set_index("id")
            self._sums[end] = sums.add(new["flow_sum"], fill_value=0)
        return flow

    def check(self) -> None:
        """Judge all that was read. The rows are read again only if a place may be a total."""
        self._repeats.check()
        self._refuse_placeholder()
        largest = {
            end: str(sums.idxmax())
            for end, sums in self._sums.items()
            if len(sums) > 2 and sums.max() > _LEAST_SHARE * sums.sum()
        }
        if not largest:
            return
        pairs = pd.concat(map(self._pairs, self._source.chunks())).groupby(self._ends).sum()
        totals = {end: own for end, own in largest.items() if _is_total(pairs, end, own)}
        if totals:
            without = " AND ".join(f"{sql_name(e)} <> {sql_value(id)}" for e, id in totals.items())
            real = " AND ".join(f"{sql_name(end)} IS NOT NULL" for end in totals)
            raise InputError(
                f"'{next(iter(totals.values()))}' has as many trips with each place as all the "
                f'rest together. If it is a total, leave it out with `where` "{self._and(without)}"'
                f'. If it is a zone, give `where` "{self._and(real)}".'
            )

    def _refuse_placeholder(self) -> None:
        mark, name = f"{self._most:.17g}", sql_name(self._flow)
        is_settled = has_number(self._where, mark)
        if marks_missing_counts(self._most, self._rows_with_most) and not is_settled:
            raise InputError(
                f"'{self._flow}' is {mark} in {counted(self._rows_with_most, 'row')}, which "
                "usually marks missing data. Leave those out with `where` "
                f'"{self._and(f"{name} < {mark}")}". If the number is real, write <= instead.'
            )

    def _and(self, condition: str) -> str:
        is_first = self._where is None or picks_all(self._where)
        return condition if is_first else f"({self._where}) AND {condition}"

    def _pairs(self, chunk: Table) -> pd.Series:
        first, second = (as_text(chunk[end]) for end in self._ends)
        flow = read_volumes(chunk, self._flow)
        rows = pa.table([first, second, flow], names=[*self._ends, self._flow])
        rows = rows.filter(~(are_totals(first, self._source) | are_totals(second, self._source)))
        return rows.to_pandas().groupby(self._ends)[self._flow].sum()


def are_totals(names: pa.ChunkedArray, source: Source, pattern: str = TOTALS) -> Flags:
    """Mark the places that are called a total, unless one of the zones is called so."""
    is_total: Flags = matches(names, pattern).to_numpy().copy()
    if (zones := source.options["zones"]) is not None and is_total.any():
        is_total[is_total] = ~may_name_zones(zones, names.filter(is_total).to_pandas())
    return is_total


def _is_total(pairs: pd.Series, end: str, place: str) -> bool:
    """Say whether a place's flow with each other place is the sum of everybody else's."""
    other = next(name for name in pairs.index.names if name != end)
    pairs = pairs[(pairs > 0) & (pairs.index.get_level_values(other) != place)]
    is_own = pairs.index.get_level_values(end) == place
    own, parts = pairs[is_own].droplevel(end), pairs[~is_own].groupby(other)
    gap = np.abs(own.sub(parts.sum(), fill_value=0)).sum()
    # One sum that agrees may be chance.
    return bool((parts.size() > 1).sum() > 1 and gap <= _ROUNDING * own.sum())
