"""The global invasion threshold of an epidemic, against the share of explorers.

See Note 16 of the supplement to Pappalardo et al. (2015).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.errors import InputError, require_between, require_whole
from geomob.geo.index import NOWHERE
from geomob.measures.options import InvasionOptions
from geomob.measures.people.profiles import classed_by
from geomob.measures.population.locations import territory_for
from geomob.measures.population.network import Links, concat_links, links_of
from geomob.measures.population.totals import Tally, Totals, Zoned, tally
from geomob.measures.weighting import represented
from geomob.options import with_options
from geomob.records.batches import Batches, Visits
from geomob.records.table import Tracks
from geomob.resources import in_threads
from geomob.territory.territory import Zones

SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
USUAL_SAMPLE_SIZE = 500

_COMMON_DEGREES = 64


@with_options
def invasion_threshold(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    shares: Sequence[float] = SHARES,
    **options: Unpack[InvasionOptions],
) -> pd.DataFrame:
    """Measure R* on the networks of random samples of people with set shares of explorers.

    R* = N̄ C (⟨k²⟩ - ⟨k⟩) / ⟨k⟩², where k is the degree of a location that has an edge, and N̄ the
    sample's residents per inhabited location. An epidemic can invade if R* > 1.
    Samples and their shares are of the people in the table. In N̄ and in the trips on an edge, each
    then counts for as many as their ``represents`` says.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        Zones to be the nodes. GPS stops and EPR's points need them, as nobody shares those.
    shares : sequence of float
        The shares of explorers to try. By default 0.1, 0.2, … 1.

    Returns
    -------
    DataFrame
        Indexed by ``explorer_share``: the mean and standard deviation of R* (``r_star``,
        ``r_star_sd``) and of its form weighted by trips (``r_weighted``, ``r_weighted_sd``), the
        mean exponent ``theta`` of edge weights, the ``sample_size``, and the means of R*'s two
        factors: N̄ as ``residents``, and the ``degree_term``.

    Examples
    --------
    >>> geomob.invasion_threshold(visits, samples=20).shape
    (10, 8)
    """
    batches = Batches(visits)
    totals, links, seen = Totals(territory_for(batches, tessellation)), [], 0

    def measure(batch: Tracks) -> tuple[Tally, Links]:
        zoned = Zoned.of(batch, totals.territory, options["weight"])
        return tally(zoned, options["k"]), links_of(zoned)

    for counted, own in batches.map(measure):
        totals.add(counted)
        links.append(own._replace(person=own.person + seen))
        seen += len(counted.people)
    totals.report_outside()
    people = classed_by(totals.people(), options["method"])
    return invasion_table(people, concat_links(links), shares, options)


def invasion_table(
    people: pd.DataFrame, links: Links, shares: Sequence[float], options: InvasionOptions
) -> pd.DataFrame:
    """Sample classed people, whose ``home_zone`` is a row of the territory."""
    samples, constant = options["samples"], options["constant"]
    require_whole("samples", samples, 1)
    require_between("constant", constant, 0, np.inf)
    for share in shares:
        require_between("shares", share, 0, 1)
    # In order of what they do, so that renaming people changes no sample.
    order = np.lexsort((people["rg_km"].round(6), people["locations"], people["visits"]))
    represents = represented(people).to_numpy(np.float64)
    order = order[represents[order] > 0]
    pools = [order[(people["kind"] == kind).to_numpy()[order]] for kind in ("returner", "explorer")]
    size = _checked_size(options["sample_size"], len(pools[0]), len(pools[1]), shares)
    network = _network(people["home_zone"].to_numpy(), represents, links)

    def at_share(share: float) -> dict[str, float]:
        rng, explorers = np.random.default_rng(options["seed"]), round(share * size)
        room = int(np.sort(np.diff(network.offsets))[-size:].sum())
        scratch = _Scratch(
            is_used=np.zeros(len(network.edge) // 64 + 1, np.uint64),
            degree=np.zeros(network.nodes, np.uint32),
            groups=np.zeros((2 * 2 ** (2 * room).bit_length(), 2)),
            products=np.zeros(2 ** (2 * room).bit_length(), np.uint64),
            used_groups=np.zeros(room + 1, np.uint64),
            scales=np.zeros(_COMMON_DEGREES),
        )
        found = np.empty((samples, 4))
        for row in found:
            chosen = [
                rng.choice(pool, n, replace=False)
                for pool, n in zip(pools, (size - explorers, explorers), strict=True)
            ]
            _thresholds(network, np.concatenate(chosen), scratch, row)
        residents, degree_term, weighted_term, theta = map(pd.Series, found.T)
        plain, weighted = constant * residents * degree_term, constant * residents * weighted_term
        return {
            "r_star": plain.mean(),
            "r_star_sd": plain.std(ddof=0),
            "r_weighted": weighted.mean(),
            "r_weighted_sd": weighted.std(ddof=0),
            "theta": theta.mean(),
            "sample_size": size,
            "residents": residents.mean(),
            "degree_term": degree_term.mean(),
        }

    index = pd.Index(list(shares), np.float64, name="explorer_share")
    return pd.DataFrame(list(in_threads(at_share, shares, doing="Sampling the networks")), index)


def edge_weights(links: Links, represents: Floats) -> pd.DataFrame:
    """Average the trips on edges by the product of their ends' degrees, in bands that double."""
    trips = pd.Series(links.trips * represents[links.person]).groupby([links.a, links.b]).sum()
    trips = trips[trips > 0]
    a, b = (trips.index.get_level_values(end).to_numpy() for end in (0, 1))
    degree = np.bincount(np.concatenate([a, b]))
    edges = pd.DataFrame({"product": degree[a] * degree[b], "trips": trips.to_numpy()})
    bands = edges.groupby(np.floor(np.log2(edges["product"]))).agg(
        degree_product=("product", "mean"), edges=("trips", "size"), trips=("trips", "mean")
    )
    return bands.set_index("degree_product")


