"""The trips of the vehicles that come through the gateways, to the region or across it."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import breadth_first_order, dijkstra
from scipy.spatial import KDTree

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, log
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.traffic.carriageways import Carriageways
from geomob.traffic.gates import Gates
from geomob.traffic.gateways import FURTHEST_KM, THROUGH_SHARES

# By period, the share of a day's vehicles that enter to end here, that leave, and that pass.
SHARES = np.array([[0.16, 0.12, 0.13], [0.13, 0.17, 0.15], [0.71, 0.71, 0.72]])
ENTERS, LEAVES, PASSES = range(3)

# Visitors have come far already, so a place's pull on them falls by e only in so many minutes.
_FADING_MINUTES = 12
_ROUNDS = 200
_CANDIDATES, _KM_PER_RANK = 300, 0.5


class Outside(NamedTuple):
    """A row for each flow of a day."""

    origin: Ints
    destination: Ints
    vehicles: Floats
    kind: Ints
    gateway: Ints  # where it enters, or else leaves
    last_gateway: Ints  # where it leaves, or else enters

    @classmethod
    def of(cls, gateways: pd.DataFrame, ways: Carriageways, gates: Gates) -> Self:
        """Share the gateways' vehicles among the gates, and among each other."""
        if gateways.empty or not len(gates.junctions):
            none = np.empty(0, np.int64)
            return cls(none, none, np.empty(0), none, none, none)
        points, graph = (
            unit_vectors(*gateways[["lon", "lat"]].to_numpy(float).T),
            ways.matrix(ways.minutes),
        )
        entries, exits = (_junctions(ways, points, own) for own in (graph.T, graph))
        minutes = np.array(
            [dijkstra(graph, indices=own)[np.append(gates.junctions, exits)] for own in entries]
        )
        to_gates, to_exits = np.hsplit(minutes, [len(gates.junctions)])

        vehicles, through = gateways[["vehicles", "through"]].to_numpy(float).T
        through = np.where(
            np.isnan(through), vehicles * THROUGH_SHARES[ways.rank_at[entries]], through
        )
        passing = _passing(points, to_exits, through / 2)
        ending = (vehicles / 2 - passing.sum(axis=1)).clip(0)
        nearest = to_gates.min(axis=1, keepdims=True).clip(max=1e9)
        pulls = gates.people * np.exp((nearest - to_gates) / _FADING_MINUTES)
        visiting = ending[:, None] * pulls / pulls.sum(axis=1, keepdims=True).clip(1e-300)

        one, gate = np.nonzero(visiting)
        first, second = np.nonzero(passing)
        parts = [
            (
                entries[one],
                gates.junctions[gate],
                visiting[one, gate],
                np.full(len(one), ENTERS),
                one,
                one,
            ),
            (
                gates.junctions[gate],
                exits[one],
                visiting[one, gate],
                np.full(len(one), LEAVES),
                one,
                one,
            ),
            (
                entries[first],
                exits[second],
                passing[first, second],
                np.full(len(first), PASSES),
                first,
                second,
            ),
        ]
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def in_period(self, period: int) -> Floats:
        """Return each flow's vehicles."""
        return self.vehicles * SHARES[period, self.kind]


def _junctions(ways: Carriageways, points: Floats, graph: object) -> Ints:
    """Find the nearest junction that the main part reaches, in a graph or in its reverse."""
    reached = breadth_first_order(graph, ways.main[0], return_predecessors=False)
    ranks = range(1, min(_CANDIDATES, len(reached)) + 1)
    chords, near = KDTree(ways.network.vectors[reached]).query(points, ranks)
    km, near = arcs_km(chords**2), reached[near]
    if km[:, 0].max() > FURTHEST_KM:
        raise InputError(
            f"Row {km[:, 0].argmax() + 1} of the `gateways` is {km[:, 0].max():,.1f} km from any "
            f"junction that leads into the region, and may be {FURTHEST_KM}. Move it to its road."
        )
    # A motorway's other carriageway is better than a side road that happens to be nearer.
    own = ways.rank_at[KDTree(ways.network.vectors).query(points)[1]]
    doubt = _KM_PER_RANK * (ways.rank_at[near] - own[:, None]).clip(0)
    return near[np.arange(len(near)), (km + doubt).argmin(axis=1)].astype(np.int64)


def _passing(points: Floats, minutes: Floats, wanted: Floats) -> Floats:
    """Return the vehicles from each gateway to each other, the same both ways.

    Few turn back at a neighbouring one. What finds no other end is left to end in the region.
    """
    apart = np.linalg.norm(points - points[:, None], axis=2)
    flows = (apart / max(apart.max(), 1e-12)) ** 2 * np.isfinite(minutes + minutes.T)
    flows *= np.outer(wanted, wanted)
    for _ in range(_ROUNDS):
        factors = np.sqrt(wanted / flows.sum(axis=1).clip(1e-30))
        flows *= np.outer(factors, factors)
    excess = (flows.sum(axis=1) / wanted.clip(1e-30)).clip(1)
    flows /= np.maximum.outer(excess, excess)
    if (lost := 1 - flows.sum() / max(wanted.sum(), 1e-30)) > 0.1 and wanted.any():
        log.warning(f"{lost:.0%} of the through traffic has no other gateway, so it ends here.")
    return flows
