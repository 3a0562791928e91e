"""Find and read what a visit and the trip to it share: activity, weight, mode and length."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Array, Floats
from geomob.errors import InputError, listing
from geomob.io.columns.people import is_blank
from geomob.io.table import Table
from geomob.io.text.values import as_text, is_missing, matches, to_numbers
from geomob.modes import MODE_NAMES, NO_MODE
from geomob.records.ledger import Ledger
from geomob.records.table import ACTIVITIES
from geomob.records.trips.mode_words import MODE_COLUMNS, are_modes, as_modes


class Carried:
    """Whichever of some such columns a table has. Activities and modes are read as their codes."""

    def __init__(self, head: Table, roles: Iterable[str], ledger: Ledger) -> None:
        self._ledger = ledger
        found = {role: self._find(head, role) for role in roles}
        self.columns = {role: name for role, name in found.items() if name}

    def __call__(self, chunk: Table) -> dict[str, Array | pa.ChunkedArray]:
        """Read the columns, under our names."""
        readers = {"activity": self._activities, "mode": self._modes, "route_km": self._lengths}
        return {role: readers.get(role, _numbers)(chunk, own) for role, own in self.columns.items()}

    def _find(self, head: Table, role: str) -> str | None:
        name = head.first(*(MODE_COLUMNS if role == "mode" else [role]))
        if name and role == "activity":
            # A phone's log has a column of this name too, for walking or driving.
            return name if "home" in _words(head[name]).unique().to_pylist() else None
        if name and role == "mode":
            # And a network's records may have a mode such as 4G.
            told = head[name][~is_missing(as_text(head[name])).to_numpy()]
            if not len(told):  # In our own files, the first rows may have no trips.
                return name if head.named(["route_km"]) else None
            if not are_modes(told):
                self._ledger.quote(
                    f"Passed over '{name}', as most of it is none of {listing(MODE_NAMES)}: "
                    f"{listing(told.value_counts().index, 5)}."
                )
                return None
        return name

    def _activities(self, chunk: Table, name: str) -> pa.ChunkedArray:
        """An unknown word is "other"."""
        words = _words(chunk[name])
        codes = pc.index_in(words, pa.array(ACTIVITIES.categories, pa.string()))
        self._ledger.count(
            "Took as other the activity of {rows} that is not home, work or school.",
            codes.null_count - is_blank(words).sum(),
        )
        codes = codes.fill_null(ACTIVITIES.categories.get_loc("other"))
        return pc.if_else(is_blank(words), -1, codes).cast(pa.int8())

    def _modes(self, chunk: Table, name: str) -> Array:
        codes = np.asarray(as_modes(chunk[name]).codes)
        others = ~is_missing(as_text(chunk[name][codes == NO_MODE])).to_numpy()
        sentence = f"Took as unknown the mode of {{rows}} that is none of {listing(MODE_NAMES)}."
        self._ledger.count(sentence, others.sum(), is_warning=True)
        return codes

    def _lengths(self, chunk: Table, name: str) -> Floats:
        """The rows serve without their lengths, so a bad one is unknown, and no fault."""
        column, is_text = chunk[name], np.zeros(len(chunk), np.bool_)
        try:
            km = _numbers(chunk, name)
        except InputError:
            text = as_text(column)
            is_text = ~pc.or_(matches(text, r"^\d+([.,]\d+)?$"), is_missing(text)).to_numpy()
            # Few trips are thousands of km long, so a lone mark is a decimal one.
            numbers = pc.replace_substring(pc.if_else(is_text, "", text), ",", ".")
            km = to_numbers(numbers.to_pandas(), ".")
        is_bad = is_text | (km < 0) | np.isinf(km)
        sentence = "Took as unknown the 'route_km' of {rows} that is no length."
        self._ledger.count(sentence, is_bad.sum(), is_warning=True)
        return np.where(is_bad, np.nan, km)


def _numbers(chunk: Table, name: str) -> Floats:
    return to_numbers(chunk[name], chunk.decimal_hint())


def _words(column: pd.Series) -> pa.ChunkedArray:
    return pc.utf8_lower(as_text(column))
