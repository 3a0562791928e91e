"""A region: zones, and all that is known of the place."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import pandas as pd
import shapely

from geomob.cluster import Lasting
from geomob.compiled import Floats, Ints
from geomob.errors import InputError, counted, listing, log
from geomob.files import AnyPath, source_of
from geomob.frames import as_pandas
from geomob.options import changed, with_entries, with_options
from geomob.records.calendar import time_zone, time_zones_at, zone_clocks
from geomob.region.bounds import within
from geomob.region.options import KNOWN, RegionOptions, clash, require_compatible
from geomob.region.population import counted_cells, estimated
from geomob.region.travel import Travel
from geomob.roads.routes import Routes
from geomob.settlement.counts import Counts, with_counts
from geomob.settlement.dots import Dots
from geomob.settlement.finer import finer_dots
from geomob.settlement.layers import EVEN, Settlement, settlement_of
from geomob.settlement.picture import picture_of
from geomob.settlement.streets import Streets
from geomob.territory.territory import HasZones, Territory, Zones, territory_of
from geomob.traffic.carriageways import Carriageways
from geomob.traffic.gates import people_at_junctions
from geomob.traffic.gateways import found_gateways
from geomob.traffic.loading import RoadSystem

Made = TypeVar("Made")

# A smaller zone keeps one clock, so that a rough border gives nobody the neighbours' time.
_ONE_CLOCK_DEGREES = 2
_OF_FILES = (Path, list[Path], None)  # the flags of inputs that may be files


class Region(HasZones, Lasting):
    """Zones, and all that is known of the place. Whatever takes zones takes a region.

    Each part is prepared once, when it is first needed. So runs on one region read and route its
    roads only once. A file is read when it is first needed.

    Keywords beside a region add to its inputs, or replace them for that call. So ``commuting``
    replaces its ``jobs``, and ``roads`` its ``travel_times``. To do without an input, start from
    ``region.zones``.

    The daily model uses every input. The papers' models use only the ``boundary``, ``population``
    and ``spread``, and warn of the rest, as ``fit`` and ``compare`` do. Models of flows use the
    ``roads`` or ``travel_times``, maps use the ``roads``, and whatever counts by time uses the
    ``timezone``.

    Parameters
    ----------
    zones : GeoDataFrame or Region
        Zones or places, in any CRS, of which the region keeps a copy, as of any other frame. From
        another region, it takes over the inputs that are not replaced, with all that was prepared.

    Examples
    --------
    >>> region = geomob.Region(zones, roads="sample_data/invented_roads.geojson")
    >>> region
    <Region of 273 zones, with 'roads'>
    >>> weeks = [geomob.simulate(region, "daily", agents=10, seed=seed) for seed in range(3)]
    """

    @with_options
    def __init__(self, zones: Zones, **options: Unpack[RegionOptions]) -> None:
        given = changed(RegionOptions, options)
        self._take(copy(as_pandas(zones)), {name: copy(as_pandas(given[name])) for name in given})

    def _take(self, zones: Zones | Territory, given: dict[str, Any]) -> Self:
        require_compatible(given)
        self.territory = zones if isinstance(zones, Territory) else territory_of(zones)
        inherited = zones.inputs if isinstance(zones, Region) else {}
        self.inputs: dict[str, Any] = {
            name: own
            for name, own in inherited.items()
            if not any(clash(name, new) for new in given)
        }
        self.inputs |= {name: KNOWN[name].kind(name, given[name], self.territory) for name in given}
        if "gateways" in given and "roads" not in self.inputs:
            raise InputError("`gateways` are points on the `roads`. Give those too.")
        self._bare: Territory = zones._bare if isinstance(zones, Region) else self.territory
        self.is_estimated: bool = isinstance(zones, Region) and zones.is_estimated
        if "population" in self.inputs and given.keys() & {"population", "spread"}:
            self._count_people()
        self.timezone = (
            time_zone(self.inputs["timezone"].given).key if "timezone" in self.inputs else None
        )
        self._made: dict[str, tuple[object, Any]] = {}
        return self

    def _count_people(self) -> None:
        """Give zones that have no count of their own that of the ``population``."""
        counts, self.territory = self._counts, self._bare
        if counts is None and self._bare.has_relevance:
            raise InputError("The zones have a `relevance`, so no `population` need be estimated.")
        if counts is None and self._bare.is_points:
            raise InputError(
                "The `population` can be estimated for polygons, but not for points. Give a file "
                "of it, or name a column with `relevance`."
            )
        if counts is not None and not self._bare.has_relevance:
            self.territory = Territory(with_counts(self._bare.frame, counts))

    @property
    def _counts(self) -> Counts | None:
        """The ``population``, unless it is to be estimated."""
        counts = self.inputs["population"].counts if "population" in self.inputs else None
        return counts and counts._replace(options=counts.options | {"spread": self.spread})

    @property
    def is_outline(self) -> bool:
        """Whether it is a single polygon, in which a model of places has nowhere to go."""
        return len(self.territory) == 1 and not self.territory.is_points

    def peopled(self, needs_places: bool) -> "Region":
        """Return this region with people in any polygons that have no count.

        If places are needed, an outline becomes cells, among which any count of its own is shared.
        """
        territory, may_ask = self.territory, "population" not in self.inputs
        is_counted = territory.has_relevance
        if is_counted and not (needs_places and self.is_outline):
            return self
        if territory.is_points or (may_ask and self.spread == "even" and not needs_places):
            return self

        def with_people() -> Region:
            twin = Region.__new__(Region)._take(self, {})
            twin.is_estimated = not is_counted
            twin.territory = Territory(
                counted_cells(territory, self._counts)
                if is_counted
                else estimated(territory, needs_places, may_ask, twin.picture_inside)
            )
            return twin

        return self.remembered(f"peopled {needs_places}", None, with_people)

    def _picture(self, zones: Territory) -> Dots:
        """Draw the built-in picture of its zones once, whether they have their counts or not."""
        return self.remembered("picture", None, lambda: picture_of(zones))

    def picture_inside(self, zones: Territory) -> Dots:
        """Count only those within any boundary, or all of a zone's people would crowd into it."""
        dots = self._picture(zones)
        return dots.only(within(self.boundary, dots.lon, dots.lat)) if self.boundary else dots

    @property
    def given_zones(self) -> Territory:
        """The zones as they were given, before any were counted or cut into cells."""
        return self._bare

    @property
    def spread(self) -> str | None:
        """How people lie within a zone, if that was given."""
        return self.inputs["spread"].given if "spread" in self.inputs else None

    @cached_property
    def settlement(self) -> Settlement:
        """Where each zone's people live, by the best that is known."""
        roads, is_even = self.inputs.get("roads"), self.spread == "even"
        streets = Streets.of(roads.routes.roads) if roads and not is_even else None
        if is_even:
            return EVEN
        finer = finer_dots(self.territory, self._counts, streets) if self._counts else None
        if finer is not None and not finer.dots.people.any():
            raise InputError("None of the `population` lies in a zone. Is a CRS wrong?")
        return settlement_of(
            self.territory, self.territory.relevance, finer, streets, self._picture
        )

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

    def remembered(self, name: str, key: object, make: Callable[[], Made]) -> Made:
        """Make a thing from the region, unless the last one of that name had the same key."""
        last = self._made.get(name)
        if last is None or last[0] != key:
            last = self._made[name] = key, make()
        return last[1]

    @cached_property
    def clocks(self) -> tuple[list[str], Ints]:
        """The names of the time zones, the most lived in first, and which each zone has."""
        return zone_clocks(self.territory, self.timezone)

    def clocks_at(self, lon: Floats, lat: Floats, zones: Ints) -> tuple[list[str], Ints]:
        """As ``clocks``, for points in some zones. A wide zone may span several time zones."""
        names, of_zone = self.clocks
        west, south, east, north = shapely.bounds(self.territory.shapes).T
        is_wide = (np.maximum(east - west, north - south) > _ONE_CLOCK_DEGREES) & (
            not self.timezone
        )
        clock, own = of_zone[zones], is_wide[zones]
        numbers, found = pd.factorize(np.array(names + time_zones_at(lon[own], lat[own]), object))
        clock[own] = numbers[len(names) :]
        return list(found), clock

    @property
    def boundary(self) -> Territory | None:
        """The polygons that people stay inside."""
        return self.inputs["boundary"].outline if "boundary" in self.inputs else None

    @property
    def travel(self) -> Travel | None:
        """The times between zones, by road or from a table."""
        return self.inputs["roads"] if self._is_routed else self.inputs.get("travel_times")

    @property
    def routes(self) -> Routes | None:
        """The zones on their roads."""
        return self.inputs["roads"].routes if self._is_routed else None

    @cached_property
    def _carriageways(self) -> Carriageways:
        if "roads" not in self.inputs:
            raise InputError("Traffic needs a region with `roads`.")
        return Carriageways(self.inputs["roads"].routes)

    @cached_property
    def gateways(self) -> pd.DataFrame:
        """Where traffic comes from outside: as given, or else as found on the roads and assumed."""
        if "gateways" in self.inputs:
            return self.inputs["gateways"].table.copy()
        return found_gateways(self._carriageways, self.peopled(False).territory)

    @cached_property
    def traffic(self) -> RoadSystem:
        """The roads, ready for vehicles."""
        people = self.peopled(False).territory.relevance
        if "jobs" in self.inputs:
            jobs = self.inputs["jobs"].by_zone
            people = people + jobs * people.sum() / jobs.sum()
        ways = self._carriageways
        return RoadSystem(ways, people_at_junctions(ways, self.territory, people), self.gateways)

    @property
    def _is_routed(self) -> bool:
        """Routes run between zones, so an outline has none, and its seas must still deter."""
        return "roads" in self.inputs and not self.is_outline


