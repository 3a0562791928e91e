"""The gravity and radiation models of flows: how each origin weighs its destinations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, require_between, require_choice
from geomob.geo.distances import distances_km
from geomob.resources import require_memory, spans
from geomob.territory.tessellation import Territory

MIN_DISTANCE_KM = 0.1

_PAIRS_PER_BLOCK = 2**18


@dataclass(frozen=True, kw_only=True)
class Gravity:
    """Flows in proportion to the relevance at both ends, falling with distance.

    Parameters
    ----------
    constraint : {"singly", "doubly", "none"}
        What is given: each origin's outflow, also each destination's inflow, or only the total.
    decay : {"power", "exponential"}
        Flows fall as ``r ** -exponent``, or as ``exp(-r / scale_km)``.
    exponent, scale_km : float
        The parameter of each decay: by default 2, or 25 km. The other stays None.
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
    origin_exponent: float = 1.0
    destination_exponent: float = 1.0

    def __post_init__(self) -> None:
        require_choice("constraint", self.constraint, ("singly", "doubly", "none"))
        require_choice("decay", self.decay, ("power", "exponential"))
        own, other = ("exponent", "scale_km") if self.decay == "power" else ("scale_km", "exponent")
        if getattr(self, other) is not None:
            raise InputError(f"`{other}` does not apply where the `decay` is {self.decay}.")
        default, least, most = {"exponent": (2.0, 0, 10), "scale_km": (25.0, 0.001, 1e9)}[own]
        if getattr(self, own) is None:
            object.__setattr__(self, own, default)
        require_between(own, getattr(self, own), least, most)
        require_between("origin_exponent", self.origin_exponent, -5, 5)
        require_between("destination_exponent", self.destination_exponent, -5, 5)

    @property
    def steepness(self) -> float:
        """How much the log of a flow falls for each unit of ``cost``."""
        return 1 / self.scale_km if self.scale_km else float(self.exponent or 0)

    def cost(self, km: Floats) -> Floats:
        """Return distance on the scale on which the decay is linear in logs."""
        return np.log(km.clip(MIN_DISTANCE_KM)) if self.decay == "power" else km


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


def distances_from(territory: Territory, origins: Ints) -> Floats:
    """Return the kilometres from some zones to all."""
    lon, lat = territory.anchors
    ends = (
        lon[origins].repeat(len(lon)),
        lat[origins].repeat(len(lon)),
        np.tile(lon, len(origins)),
        np.tile(lat, len(origins)),
    )
    return distances_km(*ends).reshape(len(origins), -1)


def origin_blocks(origins: Ints, territory: Territory) -> Iterator[Ints]:
    """Cut origins into blocks whose rows of distances fit in the processor's cache."""
    size = max(_PAIRS_PER_BLOCK // len(territory), 1)
    return (origins[some] for some in spans(len(origins), size))


def all_costs(model: Gravity, territory: Territory) -> Floats:
    """Return the matrix that doubly constrained gravity needs."""
    size = len(territory)
    require_memory(
        17 * size**2,
        f"Doubly constrained gravity on {size:,} zones",
        "Use the `constraint` singly, which needs no matrix.",
    )
    cost = np.empty((size, size))
    for origins in origin_blocks(np.arange(size), territory):
        cost[origins] = model.cost(distances_from(territory, origins))
    return cost


def log_relevance(territory: Territory) -> Floats:
    """Return the log of each zone's relevance, or 0 where it has none."""
    return np.log(np.where(territory.relevance > 0, territory.relevance, 1))


def gravity_shares(log_pull: Floats, origins: Ints, is_open: Flags) -> tuple[Floats, Floats]:
    """Return each origin's shares over the other open zones, and the log of its total pull."""
    log_pull[:, ~is_open] = -np.inf
    log_pull[np.arange(len(origins)), origins] = -np.inf
    top = log_pull.max(axis=1, keepdims=True).clip(-1e300)
    shares = np.exp(log_pull - top)
    total = shares.sum(axis=1, keepdims=True).clip(1e-300)
    return shares / total, (top + np.log(total))[:, 0]


def radiation_shares(km: Floats, origins: Ints, relevance: Floats) -> Floats:
    """Return each origin's shares. Zones at one distance split their part by relevance."""
    rows = np.arange(len(origins))
    km[rows, origins] = -1
    order = np.argsort(km, axis=1)
    mass = relevance[order]
    # An origin with no relevance is the limit of a tiny one, whose trips all end next door.
    mass[:, 0] = np.maximum(mass[:, 0], 1e-12 * relevance[relevance > 0].min())
    through = np.cumsum(mass, axis=1)
    is_farther = np.diff(np.take_along_axis(km, order, axis=1), axis=1, append=np.inf) > 1e-6
    nearer = np.maximum.accumulate(through * is_farther, axis=1)[:, :-1]
    no_farther = np.minimum.accumulate(np.where(is_farther, through, np.inf)[:, ::-1], axis=1)[
        :, -2::-1
    ]
    shares = np.zeros_like(km)
    np.put_along_axis(shares, order[:, 1:], mass[:, 1:] / (nearer * no_farther), axis=1)
    return shares / shares.sum(axis=1, keepdims=True).clip(1e-300)


def balanced(cost: Floats, steepness: float, outflows: Floats, inflows: Floats) -> Floats:
    """Return the flows that decay with cost and have both margins, by Furness's iteration."""
    flows = -steepness * cost
    np.fill_diagonal(flows, -np.inf)
    flows -= flows.max(axis=1, keepdims=True)
    np.exp(flows.clip(-300, out=flows), out=flows)
    np.fill_diagonal(flows, 0)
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
