"""Add lines that were drawn by hand to a network, and tie their ends to the roads near them."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.segments import SegmentTree
from geomob.geo.sphere import arcs_km
from geomob.roads.joining import NEAR_MISS_KM
from geomob.roads.network import Network, are_usable
from geomob.roads.tracing import LOOSE_END_KM, Chains, Nearby, are_ends

JOIN_KM = 0.1

# The other carriageway of a dual road lies within this, and runs against the first by this cosine.
_MEDIAN_KM, _OPPOSITE = 0.15, -0.7


class Ends(NamedTuple):
    """Both ends of each drawn line, in turn."""

    road: Ints  # as a row of the drawn roads
    vectors: Floats
    gap_km: Floats  # to the nearest of the old roads
    is_tied: Flags  # to any line, old or new
    is_reached: Flags  # from the old roads, along the new


class Tied(NamedTuple):
    """The old lines, the drawn ones, and then a short line for each tie."""

    chains: Chains
    ends: Ends
    joins: pd.DataFrame  # on the old roads: the drawn ``road``, the ``old`` one, ``km``, ``point``


def tied(network: Network, is_allowed: Flags, drawn: Chains) -> Tied:
    """Tie the drawn lines' ends. ``is_allowed`` marks the network's ways that they may join."""
    old = network.chains
    chains = Chains(
        np.vstack([old.vectors, drawn.vectors]),
        np.append(old.point, len(old.vectors) + drawn.point),
        np.append(old.line, len(old.road) + drawn.line),
        np.append(old.road, len(network.roads) + drawn.road),
    )
    stops = np.flatnonzero(are_ends(drawn.line))
    vectors, line = drawn.vectors[drawn.point[stops]], drawn.line[stops]
    among_new = _on_other_lines(drawn, vectors, line)
    among_new = among_new._replace(segment=len(old.point) + among_new.segment)
    on_old = _on_roads(network, is_allowed, vectors)
    # An end that meets another new line was put there on purpose, and seeks no road further off.
    reach_km = np.where(among_new.km <= LOOSE_END_KM, NEAR_MISS_KM, JOIN_KM)
    is_near = np.array([own.km <= reach_km for own in on_old])
    is_near[-1] = is_near[0] & np.isfinite(on_old[-1].km)
    kind, end = np.nonzero([*is_near, among_new.km <= JOIN_KM])
    segment, along, _ = np.array([*on_old, among_new])[kind, :, end].T
    joined_line = chains.line[segment.astype(np.int64)]

    own_points = chains.point[len(old.point) + stops]
    chains, points = chains.with_points(segment.astype(np.int64), along)
    ties = pd.DataFrame({"end": end, "own": own_points[end], "point": points, "to": joined_line})
    # Two ends that find each other need one tie.
    ties = ties[~pd.DataFrame(np.sort(ties[["own", "point"]])).duplicated().to_numpy()]
    steps = chains.vectors[ties["own"]] - chains.vectors[ties["point"]]
    ties = ties.assign(km=arcs_km((steps**2).sum(axis=1)), line=line[ties["end"]])

    group = _groups(ties["line"] + 1, (ties["to"] + 1 - len(old.road)).clip(lower=0), len(line))
    ends = Ends(
        drawn.road[line], vectors, on_old[0].km, np.isin(np.arange(len(line)), end),
        group[line + 1] == group[0],
    )  # fmt: skip
    joins = ties[ties["to"] < len(old.road)]
    joins = joins.assign(road=drawn.road[joins["line"]], old=old.road[joins["to"]])
    roads = len(network.roads) + drawn.road[ties["line"]]
    chains = _with_ties(chains, ties.assign(road=roads), len(old.vectors))
    return Tied(chains, ends, joins[["road", "old", "km", "point"]])


def _groups(one: pd.Series, other: pd.Series, count: int) -> Ints:
    """Give the same number to all of some things that pairs connect."""
    pairs = coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    return connected_components(pairs, directed=False)[1]


def _with_ties(chains: Chains, ties: pd.DataFrame, old_points: int) -> Chains:
    """Add a line for each tie, which runs the way of its road. A tiny one becomes one point."""
    is_tiny = ties["km"] <= LOOSE_END_KM
    group = _groups(ties["own"][is_tiny], ties["point"][is_tiny], len(chains.vectors))
    # The old roads' points stay put, and so do those that cut their segments, which come last.
    order = np.append(np.arange(old_points), np.arange(len(group) - 1, old_points - 1, -1))
    merged = order[np.unique(group[order], return_index=True)[1]][group]
    merged[:old_points] = range(old_points)
    ties = ties[~is_tiny]
    pairs = ties[["own", "point"]].to_numpy(np.int64)
    pairs = np.where(ties[["end"]] % 2, pairs, pairs[:, ::-1])
    return Chains(
        chains.vectors,
        merged[np.append(chains.point, pairs)],
        np.append(chains.line, len(chains.road) + np.arange(len(ties)).repeat(2)),
        np.append(chains.road, ties["road"].to_numpy(np.int64)),
    )


def _nearest(chains: Chains, segments: Ints, vectors: Floats) -> Nearby:
    if not len(segments):
        return Nearby(np.zeros(len(vectors), np.int64), *np.full((2, len(vectors)), np.inf))
    start, end = (chains.vectors[chains.point[segments + stop]] for stop in (0, 1))
    found, along, chord2 = SegmentTree(start, end, np.zeros(len(segments))).nearest(vectors)
    return Nearby(segments[found], along, arcs_km(chord2))


def _on_other_lines(drawn: Chains, vectors: Floats, line: Ints) -> Nearby:
    """Find the nearest spot to each end on another of the drawn lines."""
    segments = drawn.segments()
    found = [
        _nearest(drawn, segments[drawn.line[segments] != own], vectors[line == own])
        for own in np.unique(line)
    ]
    return Nearby(*map(np.concatenate, zip(*found, strict=True)))


def _on_roads(network: Network, is_allowed: Flags, vectors: Floats) -> list[Nearby]:
    """Find the nearest road, the nearest that is no fragment, and the first's other carriageway."""
    chains, roads = network.chains, network.roads
    segments, direction = network.segments_of(is_allowed)
    ends = chains.point[segments], chains.point[segments + 1]
    usable = are_usable(*ends, direction, chains.km(segments), len(chains.vectors))
    on_land = ~_are_ferries(roads, chains, segments)
    first, main = (_nearest(chains, segments[own], vectors) for own in (on_land, on_land & usable))
    heading = np.zeros((len(chains.point), 3))
    heading[segments] = (chains.vectors[ends[1]] - chains.vectors[ends[0]]) * direction[:, None]
    heading /= np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-30)
    if not len(one_way := segments[on_land & (direction != 0)]):
        return [first, main, _nearest(chains, one_way, vectors)]
    near = chains.nearby(one_way, chains.at(first.segment, first.along))
    runs_back = (heading[near.segment] * heading[first.segment, None]).sum(axis=2) < _OPPOSITE
    km = np.where(runs_back & (near.km <= _MEDIAN_KM), near.km, np.inf)
    best = np.arange(len(km)), km.argmin(axis=1)
    return [first, main, Nearby(near.segment[best], near.along[best], km[best])]


def _are_ferries(roads: gpd.GeoDataFrame, chains: Chains, segments: Ints) -> Flags:
    return roads["is_ferry"].to_numpy()[chains.road[chains.line[segments]]]
