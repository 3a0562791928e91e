"""Square tables of flows, with the origins down the side and the destinations along the top."""

import numpy as np
import pandas as pd

from geomob.io.records.sources import Source
from geomob.io.records.trip_reader import read_volumes
from geomob.io.values import id_text
from geomob.territory.matching import without_leading_zeros

_MARGINS = r"(?i)(grand |row |column )?(totals?|totale|sum|all)"


def _split(table: pd.DataFrame) -> tuple[pd.Index, pd.Index, pd.DataFrame]:
    """Return the origins, the destinations and the cells."""
    if table.attrs.get("has_header", True):
        top = pd.Series(table.columns[1:], dtype=table.dtypes.iloc[0] if _is_text(table) else str)
    else:
        # A header of numeric codes looks like any other row.
        top, table = table.iloc[0, 1:].astype(table.dtypes.iloc[0]), table.iloc[1:]
    origins, destinations = (pd.Index(id_text(ids).to_pandas()) for ids in (table.iloc[:, 0], top))
    return origins, destinations, table.iloc[:, 1:]


def _is_text(table: pd.DataFrame) -> bool:
    return table.dtypes.iloc[0].kind == "U"


def is_matrix(head: pd.DataFrame) -> bool:
    """Say whether the first column names the same places as the header."""
    if head.shape[1] < 3 or len(head) < 2 or len(head) > 2 * head.shape[1]:
        return False
    if head.dtypes.iloc[0].kind in "fmMb":
        return False
    origins, destinations, _ = _split(head)
    if not (origins.is_unique and destinations.is_unique):
        return False
    shared = without_leading_zeros(origins).isin(without_leading_zeros(destinations)).sum()
    if not head.attrs.get("has_header", True):
        # In a short list of pairs, some ids meet those of the first row by chance.
        return bool(head.iloc[0, 0] == "" and shared >= 2) or 3 <= shared == len(origins)
    return bool(shared >= max(2, 0.5 * len(destinations)))


def as_long_table(source: Source) -> Source:
    """List a matrix's cells that are not 0 or blank, without any row or column of totals."""
    table = pd.concat(source.chunks())
    table.attrs = source.head.attrs
    origins, destinations, cells = _split(table)
    rows, columns = (~ids.str.fullmatch(_MARGINS) & (ids != "") for ids in (origins, destinations))
    if not (rows.all() and columns.all()):
        source.ledger.note("Passed over the matrix's totals.")
    cells, origins, destinations = cells.loc[rows, columns], origins[rows], destinations[columns]
    # As one column, the cells settle their decimal mark together.
    stacked = pd.concat([cells[name] for name in cells]).rename("the matrix")
    stacked.attrs = table.attrs
    flow = read_volumes(stacked).reshape(len(destinations), -1).T
    origin, destination = np.nonzero(flow > 0)
    pairs = pd.DataFrame(
        {
            "origin": origins[origin],
            "destination": destinations[destination],
            "flow": flow[origin, destination],
        }
    )
    source.ledger.note(
        f"Took the table as a matrix from {len(origins):,} origins, down its side, to "
        f"{len(destinations):,} destinations. From here on, a row is a cell above 0."
    )
    return Source(lambda: iter([pairs]), source.ledger)
