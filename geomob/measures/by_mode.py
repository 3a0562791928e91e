"""Count trips by mode. A key is ``cell * SLOTS + slot``, where a cell is a zone or a pair."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError
from geomob.measures.sums import Sums, sums_of
from geomob.modes import CAR, MODE_NAMES
from geomob.records.table import MODES
from geomob.records.trips.from_visits import Trips
from geomob.records.trips.mode_words import are_modes, as_modes

# One for each mode, and a last one for trips whose mode is not known.
SLOTS = len(MODE_NAMES) + 1
# What follows "trips" in a sentence.
MODE_WORDS = dict(
    zip(
        MODE_NAMES,
        ("on foot", "by bike", "as a car's driver", "as a car's passenger", "by public transport"),
        strict=True,
    )
)
_NO_TIMETABLE = (
    "No timetable was given, so public transport runs everywhere, and takes as long as travel "
    "surveys say for each distance. For the real lines and times, give a GTFS feed as --transit."
)


def on_short_feeds(record: Mapping[str, object]) -> list[str]:
    """Warn of a timetable that covers only part of the day, which any answer then rests on."""
    hours = record.get("transit_hours")
    return [f"Note that {hours}, so at other hours nobody can ride it."] * bool(hours)


def on_timetables(record: Mapping[str, object]) -> list[str]:
    """Warn of a run whose public transport follows no timetable, or one for part of the day."""
    return on_short_feeds(record) + [_NO_TIMETABLE] * (record.get("transit_times") == "law")


def has_modes(table: pd.DataFrame) -> bool:
    """Say whether visits, trips or flows have modes of travel."""
    return "mode" in table and are_modes(table["mode"].dropna())


def mode_codes(table: pd.DataFrame) -> Array:
    """Number a table's modes as MODE_NAMES does, with NO_MODE for the missing."""
    if "mode" not in table:
        raise InputError(
            "Counting `by_mode` needs a 'mode' for the trips, and these have none. The daily "
            "model's trips have one, and so have records with a column of that name."
        )
    return np.asarray(as_modes(table["mode"]).codes)


def modes_of(trips: Trips) -> Array:
    """Return the number of each trip's mode."""
    return trips.at_destination(mode_codes(trips.tracks.frame))


def mode_keys(cells: Ints, modes: Array) -> Ints:
    """Key trips by their cell and their mode."""
    return cells * SLOTS + modes % SLOTS


def modes_in(keys: Ints) -> pd.Categorical:
    """Name the modes of keys."""
    return pd.Categorical.from_codes((keys + 1) % SLOTS - 1, dtype=MODES)


def keys_by_mode(cells: Ints) -> Ints:
    """Return a row for each mode, with its key in each cell."""
    return cells * SLOTS + np.arange(len(MODE_NAMES))[:, None]


def without_modes(by_mode: Sums) -> Sums:
    """Add up the modes of each cell."""
    return sums_of(by_mode.keys // SLOTS, by_mode.amounts)


def driven(trips: Trips) -> Trips:
    """Keep the trips that each put a car on the road."""
    return trips.only(modes_of(trips) == CAR)


def travelled_km(trips: Trips) -> Floats:
    """Return each trip's length by its route, or else in a straight line."""
    if "route_km" not in trips.tracks.frame:
        return trips.km
    by_route = trips.tracks.frame["route_km"].to_numpy(np.float64, na_value=np.nan)
    km = trips.at_destination(by_route)
    return np.where(np.isnan(km), trips.km, km) if np.isnan(km).any() else km
