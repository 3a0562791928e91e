"""What is known of walking and cycling on each line: first by its class, and then by its tags."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Floats
from geomob.io.table import Table
from geomob.io.text.values import NO, YES, refuse_cells, to_numbers
from geomob.roads.columns import ferries, tags
from geomob.roads.columns.cells import among, each, find, words, words_in
from geomob.roads.columns.classes import CLASS_KMH
from geomob.roads.columns.driving import BACKWARD, BOTH, FORWARD, Driving
from geomob.roads.columns.oneway import DIRECTION_OF, SHUT
from geomob.roads.columns.units import FASTEST_KMH
from geomob.roads.marks import CLOSED, PUSHED, WAYS, words_for

NOBODY, WALKERS, CYCLISTS_TOO = 0, 1, 2

# Beside these, every known class of road is open to both.
_CLASSES = {
    NOBODY: "motorway.*|freeway|interstate|expressway|ramp|shuttle_train|busway|bus_guideway",
    WALKERS: "footway|footpath|pedestrian|steps|stairs|bridleway|corridor|platform|elevator|"
    "sidewalk|crosswalk|walkway",
    CYCLISTS_TOO: "path|cycleway|cycle_?path|track.*|trail|bikeway",
}
_UNBUILT = ("construction", "proposed", "planned", "abandoned", "disused", "razed", "no")
_CYCLEWAYS = ("cycleway", "cycleway_left", "cycleway_right", "cycleway_both")
_EASY_HIKES = ("", "strolling", "hiking")
# A road with no known class is taken for a motorway if its speed or its limit is over this.
_MOTORWAY_KMH = 100

_FOOT = {"foot": tags.OPEN, "official": tags.OPEN, "use_sidepath": tags.BARRED}
_BICYCLE = {
    "bicycle": tags.OPEN, "official": tags.OPEN, "optional_sidepath": tags.OPEN,
    "use_sidepath": tags.BARRED, "dismount": tags.BARRED,
}  # fmt: skip


class Walking:
    """Arrays follow the lines. Those of access and of ways have a row for each direction."""

    def __init__(self, driving: Driving, car_kmh: Floats) -> None:
        self.driving, self.table, self.car_kmh = driving, driving.table, car_kmh
        self.is_driven: Flags = car_kmh.max(axis=0) > 0
        self.kind, self.is_ferry = driving.kind, driving.is_ferry.copy()
        users = each(self.kind, _users_of)
        users = np.where(np.isnan(users), CYCLISTS_TOO * self._are_streets(), users)
        self.is_walked: Flags = np.tile(users >= WALKERS, (2, 1))
        self.is_ridden: Flags = np.tile(users == CYCLISTS_TOO, (2, 1))
        # What one-way rules leave open is kept apart, since no rule of access lifts them.
        self.walked_ways, self.ridden_ways = np.ones((2, 2, len(users)), np.bool_)
        # Otherwise a bike is pushed wherever it may not be ridden and people may walk.
        self.bars_bikes, self.allows_pushing = np.zeros((2, len(users)), np.bool_)

    def _are_streets(self) -> Flags:
        # The top speed only stands in for a short line's time that was rounded to nothing.
        kmh = np.fmax(self.car_kmh * (self.car_kmh < FASTEST_KMH), self.driving.limit_kmh)
        return self.is_driven & (kmh.max(axis=0) <= _MOTORWAY_KMH)

    def open(self, rows: Flags) -> None:
        """Open lines to walkers and cyclists alike."""
        self.is_walked |= rows
        self.is_ridden |= rows

    def close(self, rows: Flags) -> None:
        """Close lines to walkers and cyclists alike."""
        self.is_walked &= ~rows
        self.is_ridden &= ~rows
        self.allows_pushing &= ~rows

    def ways_of_traffic(self) -> Flags:
        """Mark the directions that one-way rules leave open, or else the cars' speeds or costs."""
        driving = self.driving
        is_open = np.where(self.is_driven, self.car_kmh > 0, driving.is_open)
        implied = is_open | ~is_open.any(axis=0)
        is_stated = (driving.directions != 0) & ~driving.is_path
        return np.where(is_stated, one_way(driving.directions), implied)

    def is_given(self) -> bool:
        """Say whether every line is already marked, so that no tag has a say."""
        marks = (words(self.table, name) for name in ("walk_direction", "bike_direction"))
        return not any(among(said, [""]).any() for said in marks)

    def marks(self) -> pd.DataFrame:
        """Return who may use each line. What the lines already have in these columns holds."""
        is_steps = self._are_steps()
        # Nobody sails against a ferry that goes one way.
        walked = self.is_walked & self.walked_ways & (self.ridden_ways | ~self.is_ferry)
        walk = self._given("walk_direction", words_for(walked), [*WAYS])
        ridden = self.is_ridden & self.ridden_ways & ~is_steps
        bike = words_for(ridden)
        is_pushed = ((walk != CLOSED) & ~self.bars_bikes) | self.allows_pushing
        bike[is_pushed & ~ridden.any(axis=0)] = PUSHED
        bike = self._given("bike_direction", bike, [*WAYS, PUSHED])
        return pd.DataFrame({"walk_direction": walk, "bike_direction": bike, "is_steps": is_steps})

    def _are_steps(self) -> Flags:
        said = words(self.table, "is_steps")
        if name := find(self.table, ["is_steps"]):
            is_wrong = ~among(said, ["", *YES, *NO])
            refuse_cells(self.table[name], is_wrong, ", which is neither yes nor no. Mend it.")
        by_class = tags.has_any(self.kind, ["steps", "stairs"])
        return np.where(among(said, [""]), by_class, among(said, YES))

    def _given(self, mark: str, found: Array, known: list[str]) -> Array:
        if (name := find(self.table, [mark])) is None:
            return found
        said = words_in(self.table[name])
        advice = f", which is no direction. Write {', '.join(known[:-1])} or {known[-1]}."
        refuse_cells(self.table[name], ~among(said, ["", *known]), advice)
        return np.where(among(said, [""]), found, each(said, str, str))

    def ferry_minutes(self) -> Floats:
        """Return the time of each crossing in each direction, which is NaN on land."""
        minutes = np.full(len(self.table), np.nan)
        if name := find(self.table, ["ferry_minutes"]):
            minutes = np.where(self.is_ferry, to_numbers(self.table[name]), np.nan)
            advice = ", which is no time for a crossing. Mend it, or leave it blank."
            refuse_cells(self.table[name], (minutes < 0) | np.isinf(minutes), advice)
        # 0 is how some shapefiles spell a blank.
        if (self.is_ferry & ~(minutes > 0)).any():
            found = ferries.passengers_minutes(self.driving, self.is_ferry)
            return np.where(minutes > 0, minutes, found)
        return np.tile(minutes, (2, 1))

    def not_understood(self, said: pd.Series, rows: Flags) -> None:
        """Note words that were taken as blank, to be counted and named."""
        self.driving.not_understood_on_paths.append((said, rows & each(said, bool, bool)))


