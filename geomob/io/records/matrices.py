"""Square tables of flows, with the origins down the side and the destinations along the top."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.io.columns.end_names import (
    ARRIVING_WORDS,
    HOME_WORDS,
    LEAVING_WORDS,
    WORK_WORDS,
    words_of,
)
from geomob.io.columns.volumes import TOTALS, read_volumes
from geomob.io.options import Reading
from geomob.io.records.flow_checks import are_totals
from geomob.io.records.picking import picks_all
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.values import as_text
from geomob.options import set_among
from geomob.records.trips.table import ENDS
from geomob.territory.matching import plain_words, without_leading_zeros
from geomob.territory.selection import columns_in

# What a matrix's corner may call the two ends, without accents.
_ORIGINS = (
    *HOME_WORDS, "origin", "from", "wohnort", "quelle", "von", "domicile", "residencia",
    "residenza", "woonplaats", "woongemeente", "herkomst",
)  # fmt: skip
_DESTINATIONS = (
    *WORK_WORDS, "arbeitsort", "ziel", "travail", "trabajo", "trabalho", "lavoro", "werkplaats",
    "werkgemeente", "bestemming",
)  # fmt: skip


def split_matrix(table: Table) -> tuple[pd.Index, pd.Index, pd.DataFrame]:
    """Return the origins, the destinations and the cells."""
    rows = table.rows
    if table.has_header:
        top = rows.columns[1:]
    else:
        # A header of numeric codes looks like any other row.
        top, rows = rows.iloc[0, 1:], rows.iloc[1:]
    origins = table.with_rows(rows).ids(rows.columns[0])
    destinations = table.with_rows(pd.DataFrame({"the header": top})).ids("the header")
    return pd.Index(origins.to_pandas()), pd.Index(destinations.to_pandas()), rows.iloc[:, 1:]


def is_matrix(head: Table) -> bool:
    """Say whether the first column names the same places as the header."""
    height, width = head.rows.shape
    if width < 3 or not 2 <= height <= 2 * width:
        return False
    if head.rows.dtypes.iloc[0].kind in "fmMb":
        return False
    origins, destinations, _ = split_matrix(head)
    if not (origins.is_unique and destinations.is_unique):
        return False
    shared = _plain(origins).isin(_plain(destinations)).sum()
    if not head.has_header:
        # In a short list of pairs, some ids meet those of the first row by chance.
        return bool(head.rows.iloc[0, 0] == "" and shared >= 2) or 3 <= shared == len(origins)
    return bool(shared >= max(2, 0.5 * len(destinations)))


def _plain(ids: pd.Index) -> pd.Index:
    """A spreadsheet may have kept a code's leading zero, or a name's capitals, on one side only."""
    return without_leading_zeros(ids).str.casefold()


def is_read_as_matrix(head: Table, options: Reading) -> bool:
    """Say whether a table is a matrix, and the user has named no end but the one down its side."""
    named = [str(options.get(end)) for end in set_among(options, "origin destination")]
    is_side = len(named) == 1 and named[0].casefold() in ("0", corner_of(head).casefold())
    return (is_side or not named) and is_matrix(head)


def corner_of(table: Table) -> str:
    """Return the cell where a matrix's side and top meet."""
    return str(table.rows.columns[0] if table.has_header else table.rows.iloc[0, 0])


def as_long_table(source: Source) -> Source:
    """List a matrix's cells that are not 0 or blank, without a row or column called a total."""
    table, options = Table.concat(source.chunks()), source.options
    origins, destinations, cells = split_matrix(table)
    # As one column, the cells settle their decimal mark together.
    stacked = pd.concat([cells[name] for name in cells]).to_frame("the matrix")
    volumes = read_volumes(table.with_rows(stacked), "the matrix")
    flow = np.nan_to_num(volumes.reshape(len(destinations), -1).T)
    rows, columns = (
        ~are_totals(as_text(ids.to_series()), source, f"{TOTALS}|^(all)?$")
        for ids in (origins, destinations)
    )
    if not (rows.all() and columns.all()):
        source.ledger.note("Passed over the matrix's totals.")
    flow, origins, destinations = flow[rows][:, columns], origins[rows], destinations[columns]
    spellings = sorted([*destinations, *origins], key=len)
    fullest = dict(zip(_plain(pd.Index(spellings)), spellings, strict=True))
    if len(fullest) >= max(len(origins), len(destinations)):
        origins, destinations = (_plain(ids).map(fullest) for ids in (origins, destinations))
    side = "down its side"
    if (set_among(options, "origin destination") or [_end_in(corner_of(table))]) == ["destination"]:
        flow, origins, destinations, side = flow.T, destinations, origins, "along its top"
    if not (picks_all(options["where"]) or columns_in(options["where"], ENDS)):
        _refuse_margins(flow, origins, destinations)
    origin, destination = np.nonzero(flow)
    ends = {"origin": origins[origin], "destination": destinations[destination]}
    pairs = pd.DataFrame(ends | {"flow": flow[origin, destination]})
    source.ledger.note(
        f"Took the table as a matrix from {len(origins):,} origins, {side}, to "
        f"{len(destinations):,} destinations. From here on, a row is a cell above 0."
    )
    settled = options | {"layer": None, "origin": None, "destination": None}
    return replace(source, options=settled).holding(Table(pairs))


def _end_in(corner: str) -> str:
    """Return the end down the side, which the corner names first: 'To / from', 'Place of work'."""
    words = words_of(corner if corner.isascii() else plain_words(pd.Index([corner]))[0])
    if set(words[:1]) & {*ARRIVING_WORDS, "nach", "naar", "vers"}:
        return "destination"
    for word in words:
        if word in (*_ORIGINS, *_DESTINATIONS):
            return "origin" if word in _ORIGINS else "destination"
    if re.search(r"\w\s*[\\/]\s*\w", corner) and not set(words[:1]) & set(LEAVING_WORDS):
        raise InputError(
            f"The matrix's corner, '{corner}', seems to name its two sides. Give `origin` 0 if "
            "trips begin at the places down its side, or `destination` 0 if they end there."
        )
    return "origin"


def _refuse_margins(flow: Floats, origins: pd.Index, destinations: pd.Index) -> None:
    """Ask about an outer row or column that is as large as all the others, as no zone's is."""
    sides = {"origin": (flow, origins), "destination": (flow.T, destinations)}
    doubtful = {
        end: ids[edge]
        for end, (cells, ids) in sides.items()
        for edge in (0, -1)
        if len(cells) > 2 and cells.any() and np.allclose(2 * cells[edge], cells.sum(axis=0), 0.02)
    }
    # By chance a small table's zone may be so, but then hardly both ways.
    is_on_one_side = any((own in origins) != (own in destinations) for own in doubtful.values())
    if len(doubtful) == 2 or is_on_one_side:
        names = listing(dict.fromkeys(doubtful.values()))
        without = " AND ".join(f"{end} <> '{own}'" for end, own in doubtful.items())
        raise InputError(
            f"The matrix has as much under {names} as under all the rest. If that is a total, set "
            f'`where` to "{without}". If it is a zone, set it to all.'
        )
