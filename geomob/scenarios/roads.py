"""A region's roads under a scenario: with any new ones, and in each state that they go through."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, log
from geomob.geo.sphere import unit_vectors
from geomob.models.daily.modes.congestion import empty_slowing
from geomob.modes import CAR
from geomob.region.input import sha256_of
from geomob.region.region import Region
from geomob.roads.layout import AS_GIVEN, Layout
from geomob.roads.routes import Routes
from geomob.roads.works.extending import Extended, UnjoinedError
from geomob.roads.works.picking import by_network, links_in_words
from geomob.roads.works.states import Roadworks, Work
from geomob.routing.router import Router
from geomob.scenarios.homes import Estate
from geomob.scenarios.kinds.kind import Kind
from geomob.scenarios.kinds.new_roads import NewRoads
from geomob.scenarios.kinds.on_roads import OnRoads
from geomob.scenarios.scenario import naming
from geomob.scenarios.timing import Clocks, Span
from geomob.scenarios.zones import zones_picked
from geomob.traffic.loading import RoadSystem

ON_ROADS = OnRoads, NewRoads


class ChangedRoads(NamedTuple):
    """With no fields, they are the region's own."""

    works: Roadworks = Roadworks()  # on the cars' network
    shut: Sequence[Mapping[int, Flags]] = ({},)  # by state, the links of each mode's network
    extended: Extended | None = None
    sha256: str = ""  # of the new roads

    def routes(self, region: Region) -> Routes:
        """Return the roads with the new ones."""
        return self.extended or region.inputs["roads"].routes

    def traffic(self, region: Region) -> RoadSystem:
        """Return those, ready for vehicles."""
        if not (routes := self.extended):
            return region.traffic
        return region.remembered("traffic", routes, lambda: region.traffic.extended(routes))


class InForce(NamedTuple):
    """A region's roads, with the changes that were placed all at once."""

    roads: ChangedRoads
    region: Region

    def router(
        self,
        vectors: Floats,
        modes: Iterable[int],
        walk_kmh: float,
        workers: int | None = None,
        slowing: Floats | None = None,
    ) -> Router:
        """Prepare the routes between some points. Any ``slowing`` includes the changes' own."""
        roads, routes = self.roads, self.roads.routes(self.region)
        if slowing is None and len(roads.works.layouts) > 1:
            slowing = empty_slowing(routes.network, roads.works.layouts[-1])[0]
        router = routes.router(vectors, modes, roads.shut[-1:], walk_kmh, workers, [slowing])
        return router._replace(layer=router.layer[1:])


def changed_roads(
    region: Region,
    changes: dict[int, Kind],
    others: list[Span],
    estates: list[Estate],
    clocks: Clocks,
) -> tuple[ChangedRoads, list[Span]]:
    """Apply some numbered changes to the roads, and give the ``others``' sites their junctions."""
    if "roads" not in region.inputs:
        if changes:
            verb = getattr(next(iter(changes.values())), "verb", "builds")
            raise InputError(f"The scenario {verb} roads, so give the `roads`.")
        return ChangedRoads(), []
    drawn = _drawn(region.inputs["roads"].routes, changes, others)
    roads = _extended(region, drawn, _sites(region, others, estates), changes)
    routes, territory = roads.routes(region), region.territory

    @cache
    def links_of(change: Kind) -> tuple[Flags, Ints]:
        if isinstance(change, OnRoads):
            links = change.links(routes, zones_picked(territory, change.zones, None))
        else:
            assert roads.extended
            links = roads.extended.links_of(int(drawn[change]["change"].iloc[0]))
        log.info(
            f"The scenario {getattr(change, 'verb', 'builds')} {links_in_words(routes, links)}."
        )
        return links, _clocks_of(links, routes, region.clocks[1])

    spans = []
    for number, change in changes.items():
        with naming(number, change.kind):
            spans += clocks.spans_of(change, number, *links_of(change.timeless))
    if not spans:
        return roads, []
    is_new = np.concatenate([own.is_new for own in routes.networks.values()])
    works = Roadworks.of([*map(partial(_work, routes), spans)], is_new)
    shut = [by_network(routes, own.shut) for own in works.layouts]
    layouts = [Layout(*(by_network(routes, own)[CAR] for own in all_)) for all_ in works.layouts]
    shut = [{mode: own for mode, own in state.items() if own.any()} for state in shut]
    return roads._replace(works=works._replace(layouts=layouts), shut=shut), spans


def _work(routes: Routes, span: Span) -> Work:
    if isinstance(span.change, OnRoads):
        return Work(span.change.layout(routes, span.part), AS_GIVEN.shut, span.start, span.end)
    return Work(AS_GIVEN, span.part, span.start, span.end)


def _drawn(
    routes: Routes, changes: dict[int, Kind], others: list[Span]
) -> dict[Kind, gpd.GeoDataFrame]:
    """Read each new road once, however many spans it has."""
    drawn: dict[Kind, gpd.GeoDataFrame] = {}
    sited = [own.change for own in others if own.change.site or hasattr(own.change, "people")]
    for number, change in changes.items():
        if isinstance(change, NewRoads) and change.timeless not in drawn:
            with naming(number, change.kind):
                serves = all(_outlasts(change, other) for other in sited)
                own = change.drawn(routes.lines).assign(change=number, serves_sites=serves)
            drawn[change.timeless] = own
    return drawn


def _outlasts(road: Kind, site: Kind) -> bool:
    """Say whether a road is sure to be open all the time that a site is."""
    if road.daily or (road.end and road.end != site.end):
        return False
    return not road.start or (bool(site.start) and str(road.start) <= str(site.start))


def _sites(region: Region, spans: list[Span], estates: list[Estate]) -> Floats:
    points = {
        span.change.site.point_in(span.part, region.territory)[:2]
        for span in spans
        if span.change.site
    }
    for estate in estates:
        points |= set(zip(estate.lon, estate.lat, strict=True)) if estate.is_compact else set()
    return unit_vectors(*np.reshape(sorted(points), (-1, 2)).T)


def _extended(
    region: Region, drawn: dict[Kind, gpd.GeoDataFrame], sites: Floats, changes: dict[int, Kind]
) -> ChangedRoads:
    if not (drawn or len(sites)):
        return ChangedRoads()
    routes = region.inputs["roads"].routes
    hashes = {own: sha256_of(drawn[own].drop(columns="change").to_wkb(hex=True)) for own in drawn}
    # The order of the changes must not alter the network's.
    frames = [drawn[own] for own in sorted(drawn, key=hashes.__getitem__)]
    lines = pd.concat(frames or [routes.lines[:0].assign(change=0, serves_sites=False)])
    sha256 = hashlib.sha256("".join(sorted(hashes.values())).encode()).hexdigest() * bool(drawn)
    key = sha256, sites.tobytes(), lines["change"].tolist()
    try:
        extended = region.remembered(
            "extended", key, lambda: Extended(routes, lines.reset_index(drop=True), sites)
        )
    except UnjoinedError as error:
        with naming(error.change, changes[error.change].kind):
            raise
    return ChangedRoads(extended=extended, sha256=sha256)


def _clocks_of(links: Flags, routes: Routes, clocks: Ints) -> Ints:
    """Give some links the clock of the zone nearest to each."""
    clock = np.zeros(len(links), np.int64)
    if clocks.any():
        lines = [
            routes.networks[mode].lines(np.flatnonzero(own))
            for mode, own in by_network(routes, links).items()
        ]
        middles = shapely.centroid(np.concatenate(lines))
        clock[links] = clocks[shapely.STRtree(routes.territory.shapes).nearest(middles)]
    return clock
