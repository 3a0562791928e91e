"""The people table, and the classes as k grows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from geomob.cluster import Parallel
from geomob.compiled import Floats
from geomob.errors import InputError, require_choice, require_whole
from geomob.measures.options import METHODS, ProfileOptions
from geomob.measures.people.classes import (
    is_half,
    kinds_of,
    returner_chance,
    shares_table,
)
from geomob.measures.people.radii import radii_km
from geomob.measures.weighting import represented, with_represents
from geomob.notices import realness
from geomob.options import picked, with_options
from geomob.records.batches import Batches, Visits
from geomob.records.places import Places, home_places, rank_places
from geomob.records.table import Tracks


@with_options
def profile(visits: Visits, **options: Unpack[ProfileOptions]) -> pd.DataFrame:
    """Measure each person's range, and class them as a returner or an explorer.

    The SVM and EM learn the split from the people, each taken once, whatever they represent. The
    SVM is no second opinion: it learns from the two ends of s_k, and so cuts near 0.44 whatever
    lies between them.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits in any order, or batches of whole people.

    Returns
    -------
    DataFrame
        Indexed by ``user``: the numbers of ``visits`` and ``locations``, ``home``, the radius
        of gyration ``rg_km``, the same over the top k ``rgk_km``, their ratio ``s_k``, and
        ``kind``, which someone who never moves lacks. EM adds ``p_returner``, and any
        ``represents`` is kept. The home is where the ``activity`` is "home", or else the heaviest
        location.

    Examples
    --------
    >>> people = geomob.profile(visits)
    >>> list(people.columns)
    ['visits', 'locations', 'home', 'rg_km', 'rgk_km', 's_k', 'kind']
    """
    table, method = partial(people_table, k=options["k"]), options["method"]
    people = per_person(visits, options["weight"], table, **picked(Parallel, options))
    return people if method == "bisector" else classed_by(people, method)


def shares_by_k(
    visits: Visits, *, max_k: int = 10, method: str = "bisector", weight: str = "visits"
) -> pd.DataFrame:
    """Count returners and explorers for each k from 2.

    See Figure 3 and Note 8 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    max_k : int
        The last k.
    method, weight
        As for ``profile``.

    Returns
    -------
    DataFrame
        Indexed by ``k``: ``returners``, ``explorers``, ``returner_share``, and the
        ``transition_share`` who are returners at k - 1 but explorers at k. Shares are of the
        people who move. A k at which the SVM or EM has nobody to learn from is left out.

    Examples
    --------
    >>> list(geomob.shares_by_k(visits, max_k=4).index)
    [2, 3, 4]
    """
    require_whole("max_k", max_k, 2, 1000)
    ks = range(1, max_k + 1)
    people = per_person(
        visits, weight, lambda tracks, places: with_represents(s_by_k(places, ks), tracks)
    )
    return shares_table(people[list(ks)], method, represented(people))


def balance_k(visits: Visits, *, method: str = "bisector", weight: str = "visits") -> int:
    """Find the least k at which returners are half of the people who move.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    method, weight
        As for ``profile``.

    Returns
    -------
    int
        The balance k. The papers' phone records have 4. As in ``shares_by_k``, a k at which the
        SVM or EM has nobody to learn from is passed over.

    Examples
    --------
    >>> 2 <= geomob.balance_k(visits) <= 10
    True
    """
    require_choice("method", method, METHODS)
    measured = Batches(visits).map(
        lambda batch: (rank_places(batch, weight).without_rows(), batch.weights)
    )
    ranked, by_batch = zip(*measured, strict=True)
    people, weights = RankedPeople(ranked), np.concatenate(by_batch)
    if not people.rg_km.any():
        raise InputError("Nobody moves, so there are no returners or explorers.")
    for k in people.ks:
        with suppress(InputError):
            chance = returner_chance(people.s_k(k), method)
            if is_half(weights[chance > 0.5].sum(), weights[~np.isnan(chance)].sum()):
                return k
    raise InputError(
        f"Returners are half at no k that {method} can learn. Use the `method` bisector."
    )


class RankedPeople:
    """The ranked places of all batches, from which s_k can be had for any k."""

    def __init__(self, ranked: Sequence[Places]) -> None:
        self._ranked = ranked
        self.rg_km = np.concatenate([radii_km(places) for places in ranked])
        most = max(np.diff(places.offsets).max(initial=0) for places in ranked)
        self.ks = range(2, most + 1)  # at which the classes may balance

    def s_k(self, k: int) -> Floats:
        """Return each person's k-radius over their whole radius."""
        return ratio(np.concatenate([radii_km(places, k) for places in self._ranked]), self.rg_km)


def per_person(
    visits: Visits,
    weight: str,
    measure: Callable[[Tracks, Places], pd.DataFrame],
    locate: bool = True,
    **parallel: Unpack[Parallel],
) -> pd.DataFrame:
    """Run a measure that gives a row for each person over all batches, and index it by user."""
    batches = Batches(visits)
    people = pd.concat(batches.map(partial(_measure, measure, weight, locate), **parallel))
    people.attrs = realness(batches.attrs)
    return people


def _measure(
    measure: Callable[[Tracks, Places], pd.DataFrame], weight: str, locate: bool, batch: Tracks
) -> pd.DataFrame:
    return measure(batch, rank_places(batch, weight, locate=locate)).set_axis(batch.users)


def people_table(tracks: Tracks, places: Places, k: int) -> pd.DataFrame:
    """Profile people whose places are already ranked, with the bisector's classes."""
    rg_km, rgk_km = radii_km(places), radii_km(places, k)
    s_k = ratio(rgk_km, rg_km)
    columns = {
        "visits": np.diff(tracks.offsets),
        "locations": np.diff(places.offsets),
        "home": tracks.values_at("location", places.first_row[home_places(tracks, places)]),
        "rg_km": rg_km,
        "rgk_km": rgk_km,
        "s_k": s_k,
        "kind": kinds_of(returner_chance(s_k, "bisector")),
    }
    return with_represents(pd.DataFrame(columns, index=tracks.users, copy=False), tracks)


def classed_by(people: pd.DataFrame, method: str) -> pd.DataFrame:
    """Class a whole population again, by any method."""
    chance = returner_chance(people["s_k"].to_numpy(), method)
    people = people.assign(kind=kinds_of(chance))
    return people.assign(p_returner=chance) if method == "em" else people


def s_by_k(places: Places, ks: Sequence[int]) -> pd.DataFrame:
    """Return each person's s_k, in a column for each k."""
    whole = radii_km(places)
    radii = np.column_stack([radii_km(places, k, whole) for k in ks])
    return pd.DataFrame(ratio(radii, whole[:, None]), columns=list(ks))


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, leaving NaN where there is nothing to divide by."""
    out = np.full(np.broadcast(numerator, denominator).shape, np.nan)
    return np.divide(numerator, denominator, out=out, where=denominator > 0)
