"""Read the minutes between zones that another router found."""

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias, Unpack

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, counted, listing, log
from geomob.files import AnyPath, existing_file
from geomob.frames import takes_arrow
from geomob.io import omx
from geomob.io.columns.end_names import end_pairs, words_of
from geomob.io.columns.ends import ids_among
from geomob.io.gis.layers import read_rows
from geomob.io.gis.parquet import parquet_metadata
from geomob.io.options import Reading
from geomob.io.origins import marks_of
from geomob.io.records.matrices import corner_of, is_matrix, split_matrix
from geomob.io.table import Table
from geomob.io.text.ids import to_ids
from geomob.io.text.values import MISSING, describe_cell, to_numbers
from geomob.notices import credit_in
from geomob.options import Column, picked, refuse, set_among, with_options
from geomob.records.trips.mode_words import MODE_COLUMNS
from geomob.records.trips.table import ENDS
from geomob.resources import stage
from geomob.travel.modes import with_modes
from geomob.travel.options import TimesReading

TravelTimes: TypeAlias = pd.DataFrame | AnyPath

_MINUTES_IN = {"seconds": 1 / 60, "minutes": 1.0, "hours": 60.0}
_UNIT_OF = dict.fromkeys(("minutes", "minute", "mins", "min"), "minutes")
_UNIT_OF |= dict.fromkeys(("seconds", "secs", "sec", "s"), "seconds")
_UNIT_OF |= dict.fromkeys(("hours", "hrs", "h"), "hours")
_OF_SPEEDS = {"speed", "per", "km", "m"}
# r5 and ArcGIS give minutes under these names. A bare duration is seconds in OSRM's own
# answers, and minutes in its R package's.
_IN_MINUTES = ("travel_time", "travel_time_p50", "travel_time_p050", "total_travel_time")
_IN_ANY_UNIT = ("duration", "time", "total_time")
_OF_LENGTHS = {"km", "kms", "m", "mi", "miles", "distance", "distances", "dist", "length"}
_OF_LENGTHS |= {"metres", "meters", "kilometres", "kilometers"}
_CLOCK = r"^(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$"
_NO_ROUTE = (99_999, 999_999)


class _Choice(NamedTuple):
    """The column of times and its unit, as far as the user gave them."""

    option: str = "column"
    column: Column | None = None
    unit: str | None = None


class _Times(NamedTuple):
    """A row for each pair."""

    ends: list[pd.Series]
    minutes: Floats
    unit: str  # that they were read in
    modes: pd.Series | None = None  # in the table's own words


