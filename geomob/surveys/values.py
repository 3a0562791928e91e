"""Read the columns of a travel survey, however its answers are spelt."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, listing
from geomob.io.table import Table
from geomob.io.text.ids import to_ids
from geomob.io.text.values import MISSING, NO, YES, as_text, describe_cell, refuse_cells, to_numbers
from geomob.records.calendar import DAY_NAMES, time_zone
from geomob.records.ledger import Ledger
from geomob.records.table import ACTIVITIES
from geomob.surveys.codebook import NEGATIVE, NONE, Codebook, plain_code
from geomob.surveys.options import MINUTES_IN
from geomob.surveys.survey import DIARY_BEGINS, WEEKDAYS
from geomob.territory.matching import without_leading_zeros

# The model's weekdays are all alike, so any one stands for the others.
ANY_WEEKDAY = "wed"

_DAYS = {day[:end]: day[:3] for day in map(str.lower, DAY_NAMES) for end in range(2, len(day) + 1)}
_YES_OR_NO = dict.fromkeys(YES, "yes") | dict.fromkeys(NO, "no")
_ACTIVITIES = {name: name for name in ACTIVITIES.categories}
_ACTIVITIES |= dict.fromkeys(["education", "university"], "school")
# A spreadsheet writes 25:10 as a day and 1:10, or as 1:10 on some date.
_CLOCK = re.compile(
    r"^(?:(?P<days>[01]) days?,? |\d{4}-\d\d-\d\d[ t])?"
    r"(?P<hours>[0-3]?\d)[:h](?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?:\.\d+)?)?"
    r"\s?(?P<half>[ap]m)?(?:[-+](?!00:?00)\d\d:?\d\d)?$"
)
_IN_UTC = r"\d{4}-.*\d:\d\d.*(z|utc|\+00(:?00)?)"
# Labels that may not be `other`, under what they may be instead.
_DOUBTFUL = {
    "home": r"\bhome\b",
    "work": r"\bwork(ing|place)?\b|commut",
    "school": r"school|educat|college|universit",
    "missing": r"refus|n.?t know|unknown|no answer|not (stated|ascertained)|missing|prefer not",
}
_NUMBER, _BELOW_ZERO, _DATE = r"[\d.]+", r"-[\d.]+", r"^(\d{4}-\d\d-\d\d)\b"
_CLOCK_CHOICES = (
    "hhmm (705 is 07:05), hh.mm (7.05), or what is counted from midnight: minutes (425), hours, "
    "seconds or days"
)
_LATEST_MINUTE = 40 * 60
# So many different times that minutes from 60 to 99 would be among them, if they could be.
_MANY_TIMES = 30


class SurveyTable:
    """One of a survey's two tables. A column that it lacks reads as all unknown."""

    def __init__(
        self, table: Table, columns: Mapping[str, list[str]], book: Codebook, ledger: Ledger
    ) -> None:
        self.table, self.columns, self.book, self.ledger = table, columns, book, ledger

    def ids(self, name: str) -> pd.Series:
        """Read ids, as whole numbers if that loses nothing. One in parts becomes 'part-part'."""
        first, *others = (
            pd.Series(Table(column.to_frame(), self.table.form).ids(str(column.name)).to_numpy())
            for column in self._columns(name, as_written=name == "person")
        )
        if others:
            # The tables may pad a part differently, or a spreadsheet may have unpadded one.
            parts = [pd.Series(without_leading_zeros(part)) for part in (first, *others)]
            is_unknown = pd.concat(parts, axis=1).eq("").any(axis=1)
            first = parts[0].str.cat(parts[1:], sep="-").mask(is_unknown, "")
        return to_ids(first[first != ""]).convert_dtypes().reindex(first.index)

    def amounts(self, name: str) -> pd.Series:
        """Read numbers that cannot be negative."""
        return pd.Series(self._numbers(name, self._columns(name)[0]))

    def durations(self, name: str) -> pd.Series:
        """Read amounts of time, where 0:15 is a quarter of the unit."""
        column = self._columns(name)[0]
        parts = _plain_words(column).str.extract(r"^(\d+):([0-5]\d)(?::([0-5]\d))?$").astype(float)
        if not (is_written := parts[0].notna()).any():
            return self.amounts(name)
        if self.book.duration_unit not in ("hours", "minutes"):
            raise InputError(
                f"{describe_cell(column, is_written.argmax())}. Give the `duration_unit` of the "
                "part before the colon: hours or minutes."
            )
        self._refuse(name, column, _plain_words(column).notna() & ~is_written, "like 0:15")
        return parts[0] + parts[1] / 60 + parts[2].fillna(0) / 3600

    def clocks(self, name: str) -> pd.Series:
        """Read times as minutes from midnight, in a day that ends with the small hours."""
        columns = [self._local(column) for column in self._columns(name)]
        if len(columns) == 2:
            hours, minutes = (self._numbers(name, column) for column in columns)
            self._refuse(name, columns[1], minutes >= 60, "minutes of the hour")
            minutes = 60 * hours + minutes
        elif len(columns) > 2:
            raise InputError(f"In `columns`, '{name}' takes one column, or hours+minutes.")
        elif self.book.clock:
            minutes = self._counted_clocks(name, columns[0], self.book.clock)
        else:
            minutes = self._written_clocks(name, columns[0])
        expected = "a time of the diary's day: check the `clock`"
        self._refuse(name, columns[0], minutes >= _LATEST_MINUTE, expected)
        return pd.Series(minutes + 1440 * (minutes < DIARY_BEGINS))

    def _local(self, column: pd.Series) -> pd.Series:
        """Turn times in UTC into the clock where the people live."""
        words, timezone = _plain_words(column), self.book.timezone
        in_utc = _match(words, _IN_UTC)
        if not in_utc.any():
            if timezone:
                raise InputError(
                    f"`timezone` applies to times in UTC, and '{column.name}' has none."
                )
            return column
        if not timezone:
            raise InputError(
                f"{describe_cell(column, in_utc.argmax())}, which is in UTC. Give the `timezone` "
                "where the people live, such as Europe/Rome."
            )
        times = pd.to_datetime(words[in_utc].str.upper(), format="mixed", utc=True, errors="coerce")
        local = times.dt.tz_convert(time_zone(timezone)).dt.strftime("%H:%M:%S")
        return local.reindex(words.index).fillna(words).set_axis(column.index).rename(column.name)

    def _written_clocks(self, name: str, column: pd.Series) -> Floats:
        words = self._words(name, column)
        parts = words.str.extract(_CLOCK)
        if parts["hours"].isna().all() and (is_number := _match(words, _NUMBER)).any():
            raise InputError(
                f"{describe_cell(column, is_number.argmax())}, which may be read in several ways. "
                f"Give the `clock`: {_CLOCK_CHOICES}."
            )
        is_bad = words.notna() & parts["hours"].isna()
        self._refuse(name, column, is_bad, "a clock such as 07:05 or 25:10")
        days, hours, minutes, seconds = parts.drop(columns="half").astype(float).to_numpy().T
        hours = np.where(parts["half"].isna(), hours, hours % 12 + 12 * parts["half"].isin(["pm"]))
        return minutes + 60 * hours + 1440 * np.nan_to_num(days) + np.nan_to_num(seconds) / 60

    def _counted_clocks(self, name: str, column: pd.Series, clock: str) -> Floats:
        is_written = _match(self._words(name, column), ".*:.*")
        refuse_cells(column, is_written, ", which needs no `clock`. Leave that out.")
        numbers = self._numbers(name, column)
        hours, minutes = np.divmod(
            (numbers * (100 if clock in ("hh.mm", "hours") else 1)).round(6), 100
        )
        is_no_minute = (minutes >= 60) | (minutes % 1 > 0)
        if clock not in MINUTES_IN:
            self._refuse(name, column, is_no_minute, f"a time as {clock}: check the `clock`")
            return 60 * hours + minutes
        if not is_no_minute.any() and len(np.unique(numbers[minutes > 0])) >= _MANY_TIMES:
            raise InputError(
                f"No time in '{column.name}' ends in 60 to 99, so they cannot be {clock} from "
                f"midnight. Set the `clock` to {'hh.mm' if clock == 'hours' else 'hhmm'}."
            )
        return (numbers * MINUTES_IN[clock] * 60).round() / 60

    def days(self, name: str) -> pd.Series:
        """Read days of the week, or dates."""
        column = self._columns(name)[0]
        words = self._words(name, column)
        dates = pd.to_datetime(words.str.extract(_DATE)[0], format="%Y-%m-%d", errors="coerce")
        if not self.book.meanings(WEEKDAYS.categories):
            dates = dates.fillna(_dates_with_year_last(column, words))
        words = words.mask(dates.notna(), dates.dt.day_name().str.lower())
        known = _DAYS | {"weekday": "weekday"}
        days = self._coded(name, words, known, "a day such as mon", "mon=CODE,tue=CODE,...")
        return days.replace("weekday", ANY_WEEKDAY).astype(WEEKDAYS)

    def words(self, name: str) -> pd.Series:
        """Read answers as the codebook spells them."""
        return self._words(name, self._columns(name)[0])

    def flags(self, name: str) -> pd.Series:
        """Read yes and no."""
        meanings = self._coded(name, self.words(name), _YES_OR_NO, "yes or no", "yes=CODE,no=CODE")
        return meanings.map({"yes": True, "no": False}).astype("boolean")

    def activities(self, name: str) -> pd.Series:
        """Read activities, of which any that the model does not know is ``other``."""
        column = self._columns(name)[0]
        words = self._words(name, column)
        activities = words.map(_ACTIVITIES | self.book.meanings(ACTIVITIES.categories))
        strange = words[activities.isna()].value_counts()
        if name == "to_activity":
            self._require_activities(str(column.name), set(activities), strange.index)
        elif len(strange) and not (activities == "home").any():
            raise InputError(
                f"No trip leaves home, and '{column.name}' has {listing(strange.index, 30)}. Add "
                f"home=CODE to `codes`, or do without it by `columns` {name}={NONE}."
            )
        self._refuse_doubtful(name, strange.index)
        commonest = listing(strange.index, 5)
        self.ledger.count(f"Took '{name}' as 'other' in {{rows}}: {commonest}.", strange.sum())
        return activities.mask(words.isin(strange.index), "other").astype(ACTIVITIES)

    def _refuse_doubtful(self, name: str, strange: pd.Index) -> None:
        """Ask about labels such as 'Return home', unless the user has given that one's codes."""
        for meaning, pattern in _DOUBTFUL.items():
            labels = [label for label in strange if re.search(pattern, label)]
            if labels and meaning not in self.book.codes:
                option, key = ("missing", name) if meaning == "missing" else ("codes", meaning)
                raise InputError(
                    f"In '{self.columns[name][0]}', {listing(labels)} may mean {meaning}. If so, "
                    f'add "{key}={"+".join(labels)}" to `{option}`. For a label that means '
                    "something else, add other=LABEL to `codes`."
                )

    def _require_activities(self, column: str, found: set[str], strange: pd.Index) -> None:
        """Refuse to take an activity as absent while it may be there under another name."""
        codes = self.book.codes
        is_coded = "home" not in found or not codes.keys().isdisjoint(ACTIVITIES.categories)
        expected = ["home", *["work", "school"][: 1 + is_coded] * (len(strange) > 0)]
        lacking = [
            name
            for name in ACTIVITIES.categories
            if name not in found
            and (name in expected or name in codes)
            and (name == "home" or codes.get(name) != [NONE])
        ]
        if lacking:
            raise InputError(
                f"No trip has the 'to_activity' {' or '.join(lacking)}. Say which of the values "
                f"of '{column}' they are with `codes` "
                f"{','.join(f'{name}=CODE' for name in lacking)}, from {listing(strange, 30)}. "
                f"Join several with +, or write {NONE} if the survey has no work or no school."
            )

    def _columns(self, name: str, as_written: bool = False) -> list[pd.Series]:
        """Return the file's columns for one of ours, with the codes for no answer blanked."""
        if name not in self.columns:
            return [pd.Series("", self.table.rows.index, name=name)]
        columns = [self.table[own] for own in self.columns[name]]
        codes = [] if as_written else self.book.missing_in(name)
        return [self._blanked(column, codes) for column in columns] if codes else columns

    def _blanked(self, column: pd.Series, codes: list[str]) -> pd.Series:
        words = _plain_words(column)
        is_code = words.isin(codes).to_numpy() | (_match(words, _BELOW_ZERO) & (NEGATIVE in codes))
        self.ledger.count(f"Took '{column.name}' as unknown in {{rows}}.", is_code.sum())
        return column.mask(is_code)

    def _numbers(self, name: str, column: pd.Series) -> Floats:
        numbers = to_numbers(column, self.table.decimal_hint())
        self._refuse(name, column, (numbers < 0) | np.isinf(numbers), "a number of 0 or more")
        return numbers

    def _words(self, name: str, column: pd.Series) -> pd.Series:
        words = _plain_words(column)
        self._refuse(name, column, _match(words, _BELOW_ZERO), "an answer")
        return words

    def _coded(
        self, name: str, words: pd.Series, known: Mapping[str, str], expected: str, pairs: str
    ) -> pd.Series:
        """Read words that are known, or else only the user's codes: 1 may be yes or no."""
        codes = self.book.meanings(dict.fromkeys(known.values()))
        # Codes for yes and no may be meant for the trips' drivers alone.
        is_used = name in self.columns or ("yes" in known and "driver" in self.book.columns)
        if codes and not is_used:
            raise InputError(f"`codes` has some for '{name}'. Add {name}=COLUMN to `columns`.")
        meanings = words.map(codes or known)
        is_bad = words.notna() & meanings.isna()
        if is_bad.any():
            column = self.table[self.columns[name][0]]
            raise InputError(
                f"{describe_cell(column, is_bad.argmax())}, and must be {expected}. Say what "
                f"{listing(sorted(words.dropna().unique()))} stand for with `codes` {pairs}, or "
                f"that one is no answer with `missing` {name}={words[is_bad].iloc[0]}."
            )
        return meanings

    def _refuse(
        self, name: str, column: pd.Series, is_bad: Flags | pd.Series, expected: str
    ) -> None:
        if is_bad.any():
            word = _plain_words(column).iloc[is_bad.argmax()]
            pair = f"all={NEGATIVE}" if re.fullmatch(_BELOW_ZERO, word) else f"{name}={word}"
            raise InputError(
                f"{describe_cell(column, is_bad.argmax())}, and must be {expected}. If that "
                f"stands for no answer, add {pair} to `missing`."
            )