def _checked_size(size: int | None, returners: int, explorers: int, shares: Sequence[float]) -> int:
    most = int(
        min(
            returners / (1 - min(shares)) if min(shares) < 1 else np.inf,
            explorers / max(shares) if max(shares) else np.inf,
        )
        + 1e-9
    )
    if size is not None:
        require_whole("sample_size", size, 1)
    if most == 0:
        raise InputError(
            f"The samples need both classes. Returners: {returners:,}. Explorers: {explorers:,}."
        )
    if (size or 1) > most:
        raise InputError(
            f"With {returners:,} returners and {explorers:,} explorers, the `sample_size` can be "
            f"at most {most:,} at these shares."
        )
    return size or min(most, USUAL_SAMPLE_SIZE)


class _Network(NamedTuple):
    """Each person's links lie together, with all that is needed of them, to spare the cache."""

    offsets: Array
    edge: Array
    a: Array
    b: Array
    trips: Floats
    home: Ints
    represents: Floats
    nodes: int


class _Scratch(NamedTuple):
    is_used: Array  # a bit for each edge
    degree: Array
    groups: Floats  # edges and trips: by degree product in the first half, and hashed in the second
    products: Array  # of the second half
    used_groups: Array
    scales: Floats


def _network(home: Ints, represents: Floats, links: Links) -> _Network:
    nodes = int(max(home.max(), links.b.max(initial=0))) + 1
    visitor = np.zeros(nodes, np.int64)
    visitor[links.a] = visitor[links.b] = links.person
    if all((visitor[end] == links.person).all() for end in (links.a, links.b)):
        raise InputError(
            "No two people travel through one location, so there is no network. Give `zones` to be "
            "its nodes."
        )
    offsets = np.searchsorted(links.person, np.arange(len(home) + 1)).astype(np.uint64)
    edge = pd.factorize(links.a * nodes + links.b)[0]
    edge, a, b = (column.astype(np.uint32) for column in (edge, links.a, links.b))
    trips = links.trips * represents[links.person]
    return _Network(offsets, edge, a, b, trips, home, represents, nodes)