@stage("Reading the travel times")
@takes_arrow
@with_options
def read_travel_times(
    path: TravelTimes,
    *,
    minutes: Column | None = None,
    seconds: Column | None = None,
    **options: Unpack[TimesReading],
) -> pd.DataFrame:
    """Read a table of travel times between zones.

    Every function that takes ``travel_times`` also takes a path, so this is needed only for its
    options.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text, xlsx or Parquet, with a row for each pair. It may also be a square matrix
        with the origins down its side, or an Open Matrix file (.omx).
    minutes, seconds : str or int, optional
        The column of times and its unit at once.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``minutes``, which is NaN where there is no route, and
        the ``mode`` if one is named.

    Notes
    -----
    - The ids are in ``origin`` and ``destination``, or ``from_id`` and ``to_id``. ArcGIS's tables
      are read by their names, and never by their row numbers. In OMX, which needs the extra
      ``omx``, ``from_1`` or ``from_0`` numbers the zones in order.
    - A matrix is in minutes, unless its top left cell says ``seconds`` or ``hours``. Times may be
      written as ``0:10:00``, or as ``0:10`` with the unit of their first field.
    - A believable median speed is from 2 to 200 km/h, in a straight line.
    - A 0 between zones over 2 km apart counts as missing. 9,999 minutes or more, or 99,999 seconds,
      is no route. So is 999 minutes, if that is over twice any other time.
    - Times from a zone to itself are not used.

    Examples
    --------
    >>> import pathlib
    >>> _ = pathlib.Path("times.csv").write_text("from_id,to_id,duration\\nPisa,Lucca,1500\\n")
    >>> geomob.read_travel_times("times.csv", unit="seconds")
      origin destination  minutes
    0   Pisa       Lucca     25.0
    """
    reading, choice = (
        picked(Reading, options),
        _choice(options["column"], options["unit"], minutes, seconds),
    )
    if isinstance(path, pd.DataFrame):
        refuse(reading, "layer encoding", "this is a frame")
        found, record = _in_table(Table.of(path), reading, choice), path.attrs
    else:
        file = existing_file(path)
        found, record = _in_file(file, reading, choice), {"source": str(file)}
        record |= credit_in(marks_of(file)) | _stored_mode(file)
    # Both ends are typed together, so that the same id is the same in each.
    ids, count = to_ids(pd.concat(found.ends, ignore_index=True)).array, len(found.minutes)
    rows = pd.DataFrame(
        {"origin": ids[:count], "destination": ids[count:], "minutes": found.minutes}
    )
    rows = with_modes(rows, found.modes, options["mode"], record)
    times = rows.dropna(subset=list(ENDS), ignore_index=True)
    if blank := len(rows) - len(times):
        log.warning(f"Left out {counted(blank, 'travel time')} with no origin or no destination.")
    if options["mirror"]:
        times = _with_ways_back(times)
    times.attrs = record | {"unit": found.unit, "unit_is_given": options["unit"] is not None}
    if "mode" in times and times["mode"].nunique() == 1:
        times.attrs["mode"] = times["mode"].iloc[0]
    return times


@takes_arrow
def as_travel_times(times: TravelTimes) -> pd.DataFrame:
    """Take a file, or a frame with the same columns as a file may have."""
    if not isinstance(times, str | os.PathLike | pd.DataFrame):
        raise InputError("`travel_times` must be a file, or a table with a row for each pair.")
    if not isinstance(times, pd.DataFrame) or list(times)[:3] != [*ENDS, "minutes"]:
        return read_travel_times(times)
    # geomob's own tables can be huge, and their ids need no reading.
    table = Table(times)
    rows = times[list(ENDS)].assign(minutes=_minutes(table, "minutes", "minutes"))
    return with_modes(rows, _mode_words(table), None, times.attrs)


def _mode_words(table: Table) -> pd.Series | None:
    name = table.first(*MODE_COLUMNS)
    return None if name is None else table[name]


def _stored_mode(file: Path) -> dict[Hashable, object]:
    """Return the mode among the ``attrs`` that a Parquet file has kept, if it is there."""
    metadata = parquet_metadata(file) if file.suffix.lower() == ".parquet" else {}
    attrs = json.loads(metadata.get("PANDAS_ATTRS", "{}"))
    return {"mode": attrs["mode"]} if "mode" in attrs else {}


def _with_ways_back(times: pd.DataFrame) -> pd.DataFrame:
    back = times.rename(columns=dict(zip(ENDS, ENDS[::-1], strict=True)))
    keys = list(times.columns.drop("minutes"))
    listed, reverse = (pd.MultiIndex.from_frame(rows[keys]) for rows in (times, back))
    back = back[~reverse.isin(listed)]
    log.info(f"Gave {counted(len(back), 'pair')} the time of the way back.")
    return pd.concat([times, back], ignore_index=True)


def _choice(
    column: Column | None, unit: str | None, minutes: Column | None, seconds: Column | None
) -> _Choice:
    both = {"minutes": minutes, "seconds": seconds}
    given = [_Choice(name, own, name) for name, own in both.items() if own is not None]
    if column is not None or unit is not None:
        given.append(_Choice("column", column, unit))
    if len(given) > 1:
        raise InputError("Give only one of `minutes`, `seconds`, and a `column` with its `unit`.")
    return given[0] if given else _Choice()