def _users_of(kind: str) -> int | None:
    """Say who may use a class. A line that was merged from several ways is as its strictest."""
    found = []
    for part in kind.split(";"):
        named = [users for users, classes in _CLASSES.items() if re.fullmatch(classes, part)]
        found += named or [CYCLISTS_TOO] * (part in CLASS_KMH)
    return min(found, default=None)


def one_way(directions: Floats) -> Flags:
    """Mark the directions that one-way rules leave open."""
    return np.stack([directions != -1, directions != 1]) & (directions != SHUT)


def allowed(so_far: Flags, specific: Floats, general: Floats | float = np.nan) -> Flags:
    """Apply access rules. One that names the mode can open any class, and others only close."""
    return np.where(np.isnan(specific), so_far & (general != tags.BARRED), specific > tags.BARRED)


def read_tags(
    walking: Walking,
    ways: Flags | None = None,
    merged: bool = False,
    is_turned: Flags | bool = False,
) -> None:
    """Read any of OpenStreetMap's tags.

    ``ways`` are the directions open to vehicles, and by default the cars'. Lines are ``merged`` if
    a list holds the values of several ways, and turned if they are drawn against their way.
    """
    table, reader = walking.table, _Tags(walking, merged, is_turned)
    is_pier = among(words(table, "man_made"), ["pier"]) | among(
        words(table, "railway"), ["platform"]
    )
    walking.is_walked |= is_pier & among(walking.kind, [""])
    walking.close(among(words(table, "motorroad"), YES))
    walking.is_ridden &= among(words(table, "sac_scale"), _EASY_HIKES)
    walking.is_ridden &= ~among(words(table, "smoothness"), ["impassable"])

    walking.is_walked = allowed(
        walking.is_walked, reader.access(_FOOT, "foot"), reader.access(_FOOT, "access")
    )
    general = reader.access(_BICYCLE, "vehicle", "access")
    walking.is_ridden = allowed(walking.is_ridden, reader.access(_BICYCLE, "bicycle"), general)
    bicycle = words(table, "bicycle")
    walking.bars_bikes = tags.has_any(bicycle, [*NO, "private"])
    walking.allows_pushing = among(bicycle, ["dismount"])

    ways = walking.ways_of_traffic() if ways is None else ways
    walking.ridden_ways = reader.ways("oneway_bicycle", ways | _have_contraflow(table))
    walking.walked_ways = reader.ways("oneway_foot", walking.walked_ways)

    walking.close(tags.has_any(walking.kind, _UNBUILT))
    for name in ("construction", "impassable", "status"):
        walking.close(tags.has_any(words(table, name), tags.BLOCKED[name]))


class _Tags(NamedTuple):
    """Reads the tags that may differ by direction, as a row for each."""

    walking: Walking
    merged: bool
    is_turned: Flags | bool

    def access(self, mode: dict[str, int], *names: str) -> Floats:
        """Return the access by the first of some tags that is filled in."""
        table = self.walking.table
        found = np.full((2, len(table)), np.nan)
        for name in names:
            for direction, end in ((FORWARD, "_forward"), (BACKWARD, "_backward"), (BOTH, "")):
                if find(table, [name + end]):
                    own = tags.access_in(said := words(table, name + end), self.merged, mode)
                    np.copyto(found[direction], own, where=np.isnan(found[direction]))
                    if name in mode:  # The cars' reader names the words of the other tags.
                        self.walking.not_understood(said, np.isnan(own))
        return np.where(self.is_turned, found[::-1], found)

    def ways(self, name: str, otherwise: Flags) -> Flags:
        """Mark the directions that a mode's own one-way tag leaves open."""
        stated = each(said := words(self.walking.table, name), DIRECTION_OF.get)
        self.walking.not_understood(said, np.isnan(stated))
        own = one_way(stated)
        return np.where(np.isnan(stated), otherwise, np.where(self.is_turned, own[::-1], own))


def _have_contraflow(table: Table) -> Flags:
    """Mark the streets that have a lane for cycling against the traffic."""
    found = np.zeros(len(table), np.bool_)
    for name in _CYCLEWAYS:
        found |= each(words(table, name), lambda text: "opposite" in text, bool)
        # A shapefile cuts this name to that of the lane itself, so only the full one counts.
        if own := table.first(f"{name}_oneway"):
            found |= among(words_in(table[own]), ["-1", "no"])
    return found
