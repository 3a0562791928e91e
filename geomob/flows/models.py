"""The gravity and radiation models of flows: how each origin weighs its destinations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Flags, Floats, Ints, kernel
from geomob.errors import InputError, require_between, require_choice
from geomob.flows.options import CONSTRAINTS, DECAYS
from geomob.flows.separation import Separation
from geomob.resources import require_memory
from geomob.territory.territory import Territory

MIN_DISTANCE_KM, MIN_MINUTES = 0.1, 1.0


@dataclass(frozen=True, kw_only=True)
class Gravity:
    """Flows in proportion to the relevance at both ends, falling with distance or with time.

    Parameters
    ----------
    constraint : {"singly", "doubly", "none"}
        What is given: each origin's outflow, also each destination's inflow, or only the total.
    decay : {"power", "exponential"}
        Flows fall as ``r ** -exponent``, or as ``exp(-r / scale_km)``.
    exponent, scale_km : float
        The parameter of each decay: by default 2, or 25 km. The other stays None.
    scale_minutes : float, optional
        In place of ``scale_km``, where ``r`` is a travel time.
    origin_exponent, destination_exponent : float
        The power of relevance at each end. A constraint on that end cancels it.

    Examples
    --------
    >>> geomob.Gravity(decay="exponential").scale_km
    25.0
    """

    name: ClassVar[str] = "gravity"

    constraint: str = "singly"
    decay: str = "power"
    exponent: float | None = None
    scale_km: float | None = None
    scale_minutes: float | None = None
    origin_exponent: float = 1.0
    destination_exponent: float = 1.0

    def __post_init__(self) -> None:
        require_choice("constraint", self.constraint, CONSTRAINTS)
        require_choice("decay", self.decay, DECAYS)
        scale = "scale_km" if self.scale_minutes is None else "scale_minutes"
        own = "exponent" if self.decay == "power" else scale
        for other in ("exponent", "scale_km", "scale_minutes"):
            if other != own and getattr(self, other) is not None:
                beside = (
                    f"the `decay` is {self.decay}"
                    if "exponent" in (own, other)
                    else f"`{own}` is set"
                )
                raise InputError(f"`{other}` does not apply where {beside}.")
        default, least, most = (2.0, 0, 10) if own == "exponent" else (25.0, 0.001, 1e9)
        if getattr(self, own) is None:
            object.__setattr__(self, own, default)
        require_between(own, getattr(self, own), least, most)
        require_between("origin_exponent", self.origin_exponent, -5, 5)
        require_between("destination_exponent", self.destination_exponent, -5, 5)

    @property
    def steepness(self) -> float:
        """How much the log of a flow falls for each unit of ``cost``."""
        scale = self.scale_km or self.scale_minutes
        return 1 / scale if scale else float(self.exponent or 0)

    def cost(self, apart: Floats, is_time: bool) -> Floats:
        """Return kilometres or minutes on the scale on which the decay is linear in logs."""
        least = MIN_MINUTES if is_time else MIN_DISTANCE_KM
        if self.decay != "power":
            return apart
        cost = np.maximum(apart, least)
        return np.log(cost, out=cost)

    def require_unit(self, is_time: bool) -> None:
        """Refuse a scale of kilometres for travel times, and one of minutes without them."""
        if is_time and self.scale_km is not None:
            raise InputError("With roads or travel times, give `scale_minutes`, not `scale_km`.")
        if not is_time and self.scale_minutes is not None:
            raise InputError("`scale_minutes` needs `roads` or `travel_times`.")


@dataclass(frozen=True)
class Radiation:
    """Each trip ends at the nearest better opportunity than home has (Simini et al. 2012).

    It has no parameters. Each origin's outflow is given.

    Examples
    --------
    >>> round(geomob.generate_flows(zones, geomob.Radiation())["flow"].sum())
    3651152
    """

    name: ClassVar[str] = "radiation"


def all_costs(model: Gravity, separation: Separation) -> Floats:
    """Return the matrix that doubly constrained gravity needs."""
    size = len(separation.territory)
    require_memory(
        17 * size**2,
        f"Doubly constrained gravity on {size:,} zones",
        "Use the `constraint` singly, which needs no matrix.",
    )
    cost = np.empty((size, size))
    for origins in separation.blocks():
        cost[origins] = model.cost(separation.from_each(origins), separation.is_time)
    return cost


def log_decay(cost: Floats, steepness: float) -> Floats:
    """Return the log of the decay. Where there is no route, nothing goes, however flat that is."""
    return -max(steepness, 1e-300) * cost


def mean_costs(shares: Floats, cost: Floats) -> Floats:
    """Weigh each row of costs by its shares, which are 0 where the cost is infinite."""
    means = np.einsum("ij,ij->i", shares, cost)
    for row in np.flatnonzero(np.isnan(means)):
        means[row] = shares[row] @ np.where(np.isinf(cost[row]), 0, cost[row])
    return means


def log_relevance(territory: Territory) -> Floats:
    """Return the log of each zone's relevance, or 0 where it has none."""
    return np.log(np.where(territory.relevance > 0, territory.relevance, 1))


