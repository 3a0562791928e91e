"""A table as it came from a file, and the search for its columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, listing
from geomob.io.text.ids import id_text, ids_as_meant
from geomob.io.text.layout import Layout, distinct_names
from geomob.options import Column


@dataclass(frozen=True, eq=False)
class Table:
    """Rows, and their ``form`` if they are the untyped cells of a text file or a workbook."""

    rows: pd.DataFrame
    form: Layout | None = None

    @staticmethod
    def of(frame: pd.DataFrame) -> "Table":
        """Take a frame, with any named index as columns."""
        named = [name for name in frame.index.names if name and name not in frame]
        frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
        if isinstance(frame, gpd.GeoDataFrame) and not frame.active_geometry_name:
            frame = pd.DataFrame(frame)
        return Table(frame.rename(columns=str))

    @staticmethod
    def concat(tables: Iterable["Table"]) -> "Table":
        """Join chunks, in the form of the first."""
        chunks = list(tables)
        return chunks[0].with_rows(pd.concat(chunk.rows for chunk in chunks))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows.columns)

    def __getitem__(self, name: str) -> pd.Series:
        return self.rows[name]

    @property
    def has_header(self) -> bool:
        """Whether the columns have names, and not only positions."""
        return self.form is None or self.form.has_header

    def with_rows(self, rows: pd.DataFrame) -> "Table":
        """Return other rows in the same form."""
        return Table(rows, self.form)

    def headed_by(self, chosen: Column | None) -> "Table":
        """Take the first row as the header if the user names a column by it, such as a year."""
        if self.form is None or self.has_header or str(chosen) in self.rows or not len(self):
            return self
        names = distinct_names(self.rows.iloc[0].to_list())
        if str(chosen) not in names:
            return self
        return Table(
            self.rows.iloc[1:].set_axis(names, axis=1), self.form._replace(has_header=True)
        )

    def without(self, *names: str | None) -> "Table":
        """Leave out some columns."""
        return self.with_rows(self.rows.drop(columns=[n for n in names if n is not None]))

    def in_file(self, name: str) -> "Table":
        """Put the file's name before the rows' numbers, so that an error can give both."""
        numbers = self.rows.index.get_level_values(-1)
        codes = [np.zeros(len(self), np.int8), np.arange(len(self))]
        index = pd.MultiIndex(
            [[name], numbers], codes, names=["file", numbers.name], verify_integrity=False
        )
        return self.with_rows(self.rows.set_axis(index))

    def ids(self, name: str) -> pa.ChunkedArray:
        """Return a column of ids as text."""
        return id_text(self[name]) if self.form is None else ids_as_meant(self[name])

    def decimal_hint(self, in_coordinates: str | None = None) -> str | None:
        """Return the decimal mark that the file's form settles, if it does."""
        if self.form is None or in_coordinates == ",":
            return in_coordinates
        # Where semicolons part the cells, 117.000 may be thousands even beside 43.7167.
        return {",": ".", ";": None}.get(self.form.delimiter, in_coordinates)

    def is_none(self, chosen: Column | None) -> bool:
        """Say whether the user has asked for no column at all."""
        return chosen is not None and str(chosen).lower() == "none" and chosen not in self.rows

    def named(self, usual: Iterable[str]) -> list[str]:
        """List the columns that have one of these names, however it is spelt."""
        wanted = {plain_name(name) for name in usual}
        return [name for name in self if plain_name(name) in wanted]

    def first(self, *names: str) -> str | None:
        """Return the column with the earliest of these names that there is, however it is spelt."""
        return next((found for name in names for found in self.named([name])), None)

    def resolve(self, option: str, chosen: Column) -> str:
        """Return the column that the user chose, by its name in any letter case or its position."""
        names = list(self)
        if chosen in names:
            return str(chosen)
        if len(matches := self.named([str(chosen)])) == 1:
            return matches[0]
        if not (str(chosen).isdecimal() and int(chosen) < len(names)):
            raise InputError(
                f"There is no column '{chosen}' for `{option}`. There are {listing(names)}."
            )
        if self.form and self.form.header_may_be_data:
            raise InputError(
                f"The first line, {listing(names)}, may be a header or a row. If it is the header, "
                f"give `{option}` by name. If not, add one."
            )
        return names[int(chosen)]

    def find(
        self, option: str, chosen: Column | None = None, usual: Iterable[str] = ()
    ) -> str | None:
        """Resolve the user's choice, or else look for the one column with a usual name."""
        if chosen is not None:
            return self.resolve(option, chosen)
        matches = self.named(usual)
        if len(matches) > 1:
            raise InputError(
                f"{listing(matches)} could each be the {option}. Choose with `{option}`."
            )
        return matches[0] if matches else None

    def require(self, option: str, chosen: Column | None = None, usual: Iterable[str] = ()) -> str:
        """As ``find``, for a column that must be there."""
        found = self.find(option, chosen, usual)
        if found is not None:
            return found
        if self.has_header:
            raise InputError(
                f"No column looks like the {option}. Name one of {listing(self)} with `{option}`."
            )
        first_row = ", ".join(f"{name}: {value}" for name, value in self.rows.iloc[0].items())
        raise InputError(
            f"The table has no header, so give the position of `{option}`. Its first row is "
            f"{first_row}."
        )


def plain_name(name: object) -> str:
    """Spell a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())
