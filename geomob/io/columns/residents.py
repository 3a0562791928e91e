"""Find and read the columns that say what people do, in which zone, and for how many they stand."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Array
from geomob.io.columns.people import IdReader, Ids, is_blank
from geomob.io.table import Table
from geomob.io.text.values import as_text, to_numbers
from geomob.records.ledger import Ledger
from geomob.records.table import ACTIVITIES

_ROLES = ("represents", "activity", "zone")
_WORDS = pa.array(ACTIVITIES.categories, pa.string())


class ResidentColumns:
    """Reads ``represents``, ``activity`` and, beside an activity, ``zone``."""

    def __init__(self, head: Table) -> None:
        self._represents, self._activity, self._zone = map(head.first, _ROLES)
        # A phone's log has a column of this name too, for walking or driving.
        if not (self._activity and "home" in _words(head[self._activity]).unique().to_pylist()):
            self._activity = self._zone = None
        self._zone_ids = IdReader(head, *filter(None, [self._zone]))

    def roles(self) -> dict[str, str | None]:
        """Quote the column that each was found in."""
        found = {"zone": self._zone, "activity": self._activity, "represents": self._represents}
        return {role: name and f"'{name}'" for role, name in found.items()}

    def __call__(self, chunk: Table, ledger: Ledger) -> dict[str, Array | Ids]:
        """Convert a chunk. An activity is its code, and an unknown word is "other"."""
        columns: dict[str, Array | Ids] = {}
        if self._zone:
            ids = self._zone_ids(chunk, self._zone)
            columns["zone"] = pc.if_else(is_blank(ids), None, ids)
        if self._activity:
            words = _words(chunk[self._activity])
            codes = pc.index_in(words, _WORDS)
            ledger.count(
                "Took as other the activity of {rows} that is not home, work or school.",
                codes.null_count - is_blank(words).sum(),
            )
            codes = codes.fill_null(ACTIVITIES.categories.get_loc("other"))
            columns["activity"] = pc.if_else(is_blank(words), -1, codes).cast(pa.int8())
        if self._represents:
            columns["represents"] = to_numbers(chunk[self._represents], chunk.decimal_hint())
        return columns


def _words(column: pd.Series) -> pa.ChunkedArray:
    return pc.utf8_lower(as_text(column))
