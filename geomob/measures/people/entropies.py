"""Entropies of people and of locations, in bits, and the bound on predictability."""

import numpy as np
import pandas as pd
from scipy.special import entr

from geomob.compiled import Floats, Ints
from geomob.measures.people.lempel_ziv import lempel_ziv_bits
from geomob.measures.people.profiles import per_person
from geomob.records.batches import Batches, Visits
from geomob.records.places import Places, rank_places
from geomob.records.table import Tracks


def entropy(visits: Visits) -> pd.DataFrame:
    """Measure how varied each person's locations are, whatever their order (Song et al. 2010).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    DataFrame
        Indexed by ``user``: ``random_bits``, log2 of their locations, and ``uncorrelated_bits``,
        the Shannon entropy of their visits to them.

    Examples
    --------
    >>> bool(geomob.entropy(visits).eval("uncorrelated_bits <= random_bits").all())
    True
    """

    def measure(tracks: Tracks, places: Places) -> pd.DataFrame:
        weighted = np.add.reduceat(places.visits * np.log2(places.visits), places.offsets[:-1])
        return _entropies(np.diff(places.offsets), np.diff(tracks.offsets), weighted)

    return per_person(visits, "visits", measure, locate=False)


def real_entropy(visits: Visits) -> pd.DataFrame:
    """Estimate the entropy of each person's sequence of locations, by Lempel-Ziv.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people. Each visit is one symbol, however
        long it lasts.

    Returns
    -------
    DataFrame
        Indexed by ``user``: ``real_bits``, and ``predictability``, the most often that anything
        could foretell their next location, by Fano's inequality.

    Examples
    --------
    >>> bool(geomob.real_entropy(visits)["predictability"].between(0, 1).all())
    True
    """

    def measure(tracks: Tracks, places: Places) -> pd.DataFrame:
        bits = lempel_ziv_bits(tracks.offsets, places.of_row)
        return pd.DataFrame(
            {"real_bits": bits, "predictability": _fano_bound(bits, np.diff(places.offsets))}
        )

    return per_person(visits, "visits", measure, locate=False)


def location_entropy(visits: Visits) -> pd.DataFrame:
    """Measure how varied each location's visitors are.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    DataFrame
        Indexed by ``location``: ``random_bits``, log2 of its visitors, and ``uncorrelated_bits``,
        the Shannon entropy of their visits to it.

    Examples
    --------
    >>> list(geomob.location_entropy(visits).columns)
    ['random_bits', 'uncorrelated_bits']
    """

    def sums(tracks: Tracks) -> pd.DataFrame:
        places = rank_places(tracks, locate=False)
        location, ids = pd.factorize(tracks.values_at("location", places.first_row))
        terms = (None, places.visits, places.visits * np.log2(places.visits))
        return pd.DataFrame(
            np.column_stack([np.bincount(location, term) for term in terms]), pd.Index(ids)
        )

    totals = pd.concat(Batches(visits).map(sums)).groupby(level=0).sum()
    return _entropies(*totals.to_numpy(np.float64).T).set_axis(totals.index.rename("location"))


def _entropies(distinct: Floats | Ints, visits: Floats | Ints, n_log_n: Floats) -> pd.DataFrame:
    random = np.log2(distinct)
    return pd.DataFrame(
        {
            "random_bits": random,
            "uncorrelated_bits": (np.log2(visits) - n_log_n / visits).clip(0, random),
        }
    )


def _fano_bound(bits: Floats, locations: Ints) -> Floats:
    """Solve S = H(Π) + (1 - Π) log2(N - 1) for Π between 1/N and 1, by halving."""
    low, high = 1 / locations, np.ones(len(bits))
    for _ in range(45):
        middle = (low + high) / 2
        allowed = (
            entr(middle) + entr(1 - middle) + (1 - middle) * np.log(np.maximum(locations - 1, 1))
        ) / np.log(2)
        low, high = np.where(allowed >= bits, middle, low), np.where(allowed >= bits, high, middle)
    return low
