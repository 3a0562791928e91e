"""How a person's other locations lie around their top k.

See Notes 3, 5, 7, 9 and 10 of the supplement to Pappalardo et al. (2015).
"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import require_between, require_whole
from geomob.geo.clusters import cluster_labels
from geomob.geo.sphere import arc_km, arcs_km, squared_chord, vector_at
from geomob.measures.options import Ranking
from geomob.measures.people.profiles import per_person, ratio
from geomob.measures.people.radii import centre_of_mass, radii_km, radius_about
from geomob.measures.weighting import means_of, represented, with_represents
from geomob.options import with_options
from geomob.records.batches import Batches, Visits
from geomob.records.places import Places, person_of_place, rank_places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks

CLUSTER_RADII_KM = (5, 10, 50, 100)


@with_options
def cohesion(visits: Visits, **options: Unpack[Ranking]) -> pd.DataFrame:
    """Measure how tightly each person's locations gather around their top k.

    See Note 5 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    DataFrame
        Indexed by ``user``. ``sse_km2`` sums each location's squared distance to the nearest of the
        top k, and ``sse_star`` divides that by the same sum to the other k - 1. ``l1_l2_km`` is
        the distance between the top two.

    Examples
    --------
    >>> list(geomob.cohesion(visits).columns)
    ['sse_km2', 'sse_star', 'l1_l2_km']
    """
    k, weight = options["k"], options["weight"]
    return per_person(visits, weight, lambda _, places: cohesion_table(places, k))


@with_options
def centres(visits: Visits, **options: Unpack[Ranking]) -> pd.DataFrame:
    """Measure each person's top k against their overall centre of mass.

    See Notes 7 and 9 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    DataFrame
        Indexed by ``user``. ``rgk_cm_km`` is r_g(k) about the overall centre. ``shift_km`` is the
        distance between the two centres, and ``shift_ratio`` that over r_g(k). ``mu_k_km`` and
        ``mu_rest_km`` are the plain mean distances to the overall centre of the top k and the rest.

    Examples
    --------
    >>> list(geomob.centres(visits).columns)
    ['rgk_cm_km', 'shift_km', 'shift_ratio', 'mu_k_km', 'mu_rest_km']
    """
    k, weight = options["k"], options["weight"]
    return per_person(visits, weight, lambda _, places: centres_table(places, k))


@with_options
def cluster_radius(
    visits: Visits,
    *,
    eps_km: float | Sequence[float] = CLUSTER_RADII_KM,
    **options: Unpack[Ranking],
) -> pd.DataFrame:
    """Take r_g over each person's k heaviest DBSCAN clusters of locations.

    See Note 10 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    eps_km : float or sequence of float
        Locations this near to each other are in one cluster, which stands at its heaviest.

    Returns
    -------
    DataFrame
        Indexed by ``user``, with a column such as ``cluster5_rgk_km`` for each eps, least first.

    Examples
    --------
    >>> list(geomob.cluster_radius(visits, eps_km=[5, 50]).columns)
    ['cluster5_rgk_km', 'cluster50_rgk_km']
    """
    k, weight = options["k"], options["weight"]
    radii = np.unique(eps_km).tolist()
    for radius in radii or [None]:
        require_between("eps_km", radius, 0, 20_000)
    return per_person(visits, weight, lambda _, places: cluster_table(places, k, radii))


def weight_by_rank(visits: Visits, *, top: int = 10, weight: str = "visits") -> pd.DataFrame:
    """Average the visits and dwell time of people's top locations.

    See Figure 1 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    top : int
        How many ranks.
    weight
        What ranks the locations, as for ``profile``.

    Returns
    -------
    DataFrame
        Indexed by ``rank`` from 1: the ``people`` who have such a location, and their mean
        ``visits`` and ``dwell_hours`` there, with the standard deviations ``visits_sd`` and
        ``dwell_hours_sd``.

    Examples
    --------
    >>> geomob.weight_by_rank(visits)["visits"].is_monotonic_decreasing
    True
    """
    require_whole("top", top, 1, 1000)

    def measure(tracks: Tracks) -> tuple[pd.DataFrame, pd.DataFrame]:
        people = with_represents(pd.DataFrame(index=tracks.users), tracks)
        return rank_table(tracks, rank_places(tracks, weight), top), people

    tables, people = zip(*Batches(visits).map(measure), strict=True)
    return mean_by_rank(pd.concat(tables), represented(pd.concat(people)))


def rank_table(tracks: Tracks, places: Places, top: int) -> pd.DataFrame:
    """Return the visits and dwell hours at each person's top locations, NaN where there is none."""
    hours = np.bincount(places.of_row, tracks.dwell()) / MICROSECONDS_PER_HOUR
    at = places.offsets[:-1, None] + np.arange(top)
    at = np.where(at < places.offsets[1:, None], at, -1)
    values = np.hstack([np.append(column, np.nan)[at] for column in (places.visits, hours)])
    return pd.DataFrame(
        values, columns=pd.MultiIndex.from_product([["visits", "dwell_hours"], range(1, top + 1)])
    )