def _in_file(file: Path, reading: Reading, choice: _Choice) -> _Times:
    if not omx.is_omx(file):
        return _in_table(read_rows(file, reading["layer"], reading["encoding"]), reading, choice)
    refuse(reading, "layer encoding", "this is OMX, whose matrix is chosen with `column`")
    name, unit = _column_and_unit(omx.matrices_in(file), choice)
    matrix = omx.read_matrix(file, name, reading["origin"], reading["destination"])
    log.info(f"Took the matrix '{name}' as the travel times, in {unit}.")
    return _cells_of(Table(matrix), matrix.index, matrix.columns, unit)


def _in_table(table: Table, reading: Reading, choice: _Choice) -> _Times:
    if choice.column is None and not set_among(reading, "origin destination") and is_matrix(table):
        origins, destinations, cells = split_matrix(table)
        unit = choice.unit or _unit_in_corner(table, _clock_fields(cells.iloc[:, 0]))
        log.info(f"Took the table as a matrix of {unit}, from {len(origins):,} origins.")
        return _cells_of(table.with_rows(cells), origins, destinations, unit)
    columns, ends = _ends(table, reading)
    name, unit = _column_and_unit(table, choice, [*columns, *table.named(MODE_COLUMNS)])
    log.info(f"Took '{name}' as the travel time in {unit}, between the ids in {listing(columns)}.")
    return _Times(ends, _minutes(table, name, unit), unit, _mode_words(table))


def _unit_in_corner(matrix: Table, clock_fields: int) -> str:
    corner = corner_of(matrix)
    words = words_of(corner)
    if _OF_LENGTHS & set(words):
        raise InputError(
            f"The matrix is headed '{corner}', so it seems to hold no times. If it does, set "
            "`unit` to seconds, minutes or hours."
        )
    said = next((_UNIT_OF[word] for word in words if word in _UNIT_OF), None)
    if clock_fields == 2 and said is None:
        raise InputError("Set `unit` to hours if the matrix holds h:mm, or to minutes if m:ss.")
    return "hours" if clock_fields == 3 else said or "minutes"


def _cells_of(cells: Table, origins: pd.Index, destinations: pd.Index, unit: str) -> _Times:
    """List a matrix. A half that is all blank is left out, so that it mirrors the other half."""
    stacked = pd.concat([column for _, column in cells.rows.items()]).to_frame("the matrix")
    times = _minutes(cells.with_rows(stacked), "the matrix", unit)
    column, row = np.divmod(np.arange(len(times)), len(origins))
    is_half = any(np.isnan(times[half]).all() for half in (row < column, row > column))
    kept = ~(np.isnan(times) & is_half)
    ends = [pd.Series(origins[row[kept]]), pd.Series(destinations[column[kept]])]
    return _Times(ends, times[kept], unit)


def _ends(table: Table, reading: Reading) -> tuple[list[str], list[pd.Series]]:
    """Return the columns that hold the zones' ids, and the ids of each end."""
    usual: tuple[str, ...] = ("InputID", "TargetID")  # as QGIS has them
    if reading["origin"] is None or reading["destination"] is None:
        if not set_among(reading, "origin destination") and _is_from_arcgis(table):
            return _arcgis_ends(table)
        pairs = end_pairs(table)
        found = ids_among([pair for pair in pairs if not pair.is_weak]) or ids_among(pairs)
        usual = found or usual
        if table.has_header and not (
            set_among(reading, "origin destination") or table.named(usual)
        ):
            raise InputError(
                f"No columns look like the zones' ids. Name the `origin` and the `destination` "
                f"among {listing(table)}. In a matrix, the header must repeat the first column."
            )
    columns = [
        table.require("origin", reading["origin"], usual[:1]),
        table.require("destination", reading["destination"], usual[1:]),
    ]
    if columns[0] == columns[1]:
        raise InputError("`origin` and `destination` are the same column.")
    return columns, [table.ids(name).to_pandas() for name in columns]


def _is_from_arcgis(table: Table) -> bool:
    marks = table.named(["destination_rank", "origin_oid"])
    return bool(marks) or len(table.named(["name", "origin_id", "destination_id"])) == 3


