"""The 2016 paper's matrix of trips, for inspection."""

import numpy as np
import pandas as pd

from geomob.errors import InputError
from geomob.geo.sphere import haversine_km
from geomob.models.density import DensityEPR
from geomob.resources import require_memory, run_in_threads, spans
from geomob.territory.territory import Zones, territory_of


def gravity_matrix(
    tessellation: Zones, *, exponent: float = 2.0, min_distance_km: float = 0.1
) -> pd.DataFrame:
    """Return the 2016 paper's p(i, j), in proportion to ``d[i] * d[j] / r[i, j] ** exponent``.

    Simulations never build this matrix; it is here to be inspected.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places with a relevance d.
    exponent : float
        How fast attraction falls with distance.
    min_distance_km : float
        Shorter distances count as this.

    Returns
    -------
    DataFrame
        Origins by destinations, with a zero diagonal, summing to 1.

    Examples
    --------
    >>> matrix = geomob.gravity_matrix(zones)
    >>> matrix.shape, float(matrix.to_numpy().sum().round(9))
    ((273, 273), 1.0)
    """
    DensityEPR(exponent=exponent, min_distance_km=min_distance_km)
    territory = territory_of(tessellation)
    size, (lon, lat) = len(territory), territory.anchors
    relevance = territory.relevance / territory.relevance.max()
    if np.count_nonzero(relevance) < 2:
        raise InputError("A gravity matrix needs two locations with relevance above 0.")
    require_memory(8 * size**2, f"A matrix of {size:,} locations", "simulate needs no matrix.")
    matrix = np.empty((size, size))

    def fill(rows: slice) -> None:
        km = haversine_km(lon[rows, None], lat[rows, None], lon, lat).clip(min_distance_km)
        matrix[rows] = relevance[rows, None] * relevance / km**exponent

    run_in_threads(fill, spans(size, max(2**18 // size, 1)))
    np.fill_diagonal(matrix, 0)
    matrix /= matrix.sum()
    return pd.DataFrame(matrix, index=territory.ids, columns=territory.ids, copy=False)
