"""The distance-frequency law of visitation (Schläpfer et al. 2021)."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import exprel

from geomob.compiled import Floats
from geomob.geo.sphere import haversine_km
from geomob.measures.laws.entries import Entries, in_bins, total_of
from geomob.measures.sums import Sums
from geomob.records.batches import Visits
from geomob.records.places import Places, coordinates_of, home_places, person_of_place
from geomob.records.table import Tracks

# Each band runs from one edge up to, but not including, the next.
_KM, _VISITS = 2.0 ** np.arange(8), 2 ** np.arange(7)
_BANDS = len(_KM) - 1, len(_VISITS) - 1
CELLS = _BANDS[0] * _BANDS[1]

_EXPONENTS = np.arange(1201) / 200
# The law is one of populations. With fewer people, a fit follows where a few happen to go.
_FEWEST_PEOPLE = 10


class VisitationLaw(NamedTuple):
    """The visitors by distance and frequency, and the power of their product that fits them."""

    table: pd.DataFrame
    exponent: float


def visitation_law(visits: Visits) -> VisitationLaw:
    """Count the visitors of locations by how far away they live and how often they come.

    Schläpfer et al. (2021) found that visitors per km² of home area fall as (r f) ** -2, for a
    distance r and a frequency f. All locations are pooled here, and f is a person's visits over
    the whole of the records. The home is as in ``profile``.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    VisitationLaw
        The ``table`` is indexed by bands that double, ``from_km`` 1 up to 128 and ``from_visits``
        1 up to 64. It has the ``visitors``, who honour ``represents``, their ``density`` per km²
        and per unit of frequency, and ``km_times_visits`` at the middle of the bands. The
        ``exponent`` is the likeliest from 0 to 6, or NaN if under ten people are such visitors.

    Notes
    -----
    People should be observed for about the same time, since f is not a rate.

    Examples
    --------
    >>> 1 < geomob.visitation_law(visits).exponent < 4
    True
    """
    people = []

    def enter(tracks: Tracks, places: Places) -> Entries:
        entries = visitor_entries(tracks, places)
        people.append(len(np.unique(entries.person)))
        return entries

    sums = total_of(visits, enter)
    exponent = likeliest_exponent(in_bins(sums, CELLS), sum(people))
    return VisitationLaw(visitors_table(sums), float(exponent))


def visitor_entries(tracks: Tracks, places: Places) -> Entries:
    """Enter each of a person's places under its bands of distance from home and of visits."""
    person, (lon, lat) = person_of_place(places), coordinates_of(places, tracks)
    home = home_places(tracks, places)[person]
    ring = np.searchsorted(_KM, haversine_km(lon, lat, lon[home], lat[home]), "right") - 1
    often = np.searchsorted(_VISITS, places.visits, "right") - 1
    kept = (ring >= 0) & (ring < _BANDS[0]) & (often < _BANDS[1])
    return Entries(person[kept], (ring * _BANDS[1] + often)[kept])


def visitors_table(sums: Sums) -> pd.DataFrame:
    """Lay out totalled ``visitor_entries``."""
    visitors = in_bins(sums, CELLS)
    middles = np.sqrt(_KM[:-1] * _KM[1:]), np.sqrt(_VISITS[:-1] * (_VISITS[1:] - 1))
    columns = {
        "visitors": visitors,
        "density": visitors / np.outer(np.pi * np.diff(_KM**2), np.diff(_VISITS)).ravel(),
        "km_times_visits": np.outer(*middles).ravel(),
    }
    bands = [_KM[:-1].astype(np.int64), _VISITS[:-1]]
    return pd.DataFrame(
        columns, pd.MultiIndex.from_product(bands, names=["from_km", "from_visits"])
    )


def likeliest_exponent(visitors: Floats, people: int) -> Floats:
    """Fit the law to each row of totalled ``visitor_entries``, which so many people made."""
    best = _EXPONENTS[(visitors @ _log_chances().T).argmax(axis=-1)]
    return np.where((visitors.sum(axis=-1) > 0) & (people >= _FEWEST_PEOPLE), best, np.nan)


@cache
def _log_chances() -> Floats:
    """Return each cell's chance under each exponent, with the law integrated over its bands."""
    power = _EXPONENTS[:, None]
    rings = _KM[:-1] ** (2 - power) * exprel((2 - power) * np.diff(np.log(_KM)))
    often = np.add.reduceat(np.arange(1.0, _VISITS[-1]) ** -power, _VISITS[:-1] - 1, axis=1)
    cells = (rings[:, :, None] * often[:, None, :]).reshape(len(power), -1)
    return np.log(cells / cells.sum(axis=1, keepdims=True))
