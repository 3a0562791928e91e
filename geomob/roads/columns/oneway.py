"""Read the column that says which way a road is driven."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, listing
from geomob.io.text.values import refuse_cells
from geomob.roads.columns.cells import each, find, words_in
from geomob.roads.columns.driving import Driving
from geomob.roads.formats.esri import direction_column
from geomob.roads.marks import CLOSED

SHUT = 2  # Beside 1 for forward, -1 for backward and 0 for both.

# Three letters mean one thing in Esri's codes, and another as true, false and no.
CODES = {"esri": {"f": 1, "t": -1, "n": SHUT}, "yes-no": {"f": 0, "t": 1, "n": 0}}

_ONLY_IN = {
    "esri": {"ft": 1, "tf": -1, "b": 0},
    "yes-no": {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "false": 0, "0": 0},
}
DIRECTION_OF = _ONLY_IN["esri"] | _ONLY_IN["yes-no"] | {
    "forward": 1, "-1": -1, "reverse": -1, "reversed": -1, "backward": -1,
    "both": 0, "alternating": 0,
    CLOSED: SHUT,
    "reversible": SHUT,  # Its direction changes with the hour.
}  # fmt: skip

ONEWAY = ("drive_direction", "oneway", "dir_travel")


def oneway_column(driving: Driving) -> str | None:
    """Return the column that the user chose, or else the one with a usual name."""
    return driving.column("oneway", ONEWAY) or direction_column(driving.table)


def read_oneway(driving: Driving, implied: Flags | bool = False) -> None:
    """Close the lines against the directions in their one-way column."""
    drive(driving, directions_in(driving, oneway_column(driving)), implied)


def directions_in(
    driving: Driving, name: str | None, strict: bool = True, more: dict[str, int] | None = None
) -> Floats:
    """Read a column of directions, which are NaN where blank. If ``strict``, all must be known."""
    if name is None:
        driving.notes.insert(0, "With no `oneway`, all are two-way.")
        return np.full(len(driving.table), np.nan)
    said = words_in(driving.table[name])
    directions = driving.read(said, (DIRECTION_OF | (more or {}) | _letters(driving, said)).get)
    is_wrong = strict & np.isnan(directions) & each(said, bool, bool)
    is_mark = name == find(driving.table, ["drive_direction"])
    codes = "both, forward, backward or closed" if is_mark else "yes, no or -1"
    refuse_cells(driving.table[name], is_wrong, f", which is no direction. Write {codes}.")
    driving.close(directions == SHUT, said)
    driving.columns["one-way"] = name
    return directions


def drive(driving: Driving, directions: Floats, implied: Flags | bool = False) -> None:
    """Close each one-way line in its other direction. A blank is forward if that is ``implied``."""
    directions = np.where(np.isnan(directions), implied, directions)
    driving.directions = np.where(directions != 0, directions, driving.directions)
    driving.close(np.stack([directions == -1, directions == 1]), "closed both ways")


def _letters(driving: Driving, said: pd.Series) -> dict[str, int]:
    """Settle what F, T and N mean, by the other codes in their column or by asking."""
    present = set(said.unique())
    letters = sorted(present.intersection(CODES["esri"]))
    if codes := driving.options["oneway_codes"]:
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
