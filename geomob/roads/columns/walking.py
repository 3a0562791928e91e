"""What is known of walking and cycling on each line: first by its class, and then by its tags."""

import re

import numpy as np

from geomob.compiled import Array, Flags, Floats
from geomob.io.text.values import NO, YES, refuse_cells, to_numbers
from geomob.roads.columns import ferries, tags
from geomob.roads.columns.cells import among, each, find, words, words_in
from geomob.roads.columns.classes import CLASS_KMH
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import DIRECTION_OF, SHUT
from geomob.roads.marks import PUSHED, WAYS, words_for

NOBODY, WALKERS, CYCLISTS_TOO = 0, 1, 2

# Beside these, every class of road is open to both.
_CLASSES = {
    NOBODY: "motorway.*|freeway|interstate|expressway|ramp|shuttle_train|busway|bus_guideway",
    WALKERS: "footway|pedestrian|steps|bridleway|corridor|platform|elevator|sidewalk|crosswalk|"
    "walkway",
    CYCLISTS_TOO: "path|cycleway|track.*|trail|bikeway",
}
_UNBUILT = ("construction", "proposed", "planned", "abandoned", "disused", "razed", "no")
_CYCLEWAYS = ("cycleway", "cycleway_left", "cycleway_right", "cycleway_both")
_EASY_HIKES = ("", "strolling", "hiking")
# A road with no class is taken for a motorway if cars go faster than this.
_MOTORWAY_KMH = 100

_FOOT = {"foot": tags.OPEN, "official": tags.OPEN, "use_sidepath": tags.BARRED}
_BICYCLE = {
    "bicycle": tags.OPEN, "official": tags.OPEN, "optional_sidepath": tags.OPEN,
    "use_sidepath": tags.BARRED, "dismount": tags.BARRED,
}  # fmt: skip


class Walking:
    """Arrays follow the lines. Some have a row for each direction."""

    def __init__(self, driving: Driving, car_kmh: Floats) -> None:
        self.driving, self.table, self.car_kmh = driving, driving.table, car_kmh
        self.kind, self.is_ferry = driving.kind, driving.is_ferry.copy()
        users, fastest = each(self.kind, _users_of), car_kmh.max(axis=0)
        is_street = (fastest > 0) & (fastest <= _MOTORWAY_KMH)
        users = np.where(np.isnan(users), CYCLISTS_TOO * is_street, users)
        users[among(words(self.table, "motorroad"), YES)] = NOBODY
        self.is_walked = np.tile(users >= WALKERS, (2, 1))
        self.is_ridden = np.tile(users == CYCLISTS_TOO, (2, 1))
        self.is_steps = tags.has_any(self.kind, ["steps"])
        # Otherwise a bike is pushed wherever it may not be ridden and people may walk.
        self.bars_bikes, self.allows_pushing = np.zeros((2, len(users)), np.bool_)

    def close(self, rows: Flags) -> None:
        """Close lines to walkers and cyclists alike."""
        self.is_walked &= ~rows
        self.is_ridden &= ~rows
        self.allows_pushing &= ~rows

    def directions_of_cars(self) -> Floats:
        """Return the stated one-way rules, or else those that the cars' speeds or costs imply."""
        stated, (forward, backward) = self.driving.directions, 1.0 * (self.car_kmh > 0)
        return np.where(stated != 0, stated, forward - backward)

    def marks(self) -> dict[str, Array]:
        """Return the columns of ``read_roads``. What the lines already have in them holds."""
        is_ridden = self.is_ridden & ~self.is_steps
        bike = words_for(is_ridden)
        is_pushed = (self.is_walked.any(axis=0) & ~self.bars_bikes) | self.allows_pushing
        bike[is_pushed & ~is_ridden.any(axis=0)] = PUSHED
        steps = words(self.table, "is_steps")
        return {
            "walk_direction": self._given("walk_direction", words_for(self.is_walked), [*WAYS]),
            "bike_direction": self._given("bike_direction", bike, [*WAYS, PUSHED]),
            "is_steps": np.where(among(steps, [""]), self.is_steps, among(steps, YES)),
            "ferry_minutes": self._ferry_minutes(),
        }

    def _given(self, mark: str, found: Array, allowed: list[str]) -> Array:
        if (name := find(self.table, [mark])) is None:
            return found
        said = words_in(self.table[name])
        advice = f", which is no direction. Write {', '.join(allowed[:-1])} or {allowed[-1]}."
        refuse_cells(self.table[name], ~among(said, ["", *allowed]), advice)
        return np.where(among(said, [""]), found, each(said, str, str))

    def _ferry_minutes(self) -> Floats:
        minutes = np.full(len(self.table), np.nan)
        if name := find(self.table, ["ferry_minutes"]):
            minutes = np.where(self.is_ferry, to_numbers(self.table[name]), np.nan)
            advice = ", which is no time for a crossing. Mend it, or leave it blank."
            refuse_cells(self.table[name], (minutes < 0) | np.isinf(minutes), advice)
        if (self.is_ferry & np.isnan(minutes)).any():
            found = ferries.passengers_minutes(self.driving, self.is_ferry)
            minutes = np.where(np.isnan(minutes), found, minutes)
        return minutes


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


def allowed(by_class: Flags, general: Floats, specific: Floats) -> Flags:
    """Apply access rules. One that names the mode can open any class, and others only close."""
    return np.where(np.isnan(specific), by_class & (general != tags.BARRED), specific > tags.BARRED)


def read_tags(walking: Walking, directions: Floats | None = None, merged: bool = False) -> None:
    """Read any of OpenStreetMap's tags. ``directions`` bind vehicles, and by default are cars'."""
    table = walking.table

    def access(mode: dict[str, int], *names: str) -> Floats:
        found = np.full((2, len(table)), np.nan)
        for name in names:
            for direction, end in ((0, "_forward"), (1, "_backward"), (slice(None), "")):
                if find(table, [name + end]):
                    own = tags.access_in(words(table, name + end), merged, mode)
                    np.copyto(found[direction], own, where=np.isnan(found[direction]))
        return found

    walking.is_ridden &= among(words(table, "sac_scale"), _EASY_HIKES)
    walking.is_walked = allowed(walking.is_walked, access(_FOOT, "access"), access(_FOOT, "foot"))
    general, specific = access(_BICYCLE, "vehicle", "access"), access(_BICYCLE, "bicycle")
    walking.is_ridden = allowed(walking.is_ridden, general, specific)
    bicycle = words(table, "bicycle")
    walking.bars_bikes = tags.has_any(bicycle, [*NO, "private"])
    walking.allows_pushing = among(bicycle, ["dismount"])
    _read_directions(walking, walking.directions_of_cars() if directions is None else directions)
    is_unbuilt = tags.has_any(walking.kind, _UNBUILT)
    walking.close(is_unbuilt | tags.has_any(words(table, "construction"), ["yes", *CLASS_KMH]))


def _read_directions(walking: Walking, directions: Floats) -> None:
    table = walking.table

    def stated(name: str) -> Floats:
        return each(words(table, name), DIRECTION_OF.get)

    for name in _CYCLEWAYS:
        is_contraflow = each(words(table, name), lambda text: text.startswith("opposite"), bool)
        directions = np.where(is_contraflow, 0, directions)
    for_bikes = stated("oneway_bicycle")
    walking.is_ridden &= one_way(np.where(np.isnan(for_bikes), directions, for_bikes))
    walking.is_walked &= one_way(stated("oneway_foot"))