def _arcgis_ends(table: Table) -> tuple[list[str], list[pd.Series]]:
    """ArcGIS's IDs and OIDs are its own row numbers. The zones' ids are their names."""
    columns, ends = table.named(["origin_name"]) + table.named(["destination_name"]), []
    if len(columns) == 2:
        ends = [table.ids(name).to_pandas() for name in columns]
    elif columns := table.named(["name"]):
        names = table[columns[0]].astype(str).str.split(" - ")
        ends = [names.str[end] for end in (0, 1)] if (names.str.len() == 2).all() else []
    if not ends or any(ids.str.fullmatch(r"Location \d+").any() for ids in ends):
        raise InputError(
            "The IDs and OIDs in ArcGIS's table are its own row numbers, and it has no names that "
            "are zones' ids. Load the origins and destinations with their ids as Name. If some "
            "columns do hold those ids, give them as `origin` and `destination`."
        )
    return columns, ends


def _minutes(table: Table, name: str, unit: str) -> Floats:
    if _clock_fields(table[name]):
        return _clock_minutes(table[name], unit)
    times = to_numbers(table[name], table.decimal_hint())
    if (times < 0).any():
        raise InputError(
            f"{describe_cell(table[name], (times < 0).argmax())}. Where there is no route, leave "
            "the time blank."
        )
    # As seconds, these placeholders would turn into times that look real.
    minutes = np.where(np.isin(times, _NO_ROUTE), times, times * _MINUTES_IN[unit])
    return np.where(np.isinf(minutes), np.nan, minutes)


def _clock_fields(column: pd.Series) -> int:
    """Count the fields in times such as 0:10:00, going by the first rows. Numbers have none."""
    if pd.api.types.is_numeric_dtype(column):
        return 0
    colons = max((str(cell).count(":") for cell in column.dropna().head(1000)), default=0)
    return colons and colons + 1


def _clock_minutes(column: pd.Series, unit: str) -> Floats:
    """Read h:mm:ss. The ``unit`` is that of the first field, which tells h:mm from m:ss."""
    text = column.astype("string").str.strip()
    fields = text.str.extract(_CLOCK).astype(float).to_numpy()
    is_wrong = np.isnan(fields[:, 1]) & ~(text.isna() | text.str.lower().isin(MISSING)).to_numpy()
    is_wrong |= (unit == "seconds") | ((unit == "minutes") & ~np.isnan(fields[:, 3]))
    if is_wrong.any():
        raise InputError(
            f"{describe_cell(column, is_wrong.argmax())}, which is no time in {unit}. The `unit` "
            "of h:mm:ss and of h:mm is hours, and that of m:ss is minutes."
        )
    times = np.nan_to_num(fields) @ (24, 1, 1 / 60, 1 / 3600)
    return np.where(np.isnan(fields[:, 1]), np.nan, times * _MINUTES_IN[unit])


def _column_and_unit(table: Table, choice: _Choice, used: Iterable[str] = ()) -> tuple[str, str]:
    others = table.without(*used)
    units = {name: unit for name in others if (unit := _unit_in(name))}
    units |= dict.fromkeys(others.named(_IN_MINUTES), "minutes")
    if choice.column is not None:
        found = [table.resolve(choice.option, choice.column)]
    else:
        found = others.named(["minutes"]) or [*units, *others.named(_IN_ANY_UNIT)] or list(others)
    if len(found) != 1:
        raise InputError(
            f"Choose the travel time with `column`, from {listing(found or table, 40)}. If its "
            "name does not say its `unit`, give that too."
        )
    is_hms = _clock_fields(table[found[0]]) == 3
    unit = choice.unit or ("hours" if is_hms else units.get(found[0]))
    if unit is None:
        raise InputError(
            f"'{found[0]}' does not say its unit. If it is the travel time, set `unit` to seconds, "
            "minutes or hours."
        )
    return found[0], unit


def _unit_in(name: str) -> str | None:
    """Return the unit that ends a name, unless that is a speed's, as in 'km/h'."""
    words = words_of(name)
    return None if _OF_SPEEDS & set(words) else _UNIT_OF.get("".join(words[-1:]))
