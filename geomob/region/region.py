"""A region: zones, and all that is known of the place."""

from collections.abc import Callable, Collection, Hashable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self, TypeVar, Unpack

from geomob.cluster import Lasting
from geomob.compiled import Ints
from geomob.errors import counted, listing, log
from geomob.files import AnyPath, source_of
from geomob.frames import as_pandas
from geomob.options import changed, with_entries, with_options
from geomob.records.calendar import zone_clocks
from geomob.region.options import KNOWN, RegionOptions, require_compatible
from geomob.region.travel import Travel
from geomob.roads.routes import Routes
from geomob.territory.territory import HasZones, Territory, Zones, territory_of

Made = TypeVar("Made")


class Region(HasZones, Lasting):
    """Zones, and all that is known of the place. Whatever takes zones takes a region.

    Each part is prepared once, when it is first needed. So runs on one region read and route its
    roads only once. Only the daily model uses more of a region than its ``boundary``.

    Parameters
    ----------
    zones : GeoDataFrame or Region
        Zones or places, in any CRS, of which the region keeps a copy. From another region, the
        new one takes over the inputs that are not given again, with all that was prepared.

    Examples
    --------
    >>> region = geomob.Region(zones, roads="sample_data/invented_roads.geojson")
    >>> region
    <Region of 273 zones, with 'roads'>
    >>> weeks = [geomob.simulate(region, "daily", agents=10, seed=seed) for seed in range(3)]
    """

    @with_options
    def __init__(self, zones: Zones | Territory, **options: Unpack[RegionOptions]) -> None:
        self.inputs: dict[str, Any] = dict(zones.inputs) if isinstance(zones, Region) else {}
        if not isinstance(zones, Territory):
            zones = territory_of(copy(as_pandas(zones)))
        self.territory = zones
        self._made: dict[str, tuple[Hashable, Any]] = {}
        for name, given in changed(RegionOptions, options).items():
            self.inputs[name] = KNOWN[name].kind(name, as_pandas(given), self.territory)
        require_compatible(self.inputs)
        self.timezone = self.inputs["timezone"].given if "timezone" in self.inputs else None

    def __repr__(self) -> str:
        known = f", with {listing(self.inputs)}" if self.inputs else ""
        return f"<Region of {counted(len(self.territory), 'zone')}{known}>"

    def __getstate__(self) -> dict[str, object]:
        # A cluster's worker makes these sooner than it could fetch them.
        return vars(self) | {"_made": {}}

    def only(self, names: Collection[str]) -> Self:
        """Return this region without its other inputs."""
        if self.inputs.keys() <= set(names):
            return self
        fewer = copy(self)
        fewer.inputs = {name: own for name, own in self.inputs.items() if name in names}
        return type(self)(fewer)

    def remembered(self, name: str, key: Hashable, make: Callable[[], Made]) -> Made:
        """Make a thing from the region, unless the last one of that name had the same key."""
        last = self._made.get(name)
        if last is None or last[0] != key:
            last = self._made[name] = key, make()
        return last[1]

    @property
    def files(self) -> list[AnyPath | None]:
        """What the region is read from, which no output may replace."""
        given = [own.given for own in self.inputs.values() if own.is_file]
        return [*map(source_of, [self.zones, *given])]

    @cached_property
    def clocks(self) -> tuple[list[str], Ints]:
        """The names of the time zones, the most lived in first, and which each zone has."""
        return zone_clocks(self.territory, self.timezone)

    @property
    def boundary(self) -> Territory | None:
        """The polygons that people stay inside."""
        return self.inputs["boundary"].outline if "boundary" in self.inputs else None

    @property
    def travel(self) -> Travel | None:
        """The times between zones, by road or from a table."""
        return self.inputs.get("roads") or self.inputs.get("travel_times")

    @property
    def routes(self) -> Routes | None:
        """The zones on their roads."""
        return self.inputs["roads"].routes if "roads" in self.inputs else None


Region.__doc__ = with_entries(Region.__doc__, RegionOptions)


def region_of(zones: Zones | Territory, options: Mapping[str, Any]) -> Region:
    """Take a function's zones and keywords as a region: the one given, if they add nothing."""
    given = changed(RegionOptions, options)
    if not isinstance(zones, Region):
        return Region(zones, **given)
    known = {name: own.given for name, own in zones.inputs.items()}
    given = {name: value for name, value in given.items() if value is not known.get(name)}
    return Region(zones, **given) if given else zones


def zones_alone(zones: Zones | None, user: str, *used: str) -> Territory | None:
    """Return the zones for a function that runs models, and warn of the inputs that it lacks."""
    if isinstance(zones, Region) and (unused := [own for own in zones.inputs if own not in used]):
        log.warning(f"{user} runs its models without the region's {listing(unused)}.")
    return None if zones is None else territory_of(zones)
