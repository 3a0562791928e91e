"""What is known of driving on each line. A format fills it in, and the speeds follow from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, counted, listing, log, require_between
from geomob.io.table import Table
from geomob.roads.columns.cells import each, find, words, words_in
from geomob.roads.columns.classes import class_name
from geomob.roads.columns.shapes import lengths_km
from geomob.roads.columns.units import FASTEST_KMH
from geomob.roads.options import RoadMeaning

Direction = int | slice
FORWARD, BACKWARD, BOTH = 0, 1, slice(None)
DIRECTIONS = {"forward": 1, "backward": -1, "both": 0}

BOARDING_HOURS = 0.25
SHARE_OF_LIMIT = 0.8

_MOST_NAMED = 12
_SAID_LAST = {"speed": 1, "speed limit": 2, "class": 3, "one-way": 4}


class Driving:
    """Arrays follow the lines, and NaN is unknown. Some have a row for each direction."""

    def __init__(self, lines: gpd.GeoDataFrame, options: RoadMeaning, folder: Path | None) -> None:
        self.lines, self.table, self.options = lines, Table(lines), options
        self.folder = folder  # of their file
        self.kind = words(self.table)
        self.is_ferry = np.zeros(len(lines), np.bool_)
        self.is_open = np.ones((2, len(lines)), np.bool_)
        self.directions = np.zeros(len(lines))  # by the one-way rules for all vehicles
        self.is_path = np.zeros(len(lines), np.bool_)  # closed to cars by an earlier reading
        self.stated_kmh, self.limit_kmh = np.full((2, 2, len(lines)), np.nan)
        self.class_kmh = np.full(len(lines), np.nan)  # 0 if the class is not for cars
        self.top_kmh = np.full(len(lines), np.inf)  # what the surface allows
        self.columns: dict[str, str] = {}  # by what was taken from each
        self.notes: list[str] = []
        self.used_options: set[str] = set()
        self._left_out = Counter[str]()
        self._not_understood: list[tuple[pd.Series, Flags]] = []
        self.not_understood_on_paths: list[tuple[pd.Series, Flags]] = []

    @cached_property
    def km(self) -> Floats:
        """The lengths, which most formats never need."""
        return lengths_km(self.lines.geometry)

    @cached_property
    def own_kmh(self) -> Floats:
        """The speeds that the user gave to the lines' classes."""
        speeds = self.options["speeds"] or {}
        for value in speeds.values():
            require_between("speeds", value, 0, FASTEST_KMH)
        names = words_in(pd.Series(list(speeds), dtype=object), class_name)
        own = dict(zip(names, speeds.values(), strict=True))
        classes = [kind for kind in self.kind[~self.is_path].unique() if kind]
        if unused := set(own).difference(*(kind.split(";") for kind in classes)):
            raise InputError(
                f"`speeds` names {listing(sorted(unused))}, and the roads' classes are "
                f"{listing(classes, 30)}."
            )
        return each(
            self.kind,
            lambda kind: min((own[part] for part in kind.split(";") if part in own), default=None),
        )

    def are_for_cars(self) -> Flags:
        """Mark the lines whose class cars use, whether or not they are open."""
        return np.where(np.isnan(self.own_kmh), self.class_kmh, self.own_kmh) != 0

    def are_driven(self) -> Flags:
        """Mark the lines that nothing has closed so far."""
        return self.is_open.any(axis=0) & self.are_for_cars()

    def column(
        self, option: Literal["speed", "road_class", "oneway"], usual: Iterable[str]
    ) -> str | None:
        """Return the column that the user chose with an option, or else the first usual one."""
        chosen = self.options[option]
        return find(self.table, usual) if chosen is None else self.table.resolve(option, chosen)

    def read(self, said: pd.Series, meaning: Callable[[str], object]) -> Floats:
        """Give each row's word its number, and note the words that have none."""
        numbers = each(said, meaning)
        self.not_understood(said, np.isnan(numbers))
        return numbers

    def close(self, rows: Flags, why: str | pd.Series, direction: Direction = BOTH) -> None:
        """Close lines, or with a row for each direction only one way, for a reason or a word."""
        if not rows.any():
            return
        was_driven = self.are_driven()
        self.is_open[direction] &= ~rows
        lost = was_driven & ~self.is_open.any(axis=0)
        if isinstance(why, str):
            self._left_out[why] += int(lost.sum())
        else:
            self._left_out.update({f"{why.name}={word}": n for word, n in _counts(why, lost)})

    def state(self, kmh: Floats, direction: Direction = BOTH) -> None:
        """Give speeds to the lines that have none stated yet."""
        known = self.stated_kmh[direction]
        np.copyto(known, kmh, where=np.isnan(known))

    def not_understood(self, said: pd.Series, rows: Flags) -> None:
        """Note words that were taken as blank, to be counted and named if their lines are kept."""
        self._not_understood.append((said, rows & each(said, bool, bool)))

    def speeds(self) -> Floats:
        """Return the km/h in each direction, which is 0 where cars may not go."""
        kmh = SHARE_OF_LIMIT * self.limit_kmh
        kmh = np.minimum(np.where(kmh > 0, kmh, self.class_kmh), self.top_kmh)
        if self.is_ferry.any():
            km = lengths_km(self.lines.geometry[self.is_ferry])
            sailing_hours = km / self.class_kmh[self.is_ferry].clip(1e-9)
            kmh[:, self.is_ferry] = km / (BOARDING_HOURS + sailing_hours)
        # Beside a class, 0 is how a shapefile spells a blank.
        kmh = np.where((self.stated_kmh > 0) | np.isnan(kmh), self.stated_kmh, kmh)
        kmh = np.where(np.isnan(self.own_kmh), kmh, self.own_kmh)
        kmh = np.where(self.is_open & self.are_for_cars(), kmh, 0)
        if (unknown := np.isnan(kmh[FORWARD] + kmh[BACKWARD])).any():
            kinds = listing(self.kind[unknown].unique())
            whose = f" Their classes are {kinds}." if "class" in self.columns else ""
            raise InputError(
                f"The speed of {counted(unknown.sum(), 'road')} is not known.{whose}"
                f"{self._unread(unknown, ' Not understood: {}.')} Give each a `speed`, or each "
                "class its `speeds`, or leave them out."
            )
        return kmh

    def left_out(self, is_kept: Flags) -> str:
        """Count the lines that are not kept, by their reasons."""
        reasons = self._left_out + Counter(
            dict(_counts(self.kind, ~self.are_for_cars() & ~is_kept))
        )
        reasons["a speed of 0"] += int((~is_kept).sum()) - reasons.total()
        return _most_of(+reasons)

    def report(self, is_kept: Flags, is_walked: Flags) -> None:
        """Say what was read, what was left out for cars and what was not understood."""
        taken = sorted(self.columns.items(), key=lambda own: _SAID_LAST.get(own[0], 0))
        if taken:
            found = ", ".join(f"{what} from '{name}'" for what, name in taken)
            self.notes.insert(0, f"Took the roads' {found}.")
        is_stated = (self.stated_kmh > 0) | self.is_ferry | (self.own_kmh > 0)
        is_blank = (self.is_open & ~is_stated).any(axis=0) & is_kept
        if is_blank.any() and (self.stated_kmh[:, ~self.is_ferry] > 0).any():
            roads = counted(is_blank.sum(), "road")
            self.notes.append(f"For {roads} with no speed or time, the limit or class gives one.")
        if self.notes:
            log.info(" ".join(self.notes))
        if (is_lost := ~is_kept & ~self.is_path).any():
            lines, paths = counted(is_lost.sum(), "line"), int((is_lost & is_walked).sum())
            log.info(
                f"Left out {lines} that cars may not use: {self.left_out(~is_lost)}."
                + f" Kept {paths:,} of them for walking and cycling." * bool(paths)
            )
        sentence = "Took as blank the roads' values not understood: {}."
        if text := self._unread(is_kept, sentence, self.not_understood_on_paths):
            log.warning(text)

    def _unread(
        self, among: Flags, sentence: str, more: Iterable[tuple[pd.Series, Flags]] = ()
    ) -> str:
        unread = [(said, rows & among) for said, rows in self._not_understood]
        found = [
            f"'{said.name}' is {_most_of({repr(w[:40]): n for w, n in _counts(said, rows)})}"
            for said, rows in [*unread, *more]
            if rows.any()
        ]
        return sentence.format("; ".join(found)) if found else ""


def _counts(said: pd.Series, rows: Flags) -> list[tuple[str, int]]:
    return [(str(word) or "no class", n) for word, n in said[rows].value_counts().items() if n]


def _most_of(counts: Mapping[str, int]) -> str:
    ranked = Counter(counts).most_common()
    rest = sum(count for _, count in ranked[_MOST_NAMED:])
    named = ", ".join(f"{name} ({count:,})" for name, count in ranked[:_MOST_NAMED])
    return named + f", and others ({rest:,})" * bool(rest)
