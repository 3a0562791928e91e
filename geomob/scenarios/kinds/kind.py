"""What all kinds of change share, and the rules and sites that a kind may become."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, time
from typing import ClassVar, NamedTuple, Self, dataclass_transform

from geomob.compiled import Flags, Floats
from geomob.errors import InputError
from geomob.scenarios.keys import (
    DAY_MINUTES,
    as_activities,
    as_hours,
    as_list,
    as_text,
    as_time,
    between,
    key,
    minutes_in,
)
from geomob.territory.territory import Territory


class Rule(NamedTuple):
    """A weight on the trips that meet all of some conditions. The way home is never weighed.

    Errands choose places by pull times weight, and are given up only if every place has 0. Of those
    who would go to work or school, a weight below 1 is the share who still do.
    """

    weight: float
    activities: Sequence[str] | None = None
    homes: Flags | None = None  # by zone, as are the next two
    origins: Flags | None = None
    destinations: Flags | None = None
    beyond_km: float | None = None  # from home to the destination, in a straight line
    sends_home: bool = False  # whoever is already where the weight is 0; not with `origins`


class Zones(NamedTuple):
    """A change's zones. Where they keep several clocks, it becomes rules once for each."""

    now: Flags  # those on this clock
    named: Flags  # those on any
    attraction: Floats  # of every zone, for errands


class Site(NamedTuple):
    """A new workplace. With no point, it stands at the anchor of the change's one zone."""

    jobs: float
    lon: float | None = None
    lat: float | None = None
    from_zones: Sequence[str | int] | None = None  # where all its workers worked before

    def point_in(self, zones: Flags, territory: Territory) -> tuple[float, float, int]:
        """Return its longitude, latitude and zone, given the change's zones."""
        zone, lon, lat = int(zones.argmax()), self.lon, self.lat
        if lon is None or lat is None:
            lon, lat = (axis[zone] for axis in territory.anchors)
        return float(lon), float(lat), zone


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Keys:
    """Makes a dataclass of each subclass, so that no kind can forget to."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Kind(_Keys):
    """What a ``Change`` means. A kind adds its keys, its ``sentence`` and what it becomes."""

    needs_zones: ClassVar[bool] = False
    lacks: ClassVar[tuple[str, ...]] = ()  # among the keys that kinds share

    kind: str
    zones: Sequence[str | int] | None = key(as_list)
    where: str | None = key(as_text)
    start: str | date | None = key(as_time)
    end: str | date | None = key(as_time)
    daily: str | None = key(as_hours)
    share: float | None = key(between(0, 1))

    def sentence(self) -> str:
        """Say what changes, with no dates, share or full stop."""
        raise NotImplementedError

    def faults(self) -> dict[str, object]:
        """Return messages about keys that are missing or that clash, and whether each is so."""
        return {}

    def zones_in(self, territory: Territory, picked: Flags) -> Flags:
        """Return the zones where it holds, given those that its keys pick, or else refuse them."""
        return picked

    def rules(self, zones: Zones) -> list[Rule]:
        """Return the weights that it puts on trips."""
        return []

    def holds_at(self, time_of_day: time) -> bool:
        """Say whether a time lies within any ``daily`` hours."""
        start, end = minutes_in(self.daily or "00:00-24:00")
        since = (60 * time_of_day.hour + time_of_day.minute - start) % DAY_MINUTES
        return since < ((end - start) % DAY_MINUTES or DAY_MINUTES)

    @property
    def timeless(self) -> Self:
        """The same change, for the whole run."""
        return replace(self, start=None, end=None, daily=None)

    @property
    def site(self) -> Site | None:
        """The workplace that it opens."""
        return None

    @property
    def zone_condition(self) -> str | None:
        """Its ``where``, if that is about the zones."""
        return self.where

    @property
    def has_zones(self) -> bool:
        """Whether it holds only in some zones."""
        return self.zones is not None or self.where is not None

    @property
    def place(self) -> str:
        """Its zones, in words."""
        if self.zones:
            return in_words([str(zone) for zone in self.zones])
        return f"the zones where {self.where}" if self.where is not None else "any zone"

    def check(self) -> None:
        """Refuse the first of its faults."""
        faults = {
            "Give `zones` or `where`, not both.": self.zones and self.zone_condition is not None,
            **self.faults(),
            f"Give the `zones` to {self.kind}, or `where`.": (
                self.needs_zones and not (self.site or self.has_zones)
            ),
            **{
                f"`{name}` does not apply to {self.kind}.": getattr(self, name) is not None
                for name in self.lacks
            },
        }
        if fault := next((message for message, is_so in faults.items() if is_so), None):
            raise InputError(fault)


class Restriction(Kind):
    """A kind that may cover only some ``activities``."""

    activities: Sequence[str] | None = key(as_activities)

    @property
    def residents(self) -> str:
        """Those who live in its zones, in words."""
        return f"Residents of {self.place}" if self.has_zones else "Residents"

    def trips(self, lead: str) -> str:
        """Return words such as ' on trips to work', or none if it covers all trips."""
        goals = [own.replace("other", "other places") for own in self.activities or ()]
        return f" {lead} trips to {in_words(goals)}" if goals else ""


def in_words(names: Sequence[str], most: int = 5) -> str:
    *others, last = names if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(others)} and {last}" if others else last