Region.__doc__ = with_entries(Region.__doc__, RegionOptions)


def region_of(zones: Zones | Territory, options: Mapping[str, Any]) -> Region:
    """Take a function's zones and keywords as a region: the one given, if they add nothing."""
    given = changed(RegionOptions, options)
    if isinstance(zones, Region) and not given:
        return zones
    return Region.__new__(Region)._take(zones, given)  # For one call, nothing need be copied.


def files_of(zones: Zones | None, options: Mapping[str, Any]) -> list[AnyPath | None]:
    """Return what a function's zones and keywords are read from, which no output may replace."""
    given = (
        [(name, own.given) for name, own in zones.inputs.items()]
        if isinstance(zones, Region)
        else []
    )
    given += changed(RegionOptions, options).items()
    files = [own for name, own in given if KNOWN[name].flag in _OF_FILES]
    listed = [one for own in files for one in (own if isinstance(own, list | tuple) else [own])]
    return [source_of(own) for own in (zones, *listed)]


def zones_alone(zones: Zones | None, user: str, *used: str) -> Territory | None:
    """Return the zones for a function that runs models, and warn of the inputs that it lacks."""
    if isinstance(zones, Region) and (unused := [own for own in zones.inputs if own not in used]):
        log.warning(f"{user} runs its models without the region's {listing(unused)}.")
    return None if zones is None else territory_of(zones)