def _dates_with_year_last(column: pd.Series, words: pd.Series) -> pd.Series:
    """Read dates such as 25/03/2024, if only one order of day and month fits them all."""
    text = words.str.extract(r"^(\d\d?[-./]\d\d?[-./]\d{4})$")[0].replace("[-.]", "/", regex=True)
    both = [pd.to_datetime(text, format=f, errors="coerce") for f in ("%d/%m/%Y", "%m/%d/%Y")]
    fitting = [dates for dates in both if dates.count() == text.count()]
    if len(fitting) == 2 and not both[0].equals(both[1]):
        codes = (words.groupby(own.dt.day_name().str[:3].str.lower()).unique() for own in both)
        day_first, month_first = (
            ",".join(f"{day}={'+'.join(dates)}" for day, dates in own.items()) for own in codes
        )
        raise InputError(
            f"{describe_cell(column, text.notna().argmax())}. If the day comes first, add "
            f"{day_first} to `codes`, and if the month does, {month_first}."
        )
    return fitting[0] if fitting else pd.Series(pd.NaT, words.index)


def _plain_words(column: pd.Series) -> pd.Series:
    """Spell cells as the codebook does, with NaN for blanks."""
    if column.dtype.kind == "m":
        column = column.astype("timedelta64[ns]").astype(object)
    rows, distinct = pd.factorize(as_text(column).to_numpy())
    words = pd.Series(list(map(plain_code, distinct)), dtype=object)
    return words.mask(words.isin(MISSING)).take(rows).reset_index(drop=True)


def _match(words: pd.Series, pattern: str) -> Flags:
    return words.str.fullmatch(pattern, na=False).to_numpy(np.bool_)
