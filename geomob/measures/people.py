"""The people table: radii, home and class."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import require_whole
from geomob.measures.places import Places, rank_places
from geomob.measures.radii import radii_km
from geomob.records.table import Tracks, check_visits
from geomob.resources import in_threads

KINDS = pd.CategoricalDtype(["returner", "explorer"])


def profile(
    visits: pd.DataFrame, *, k: int = 2, weight: str = "visits", workers: int | None = None
) -> pd.DataFrame:
    """Measure each person's range, and class them as a returner or an explorer.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits, in any order.
    k : int
        How many of a person's heaviest locations make their routine.
    weight : {"visits", "dwell"}
        What makes a location heavy: the visits to it, or the time spent there.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    DataFrame
        Indexed by ``user``: the numbers of ``visits`` and ``locations``, the heaviest location
        ``home``, the radius of gyration ``rg_km``, the same over the top k ``rgk_km``, their ratio
        ``s_k``, and ``kind``. A returner has ``s_k > 0.5``; someone who never moves has no kind.

    Examples
    --------
    >>> people = geomob.profile(visits)
    >>> list(people.columns)
    ['visits', 'locations', 'home', 'rg_km', 'rgk_km', 's_k', 'kind']
    """
    require_whole("k", k, 1)

    def measure(batch: Tracks) -> pd.DataFrame:
        return people_table(batch, rank_places(batch, weight), k)

    return pd.concat(in_threads(measure, check_visits(visits).batches(), workers))


def people_table(tracks: Tracks, places: Places, k: int) -> pd.DataFrame:
    """Profile people whose places are already ranked, with the bisector's classes."""
    rg_km, rgk_km = radii_km(places), radii_km(places, k)
    s_k = ratio(rgk_km, rg_km)
    columns = {
        "visits": np.diff(tracks.offsets),
        "locations": np.diff(places.offsets),
        "home": tracks.values_at("location", places.first_row[places.offsets[:-1]]),
        "rg_km": rg_km,
        "rgk_km": rgk_km,
        "s_k": s_k,
        "kind": pd.Categorical.from_codes(np.where(np.isnan(s_k), -1, s_k <= 0.5), dtype=KINDS),
    }
    return pd.DataFrame(columns, index=tracks.users, copy=False)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, leaving NaN where there is nothing to divide by."""
    out = np.full(np.broadcast(numerator, denominator).shape, np.nan)
    return np.divide(numerator, denominator, out=out, where=denominator > 0)
