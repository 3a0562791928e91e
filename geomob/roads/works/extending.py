"""The roads with a scenario's new lines among them, and a junction at each of its new sites.

Every old link is kept, whole or in pieces, so with the new ones shut all routes are as they were.
"""

from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, log
from geomob.geo.index import NOWHERE
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import degrees_of, unit_vectors
from geomob.modes import BIKE, CAR, WALK
from geomob.roads.doors import door_finder, for_sites
from geomob.roads.marks import CLOSED, are_for_people, for_cars
from geomob.roads.network import Network
from geomob.roads.routers import Routers
from geomob.roads.routes import Routes
from geomob.roads.snapping import Terminals
from geomob.roads.tracing import Chains
from geomob.roads.works.picking import road_names
from geomob.roads.works.tying import JOIN_KM, Tied, tied

NO_CHANGE = -1


class UnjoinedError(InputError):
    """A new line that joins no road. ``change`` is the number that it came with."""

    change = NO_CHANGE


class Extended(Routes):
    """``node_of`` gives the old junctions' numbers, and ``marks`` say what became of line ends."""

    def __init__(self, routes: Routes, drawn: gpd.GeoDataFrame, sites: Floats) -> None:
        """``drawn`` has the marks of ``read_roads``, a ``change`` and ``serves_sites``."""
        self._old, self._drawn = routes, drawn
        self.marks: list[tuple[str, str, shapely.Point]] = []
        self.territory, self.credit = routes.territory, routes.credit
        self.lines = _stacked(routes.lines, drawn)
        self._changes: dict[int, Ints] = {}
        is_driven = (drawn["drive_direction"] != CLOSED).to_numpy()
        old, (nodes, access_km) = routes.network, routes._terminals
        network = self._with_lines(old, CAR, is_driven, is_driven, sites)
        self.roads, self.node_of = network.roads, np.searchsorted(network.points, old.points)
        nodes = np.where(nodes == NOWHERE, NOWHERE, self.node_of[nodes])
        self._snapped, self.paths = (network, Terminals(nodes, access_km)), routes.paths
        is_walked = are_for_people(drawn)
        if routes.paths and is_walked.any():
            self.paths = self._with_lines(routes.paths, WALK, is_walked, ~is_driven, sites)
        elif not is_driven.all():
            raise InputError("A new path needs `roads` that people may walk or cycle on.")

    @cached_property
    def _routers(self) -> Routers:
        return Routers(self._old._routers if self.paths is self._old.paths else None)

    def links_of(self, change: int) -> Flags:
        """Mark a change's new links, in each of the ``networks`` in turn."""
        return np.concatenate(
            [
                self._changes.get(CAR if mode == CAR else WALK, np.full(len(own.km), NO_CHANGE))
                == change
                for mode, own in self.networks.items()
            ]
        )

    def carried(self, factors: Floats) -> Floats:
        """Hand factors, whose last axis is by old link, to the links' pieces. New links get 1."""
        network = self.network
        begins_one = network.is_old_node[network.tail]
        return np.where(
            network.is_new, 1.0, factors[..., np.cumsum(begins_one & ~network.is_new) - 1]
        )

    def _with_lines(
        self, old: Network, mode: int, is_used: Flags, must_join: Flags, sites: Floats
    ) -> Network:
        drawn, chains = self._drawn[is_used].reset_index(drop=True), old.chains
        roads = _stacked(old.roads, for_cars(drawn) if mode == CAR else drawn)
        if len(drawn):
            modes = [CAR] if mode == CAR else [WALK, BIKE]
            is_allowed = np.isfinite(np.min([old.minutes(own) for own in modes], axis=0))
            found = tied(old, is_allowed, _chains_of(drawn))
            self._report(found, old, drawn, must_join[is_used])
            chains = found.chains
        network = self._marked(Network(roads, chains, old.points), old, mode, drawn, sites)
        if mode != CAR or not len(sites):
            return network
        spots = door_finder(network, for_sites(network, network.minutes(CAR))).nearest(sites)
        chains, points = chains.with_points(spots.segment, spots.along)
        network = Network(roads, chains, np.append(old.points, points))
        return self._marked(network, old, mode, drawn, sites)

    def _marked(
        self, network: Network, old: Network, mode: int, drawn: pd.DataFrame, sites: Floats
    ) -> Network:
        row = (network.road - len(network.roads) + len(drawn)).clip(-1)
        self._changes[mode] = np.append(drawn["change"], NO_CHANGE)[row]
        network.is_new, network.sites = row >= 0, sites
        network.is_old_node = np.isin(network.points, old.points)
        network.serves_sites = np.append(drawn["serves_sites"].to_numpy(np.bool_), False)[row]
        return network

    def _report(self, found: Tied, old: Network, drawn: pd.DataFrame, must_join: Flags) -> None:
        """Refuse lines that lead nowhere, name dead ends, and mark those and the joins."""
        ends, counts = found.ends, must_join[found.ends.road]
        lon, lat = degrees_of(ends.vectors)
        if len(lost := np.flatnonzero(counts & ~ends.is_reached)):
            end = lost[ends.gap_km[lost].argmin()]
            error = UnjoinedError(
                f"One of its `lines` joins no road. Its nearest end, at lon {lon[end]:.5f}, lat "
                f"{lat[end]:.5f}, is {_length(ends.gap_km[end])} from the nearest road, and ends "
                f"join within {_length(JOIN_KM)}. Draw it closer, or check the file's CRS "
                "and that lon and lat are not swapped."
            )
            error.change = int(drawn["change"].iloc[ends.road[end]])
            raise error
        if len(loose := np.flatnonzero(counts & ~ends.is_tied)):
            end = loose[ends.gap_km[loose].argmin()]
            log.warning(
                f"A new road has a dead end at lon {lon[end]:.5f}, lat {lat[end]:.5f}, "
                f"{_length(ends.gap_km[end])} from the nearest road. To join, it must be within "
                f"{_length(JOIN_KM)}." + f" In all, {len(loose)} ends do not." * (len(loose) > 1)
            )
        joins = found.joins[must_join[found.joins["road"]]]
        names = road_names(old.roads.iloc[joins["old"]]).fillna("a road")
        for name, km, point in zip(names, joins["km"], joins["point"], strict=True):
            at = shapely.Point(degrees_of(found.chains.vectors[point]))
            self.marks.append(("join", f"Joins {name}, {_length(km)} from the line's end", at))
        for end in loose:
            label = f"A dead end, {_length(ends.gap_km[end])} from the nearest road"
            self.marks.append(("dead end", label, shapely.Point(lon[end], lat[end])))