def gravity_shares(log_pull: Floats, origins: Ints, is_open: Flags) -> tuple[Floats, Floats]:
    """Return each origin's shares over the other open zones, and the log of its total pull.

    The shares take the place of ``log_pull``.
    """
    log_pull[:, ~is_open] = -np.inf
    log_pull[np.arange(len(origins)), origins] = -np.inf
    top = log_pull.max(axis=1, keepdims=True).clip(-1e300)
    shares = np.exp(np.subtract(log_pull, top, out=log_pull), out=log_pull)
    total = shares.sum(axis=1, keepdims=True).clip(1e-300)
    return np.divide(shares, total, out=shares), (top + np.log(total))[:, 0]


def radiation_shares(km: Floats, origins: Ints, relevance: Floats) -> Floats:
    """Return each origin's shares. Zones at one distance split their part by relevance."""
    km[np.arange(len(origins)), origins] = -1
    # An origin with no relevance is the limit of a tiny one, whose trips all end next door.
    least = 1e-12 * relevance[relevance > 0].min()
    shares = np.zeros_like(km)
    for row, own in zip(km, shares, strict=True):
        _radiate(row, np.argsort(row), relevance, least, own)
    shares /= shares.sum(axis=1, keepdims=True).clip(1e-300)
    return shares


@kernel
def _radiate(km: Floats, order: Ints, relevance: Floats, least: float, shares: Floats) -> None:
    """Go out from the origin, which is first in the order, one ring of equal distance at a time."""
    nearer = through = max(relevance[order[0]], least)
    first = 1
    for at in range(1, len(order)):
        if km[order[at]] == np.inf:
            break
        through += relevance[order[at]]
        if at + 1 == len(order) or km[order[at + 1]] - km[order[at]] > 1e-6:
            for ring in range(first, at + 1):
                shares[order[ring]] = relevance[order[ring]] / (nearer * through)
            nearer, first = through, at + 1


def balanced(cost: Floats, steepness: float, outflows: Floats, inflows: Floats) -> Floats:
    """Return the flows that decay with cost and have both margins, by Furness's iteration."""
    flows = log_decay(cost, steepness)
    np.fill_diagonal(flows, -np.inf)
    is_barred = np.isinf(flows)
    flows -= flows.max(axis=1, keepdims=True).clip(-1e300)
    np.exp(flows.clip(-300, out=flows), out=flows)
    flows[is_barred] = 0
    outflows = outflows * (flows @ inflows > 0)
    inflows = _matched_by_island(~is_barred, outflows, inflows * (outflows @ flows > 0))
    arriving = inflows
    for _ in range(20_000):
        leaving = outflows / (flows @ arriving).clip(1e-300)
        reached = leaving @ flows
        if np.abs(arriving * reached - inflows).sum() <= 1e-9 * inflows.sum():
            break
        arriving = inflows / reached.clip(1e-300)
    flows *= leaving[:, None]
    flows *= arriving
    return flows


def _matched_by_island(has_route: Flags, outflows: Floats, inflows: Floats) -> Floats:
    """Scale the inflows of each group of zones that no route leaves to what the group sends."""
    if np.count_nonzero(has_route) >= len(inflows) * (len(inflows) - 1):
        return inflows
    island = connected_components(csr_array(has_route), directed=False)[1]
    sent, taken = (np.bincount(island, own) for own in (outflows, inflows))
    return inflows * (sent / taken.clip(1e-300))[island]
