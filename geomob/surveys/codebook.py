"""What the user says of a survey: its columns, its clock, its units and its codes."""

import re
from collections.abc import Collection, Iterable, Mapping

from geomob.errors import InputError, listing
from geomob.geo.sphere import KM_PER_MILE
from geomob.modes import MODE_NAMES
from geomob.options import require_choices
from geomob.records.table import ACTIVITIES
from geomob.records.trips.mode_words import OTHER_MODE
from geomob.surveys.options import Pairs, SurveyReading
from geomob.surveys.survey import WEEKDAYS

KM_IN = {"km": 1, "m": 0.001, "miles": KM_PER_MILE}
NONE, NEGATIVE, EVERYWHERE = "none", "negative", "all"

TRIP_COLUMNS = (
    "person", "trip_person", "depart", "arrive", "minutes", "from_activity", "to_activity", "km",
    "route_km", "origin", "destination", "mode", "driver",
)  # fmt: skip
PEOPLE_COLUMNS = (
    "person", "weight", "day", "starts_at_home", "home_zone", "household_cars", "household_size",
    "cars_per_person",
)  # fmt: skip
_MAY_BE_SEVERAL = ("person", "trip_person", "depart", "arrive")


class Codebook:
    """The options of ``read_survey``, checked."""

    def __init__(self, options: SurveyReading, timezone: str | None) -> None:
        require_choices(SurveyReading, options)
        names = dict.fromkeys((*TRIP_COLUMNS, *PEOPLE_COLUMNS))
        self.columns = _parsed("columns", options["columns"], names)
        for name, own in self.columns.items():
            if len(own) != 1 and name not in _MAY_BE_SEVERAL:
                raise InputError(f"In `columns`, '{name}' takes one column, not {listing(own)}.")
        meanings = (*ACTIVITIES.categories, *WEEKDAYS.categories, "weekday", "yes", "no")
        meanings += (*MODE_NAMES, OTHER_MODE)
        may_lack = [EVERYWHERE, *(name for name in names if name not in ("person", "trip_person"))]
        self.codes = _as_codes(_parsed("codes", options["codes"], meanings))
        self.missing = _as_codes(_parsed("missing", options["missing"], may_lack))
        self.clock, self.timezone = options["clock"], timezone
        self.length_unit, self.duration_unit = options["length_unit"], options["duration_unit"]

    def meanings(self, among: Iterable[str]) -> dict[str, str]:
        """Return the meaning of each code that stands for one of these."""
        found: dict[str, str] = {}
        for meaning in among:
            for code in self.codes.get(meaning, []):
                if code != NONE and found.setdefault(code, meaning) != meaning:
                    raise InputError(
                        f"In `codes`, '{code}' stands for both {found[code]} and {meaning}."
                    )
        return found

    def missing_in(self, column: str) -> list[str]:
        """Return the codes for no answer in a column."""
        return self.missing.get(EVERYWHERE, []) + self.missing.get(column, [])


def plain_code(code: str) -> str:
    """Spell a code so that 01, 1 and 1.0 agree, as do Home and HOME."""
    code = code.strip().lower().replace("\u2212", "-")
    is_number = re.fullmatch(r"-?\d+([.,]\d+(e[-+]\d\d)?)?", code)
    return f"{float(code.replace(',', '.')):.15g}" if is_number else code


def _as_codes(pairs: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: list(map(plain_code, codes)) for name, codes in pairs.items()}


def _parsed(option: str, given: Pairs | None, names: Collection[str]) -> dict[str, list[str]]:
    pairs: list[tuple[str, object]]
    if isinstance(given, str):
        # A comma may be part of a label, so it ends a pair only before the next name.
        parts = (pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", given))
        pairs = [(name.strip(), values.split("+")) for name, _, values in parts]
    elif isinstance(given, Mapping | None):
        pairs = list((given or {}).items())
    else:
        raise InputError(f"`{option}` must be a dict, or text such as {next(iter(names))}=...")
    found: dict[str, list[str]] = {}
    for name, values in pairs:
        several = (
            values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        )
        texts = [str(value).strip() for value in several]
        if name not in names or "" in texts:
            raise InputError(
                f"`{option}` takes pairs such as NAME=VALUE,NAME=VALUE+VALUE, and cannot use "
                f"'{name}'. The names are {listing(names, 30)}."
            )
        found[name] = found.get(name, []) + texts
    return found