def _length(km: float) -> str:
    return f"{1000 * km:,.0f} m" if km < 10 else f"{km:,.0f} km"


def _chains_of(drawn: gpd.GeoDataFrame) -> Chains:
    """Give every vertex a point of its own, so that lines which cross are not joined."""
    parts, road = shapely.get_parts(drawn.geometry.to_numpy(), return_index=True)
    xy, line = shapely.get_coordinates(parts, return_index=True)
    vectors = unit_vectors(*to_degrees(xy[:, 0], xy[:, 1], drawn.crs))
    return Chains(vectors, np.arange(len(line)), line.astype(np.int64), road)


def _stacked(old: gpd.GeoDataFrame, drawn: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Put the drawn roads last, and leave the columns that they lack of the same kinds."""
    if drawn.empty:
        return old
    drawn = drawn.drop(columns=["change", "serves_sites"]).to_crs(old.crs)
    if old.active_geometry_name != drawn.active_geometry_name:
        drawn = drawn.rename_geometry(old.active_geometry_name)
    lacking = old.drop(columns=drawn.columns, errors="ignore").select_dtypes(["integer", "bool"])
    old = old.assign(**{name: own.convert_dtypes() for name, own in lacking.items()})
    both = pd.concat([old.assign(is_new=False), drawn.assign(is_new=True)], ignore_index=True)
    both.attrs = old.attrs
    return both
