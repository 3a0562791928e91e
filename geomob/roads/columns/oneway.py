"""Read the column that says which way a road is driven."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, listing
from geomob.io.text.values import describe_cell
from geomob.roads.columns.cells import each, find, words_in
from geomob.roads.columns.driving import Driving
from geomob.roads.formats.esri import direction_column

SHUT = 2  # Beside 1 for forward, -1 for backward and 0 for both.

# Three letters mean one thing in Esri's codes, and another as true, false and no.
CODES = {"esri": {"f": 1, "t": -1, "n": SHUT}, "yes-no": {"f": 0, "t": 1, "n": 0}}

_ONLY_IN = {
    "esri": {"ft": 1, "tf": -1, "b": 0},
    "yes-no": {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "false": 0, "0": 0},
}
WAYS = _ONLY_IN["esri"] | _ONLY_IN["yes-no"] | {
    "forward": 1, "-1": -1, "reverse": -1, "reversed": -1, "backward": -1,
    "both": 0, "alternating": 0,
    "reversible": SHUT,  # Its direction changes with the hour.
}  # fmt: skip

_USUAL = ("drive_direction", "oneway", "dir_travel")


def oneway_column(driving: Driving) -> str | None:
    """Return the column that the user chose, or else the one with a usual name."""
    chosen = driving.options.oneway
    if chosen is not None:
        return driving.table.resolve("oneway", chosen)
    return find(driving.table, _USUAL) or direction_column(driving.table)


def read_oneway(driving: Driving, implied: Flags | None = None) -> None:
    """Close the wrong ways. Lines are ``implied`` to be one-way unless they say otherwise."""
    ways = ways_in(driving, oneway_column(driving))
    drive(driving, ways if implied is None else np.where(np.isnan(ways), implied, ways))


def ways_in(
    driving: Driving, name: str | None, strict: bool = True, more: dict[str, int] | None = None
) -> Floats:
    """Read a column of directions, which are NaN where blank. If ``strict``, all must be known."""
    if name is None:
        driving.notes.insert(0, "With no `oneway`, all are two-way.")
        return np.full(len(driving.table), np.nan)
    said = words_in(driving.table[name])
    ways = each(said, (WAYS | (more or {}) | _letters(driving, said)).get)
    if strict and (is_wrong := np.isnan(ways) & each(said, bool, bool)).any():
        cell = describe_cell(driving.table[name], is_wrong.argmax())
        raise InputError(f"{cell}, which is no direction. Write yes, no or -1.")
    driving.not_understood(said, np.isnan(ways))
    driving.close(ways == SHUT, said)
    driving.columns["one-way"] = name
    return ways


def drive(driving: Driving, ways: Floats) -> None:
    """Close each one-way line in its other direction."""
    driving.close(np.stack([ways == -1, ways == 1]), "closed both ways")


def _letters(driving: Driving, said: pd.Series) -> dict[str, int]:
    """Settle what F, T and N mean, by the other codes in their column or by asking."""
    present = set(said.unique())
    letters = sorted(present.intersection(CODES["esri"]))
    if codes := driving.options.oneway_codes:
        driving.used_options.add("oneway_codes")
        return CODES[codes]
    if not letters:
        return {}
    fitting = [name for name, own in _ONLY_IN.items() if present.intersection(own)]
    if find(driving.table, ["fclass", "dir_travel"]):  # Geofabrik's and HERE's are Esri's.
        fitting = fitting or ["esri"]
    if present == {"n"}:  # They cannot all be closed.
        fitting = ["yes-no"]
    # Some councils write N for a two-way street, beside FT and TF.
    is_mostly_shut = fitting == ["esri"] and (said == "n").mean() > 0.5
    if len(fitting) != 1 or is_mostly_shut:
        raise InputError(
            f"'{said.name}' holds {listing(map(str.upper, letters))}. Give `oneway_codes` esri if "
            "F is forward, T backward and N closed, or `oneway_codes` yes-no if T is true, F false "
            "and N no."
        )
    return CODES[fitting[0]]