def mean_by_rank(table: pd.DataFrame, represents: pd.Series) -> pd.DataFrame:
    """Average a ``rank_table`` over people."""
    means = {name: means_of(table[name], represents) for name in ("visits", "dwell_hours")}
    deviations = {
        f"{name}_sd": means_of((table[name] - mean) ** 2, represents) ** 0.5
        for name, mean in means.items()
    }
    people = table["visits"].notna().mul(represents.to_numpy(), axis=0).sum()
    by_rank = pd.DataFrame({"people": people} | means | deviations)
    return by_rank.set_axis(pd.Index(by_rank.index, np.int64, name="rank"))


def cohesion_table(places: Places, k: int) -> pd.DataFrame:
    """Measure the cohesion of ranked places."""
    counts, person = np.diff(places.offsets), person_of_place(places)
    nearest, total = np.full(len(person), np.inf), np.zeros(len(person))
    for rank in range(min(k, counts.max(initial=0))):
        among = np.flatnonzero(counts[person] > rank)
        squares = _km_between(places, among, places.offsets[person[among]] + rank) ** 2
        nearest[among] = np.minimum(nearest[among], squares)
        total[among] += squares
    sse, to_others = (
        np.add.reduceat(km2, places.offsets[:-1]) for km2 in (nearest, total - nearest)
    )
    top_two, homes = np.full(len(counts), np.nan), places.offsets[:-1][counts > 1]
    if len(homes):
        top_two[counts > 1] = _km_between(places, homes + 1, homes)
    return pd.DataFrame({"sse_km2": sse, "sse_star": ratio(sse, to_others), "l1_l2_km": top_two})


def _km_between(places: Places, these: Ints, those: Ints) -> Floats:
    """Return great-circle distances, from the chords between pairs of places."""
    from sklearn.metrics.pairwise import paired_euclidean_distances

    ends = (places.vectors.take(rows, axis=0) for rows in (these, those))
    return arcs_km(paired_euclidean_distances(*ends) ** 2)


def centres_table(places: Places, k: int) -> pd.DataFrame:
    """Measure ranked places against the overall centre."""
    km = np.empty((4, len(places.offsets) - 1))
    _fill_centres(places.offsets, places.vectors, places.weight, k, km)
    columns = {
        "rgk_cm_km": km[0],
        "shift_km": km[1],
        "shift_ratio": ratio(km[1], radii_km(places, k)),
    }
    return pd.DataFrame(columns | {"mu_k_km": km[2], "mu_rest_km": km[3]})


def cluster_column(radius_km: float) -> str:
    """Name the column of the cluster k-radius at one radius."""
    return f"cluster{radius_km:g}_rgk_km"


def cluster_table(places: Places, k: int, radii: Sequence[float]) -> pd.DataFrame:
    """Measure the cluster k-radius of ranked places, for rising radii."""
    person, columns = person_of_place(places), {}
    for radius, labels in zip(
        radii, cluster_labels(places.offsets, places.vectors, radii), strict=True
    ):
        # Clusters are numbered in the order of their first points, so no sort is needed.
        heaviest = np.flatnonzero(np.diff(np.maximum.accumulate(labels), prepend=-1))
        weight, first_row = np.bincount(labels, places.weight), places.first_row[heaviest]
        np.minimum.at(first_row, labels, places.first_row)
        order = np.lexsort((first_row, -weight, person[heaviest]))
        clusters = places._replace(
            offsets=np.searchsorted(person[heaviest[order]], np.arange(len(places.offsets))),
            vectors=places.vectors[heaviest[order]],
            weight=weight[order].astype(np.float64),
        )
        columns[cluster_column(radius)] = radii_km(clusters, k)
    return pd.DataFrame(columns)


@kernel
def _fill_centres(offsets: Ints, vectors: Floats, weight: Floats, k: int, km: Floats) -> None:
    for person in range(len(offsets) - 1):
        start, stop = offsets[person], offsets[person + 1]
        cut = start + min(k, stop - start)
        centre = centre_of_mass(vectors, weight, start, stop)
        km[0, person] = radius_about(centre, vectors, weight, start, cut)
        km[1, person] = arc_km(squared_chord(centre, centre_of_mass(vectors, weight, start, cut)))
        km[2, person] = km[3, person] = 0
        for place in range(start, stop):
            km[2 + (place >= cut), person] += arc_km(
                squared_chord(vector_at(vectors, place), centre)
            )
        km[2, person] /= cut - start
        km[3, person] /= stop - cut
