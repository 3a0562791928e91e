"""Which mode each of a table's travel times is for."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from geomob.errors import InputError, counted, listing, log
from geomob.modes import MODE_NAMES
from geomob.records.table import MODES
from geomob.records.trips.mode_words import as_modes, mode_meant


def with_modes(
    times: pd.DataFrame, words: pd.Series | None, chosen: str | None, attrs: Mapping[Hashable, Any]
) -> pd.DataFrame:
    """Add the column ``mode``, if the user's choice, the table's words or its attrs name any."""
    if words is not None:
        modes = as_modes(words)
        if not modes.isna().all():
            return _of_known_modes(times.assign(mode=modes), words, chosen)
        if chosen is None and "mode" not in attrs and words.notna().any():
            log.warning(
                f"Took the travel times as the car's, since '{words.name}' names no mode: "
                f"{listing(words.unique(), 5)}. For another, set `travel_times_mode` (in Python, "
                "the mode of read_travel_times)."
            )
    if (named := chosen or attrs.get("mode")) is None:
        return times
    if (mode := mode_meant(named)) not in MODE_NAMES:
        raise InputError(f"The times' `mode` must be one of {listing(MODE_NAMES)}, not {named!r}.")
    return times.assign(mode=pd.Series(mode, times.index, MODES))


def _of_known_modes(times: pd.DataFrame, words: pd.Series, chosen: str | None) -> pd.DataFrame:
    if chosen is not None:
        if not (is_chosen := times["mode"] == chosen).any():
            raise InputError(
                f"No travel time has the `mode` {chosen}: '{words.name}' holds "
                f"{listing(words.unique())}."
            )
        return times[is_chosen]
    if (is_strange := times["mode"].isna().to_numpy()).any():
        log.warning(
            f"Left out {counted(is_strange.sum(), 'travel time')} whose '{words.name}' is none of "
            f"{listing(MODE_NAMES)}: {listing(words[is_strange].unique(), 5)}."
        )
        return times[~is_strange]
    return times
