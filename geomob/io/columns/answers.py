"""Read the columns of a travel survey, however its answers are spelt."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from geomob.compiled import Flags
from geomob.errors import InputError, listing
from geomob.io.table import Table
from geomob.io.text.ids import to_ids
from geomob.io.text.values import MISSING, as_text, decimal_mark, describe_cell, to_numbers
from geomob.records.calendar import DAY_NAMES
from geomob.records.ledger import Ledger
from geomob.records.surveys import DIARY_BEGINS, WEEKDAYS
from geomob.records.table import ACTIVITIES

# The model's weekdays are all alike, so any one stands for the others.
ANY_WEEKDAY = "wed"

_DAYS = {day[:end]: day[:3] for day in map(str.lower, DAY_NAMES) for end in range(2, len(day) + 1)}
_YES = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True)
_NO = dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False)
# A spreadsheet writes 25:10 as a day and 1:10, or as 1:10 on some date.
_CLOCK = re.compile(
    r"^(?:(?P<days>[01]) days?,? |\d{4}-\d\d-\d\d[ t])?"
    r"(?P<hours>[0-3]?\d):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?:\.\d+)?)?"
    r" ?(?P<half>[ap]m)?$"
)


class Answers:
    """One of a survey's two tables. A column that it lacks reads as all unknown."""

    def __init__(self, table: Table, what: str, required: tuple[str, ...]) -> None:
        self.table = table
        if lacking := [name for name in required if not table.named([name])]:
            raise InputError(
                f"The survey's {what} need the columns {listing(required)}, and lack "
                f"{listing(lacking)}. They have {listing(table)}. Rename those that differ."
            )

    def ids(self, name: str) -> pd.Series:
        """Read ids, as whole numbers if that loses nothing."""
        column = self._column(name)
        text = pd.Series(Table(column.to_frame(), self.table.form).ids(str(column.name)).to_numpy())
        return to_ids(text[text != ""]).convert_dtypes().reindex(text.index)

    def amounts(self, name: str) -> pd.Series:
        """Read numbers that cannot be negative."""
        column = self._column(name)
        numbers = to_numbers(column, self.table.decimal_hint() or decimal_mark(column))
        self._refuse(name, (numbers < 0) | np.isinf(numbers), "a number of 0 or more")
        return pd.Series(numbers)

    def clocks(self, name: str) -> pd.Series:
        """Read times of the diary's day, which ends with the small hours."""
        words = self._words(name)
        parts = words.str.extract(_CLOCK)
        self._refuse(name, words.notna() & parts["hours"].isna(), "a clock such as 07:05 or 25:10")
        days, hours, minutes, seconds = parts.drop(columns="half").astype(float).to_numpy().T
        hours = np.where(parts["half"].isna(), hours, hours % 12 + 12 * parts["half"].isin(["pm"]))
        minutes = minutes + 60 * hours + 1440 * np.nan_to_num(days)
        minutes += 1440 * (minutes < DIARY_BEGINS)
        return pd.Series(pd.to_timedelta(60 * minutes + np.nan_to_num(seconds), unit="s"))

    def days(self, name: str) -> pd.Series:
        """Read days of the week."""
        days = self._coded(name, _DAYS | {"weekday": ANY_WEEKDAY}, "a day such as mon or Monday")
        return days.astype(WEEKDAYS)

    def flags(self, name: str) -> pd.Series:
        """Read yes and no."""
        return self._coded(name, _YES | _NO, "yes or no, or 1 or 0").astype("boolean")

    def activities(self, name: str, ledger: Ledger) -> pd.Series:
        """Read activities, of which any that the model does not know is ``other``."""
        words = self._words(name)
        is_strange = words.notna() & ~words.isin(ACTIVITIES.categories)
        commonest = listing(words[is_strange].value_counts().index, 5)
        ledger.count(f"Took '{name}' as 'other' in {{rows}}: {commonest}.", is_strange.sum())
        return words.mask(is_strange, "other").astype(ACTIVITIES)

    def _column(self, name: str) -> pd.Series:
        found = self.table.named([name])
        if len(found) > 1:
            raise InputError(f"{listing(found)} could each be the survey's '{name}'. Keep one.")
        return self.table[found[0]] if found else pd.Series("", self.table.rows.index, name=name)

    def _words(self, name: str) -> pd.Series:
        column = self._column(name)
        if column.dtype.kind == "m":
            column = column.astype("timedelta64[ns]").astype(object)
        words = pd.Series(as_text(column).to_numpy()).str.strip().str.lower()
        return words.mask(words.isin(MISSING))

    def _coded(self, name: str, codes: Mapping[str, object], expected: str) -> pd.Series:
        words = self._words(name)
        self._refuse(name, words.notna() & ~words.isin(list(codes)), expected)
        return words.map(codes)

    def _refuse(self, name: str, is_bad: Flags | pd.Series, expected: str) -> None:
        if is_bad.any():
            raise InputError(
                f"{describe_cell(self._column(name), is_bad.argmax())}, and must be {expected}. "
                "Mend it, or leave it blank if it is unknown."
            )