@inlined
def _slot_of(product: np.uint64, products: Array) -> np.uint64:
    """Small products, which are nearly all, are their own slots."""
    half = np.uint64(len(products))
    if product < half:
        return product
    mask = half - np.uint64(1)
    slot = (product * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    while products[slot] != product and products[slot] != 0:
        slot = (slot + np.uint64(1)) & mask
    products[slot] = product
    return half + slot


@inlined
def _weight_exponent(network: _Network, sample: Ints, scratch: _Scratch) -> float:
    """Fit the log of the mean edge weight to the log of the product of the end degrees."""
    is_used, degree, groups, products, used_groups, _ = scratch
    one, half, count = np.uint64(1), np.uint64(len(products)), 0
    for person in sample:
        for link in range(network.offsets[person], network.offsets[person + 1]):
            edge = np.uint64(network.edge[link])
            word, bit = edge >> np.uint64(6), one << (edge & np.uint64(63))
            product = np.uint64(degree[network.a[link]]) * np.uint64(degree[network.b[link]])
            slot = used_groups[count] = _slot_of(product, products)
            count += groups[slot, 0] == 0
            groups[slot, 0] += is_used[word] & bit != 0
            groups[slot, 1] += network.trips[link]
            is_used[word] &= ~bit
    sx = sy = sxx = sxy = 0.0
    for group in range(count):
        product = slot = used_groups[group]
        if slot >= half:
            product = products[slot - half]
            products[slot - half] = 0
        x, y = math.log(product), math.log(groups[slot, 1] / groups[slot, 0])
        sx, sy, sxx, sxy = sx + x, sy + y, sxx + x * x, sxy + x * y
        groups[slot, 0] = groups[slot, 1] = 0
    return (count * sxy - sx * sy) / (count * sxx - sx * sx) if count > 1 else 0.0


@inlined
def _touched(network: _Network, sample: Ints) -> float:
    total = 0.0
    for person in sample:
        for link in range(network.offsets[person], network.offsets[person + 1], np.uint64(8)):
            total += network.edge[link] + network.a[link] + network.b[link] + network.trips[link]
    return total


@inlined
def _residents_per_home(network: _Network, sample: Ints, is_home: Array) -> float:
    residents, homes = 0.0, 0
    for person in sample:
        home = network.home[person]
        if home != NOWHERE:
            residents += network.represents[person]
            homes += is_home[home] == 0
            is_home[home] = 1
    for person in sample:
        is_home[network.home[person]] = 0
    return residents / homes if homes else 0.0


@kernel
def _thresholds(network: _Network, sample: Ints, scratch: _Scratch, out: Floats) -> None:
    """Write N̄, the degree term, its weighted form and θ, and leave the scratch clean."""
    is_used, degree, scales = scratch.is_used, scratch.degree, scratch.scales
    # Touching all the links first lets the waits for memory overlap. The sum is stored, or else
    # the compiler would drop it, and a degree of 0 cancels it.
    scales[0] = _touched(network, sample)
    for person in sample:
        for link in range(network.offsets[person], network.offsets[person + 1]):
            edge = np.uint64(network.edge[link])
            word, bit = edge >> np.uint64(6), np.uint64(1) << (edge & np.uint64(63))
            is_new = is_used[word] & bit == 0
            is_used[word] |= bit
            degree[network.a[link]] += is_new
            degree[network.b[link]] += is_new
    theta = _weight_exponent(network, sample, scratch)
    for k in range(1, len(scales)):
        scales[k] = float(k) ** theta
    linked = ends = excess = strength = weighted_excess = np.float64(0)
    for node in range(network.nodes):
        k, degree[node] = int(np.int64(degree[node])), 0
        scale = scales[k] if k < len(scales) else float(k) ** theta
        linked, ends, excess = linked + (k > 0), ends + k, excess + k * (k - 1)
        strength += k * scale
        weighted_excess += k * (k - 1) * scale**2
    out[0] = _residents_per_home(network, sample, degree)
    out[1], out[2] = linked * excess / ends**2, linked * weighted_excess / strength**2
    out[3] = theta
