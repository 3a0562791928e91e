"""Set the modelled traffic beside the counts, and score it as planners do."""

from dataclasses import dataclass
from typing import Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, counted, listing, log
from geomob.io.table import Table
from geomob.options import with_options
from geomob.traffic_counts.matching import REACH_METRES, Matches, match_sites
from geomob.traffic_counts.options import SiteReading
from geomob.traffic_counts.reader import Counts, read_sites

# GEH's limit of 5 is for an hour's traffic. A busy hour has about a tenth of a day's.
_HOUR_OF_DAY = 0.1
_GOOD_GEH = 5
_IDS = ("site", "site_id", "count_point_id", "station", "station_id", "id", "name")


@dataclass(frozen=True, eq=False, repr=False)
class TrafficComparison:
    """Modelled traffic beside its counts. Print it for the scores.

    Attributes
    ----------
    sites : GeoDataFrame
        The matched sites with their own columns, and the ``count``, the ``modelled`` vehicles and
        their ``geh``. ``road_row`` is the position in the roads of the row that a site stands on,
        ``metres`` its distance, and ``carriageways`` how many were added up.
    unmatched : GeoDataFrame
        The sites that have no road, and no part in the scores.

    Examples
    --------
    >>> import pandas as pd
    >>> sites = pd.DataFrame({"count": [1000, 3000], "modelled": [2000, 6000]})
    >>> twice = geomob.TrafficComparison(sites, sites[:0])
    >>> round(twice.r_squared, 2), twice.ratio, round(twice.rmse_percent)
    (1.0, 2.0, 112)
    """

    sites: gpd.GeoDataFrame
    unmatched: gpd.GeoDataFrame

    @property
    def rmse_percent(self) -> float:
        """The root of the mean squared error, as a percentage of the mean count."""
        errors = self.sites["modelled"] - self.sites["count"]
        return _over(100 * np.sqrt((errors**2).mean()), self.sites["count"].mean())

    @property
    def r_squared(self) -> float:
        """The squared correlation, which is 1 even for a model that doubles every count."""
        both = self.sites[["count", "modelled"]]
        return float(both.corr().to_numpy()[0, 1] ** 2)

    @property
    def ratio(self) -> float:
        """The modelled total over the counted one."""
        return _over(self.sites["modelled"].sum(), self.sites["count"].sum())

    @property
    def geh_under_5(self) -> float:
        """The share of sites with a GEH under 5, on a tenth of the day as an hour's traffic."""
        return float((_geh(self.sites) < _GOOD_GEH).mean())

    def __repr__(self) -> str:
        scores = (
            f"At {counted(len(self.sites), 'site')}, %RMSE is {self.rmse_percent:.0f}, R² (the "
            f"squared correlation) is {self.r_squared:.2f}, and the modelled total is "
            f"{self.ratio:.2f} times the counted one.\nGEH is under {_GOOD_GEH} at "
            f"{self.geh_under_5:.0%} of them, with an hour's traffic taken as a tenth of the day's."
        )
        return f"{scores}\n{_unmatched_words(self.unmatched)}" if len(self.unmatched) else scores


@with_options
def compare_traffic(
    roads: gpd.GeoDataFrame, counts: Counts, **options: Unpack[SiteReading]
) -> TrafficComparison:
    """Compare the traffic on the roads with counts of vehicles.

    A site goes to a road within 50 m, by its distance, direction, number and class, and never by
    its traffic. With no bearing, it counts both directions, on both carriageways of a dual road.

    Parameters
    ----------
    roads : GeoDataFrame
        As ``road_traffic`` returns them, or as a map's ``roads`` layer has them.
    counts : path or DataFrame
        Points, or a table with ``lon`` and ``lat``, each with the ``count`` of a day.

    Returns
    -------
    TrafficComparison

    Notes
    -----
    A line stands for its middle, and a site with several counts is refused. A site may be 100 m
    from a road that has its number or name. A side street or slip road that is a few metres nearer
    loses to the main road. A second carriageway is a line of the same class and number that runs
    alongside.

    The ``bearing`` is also found as ``heading`` or ``direction``, the ``road`` as ``ref``,
    ``road_name``, ``route`` or ``street``, and the ``road_class`` as ``highway`` or ``facility``.
    Each row is one site. To score two directions together, add up their rows of ``sites``, and
    call ``TrafficComparison(sums, comparison.unmatched)``.

    Examples
    --------
    >>> import geopandas as gpd, pandas as pd
    >>> lines = ["LINESTRING (10 43, 10 43.1)", "LINESTRING (10 43.1, 10 43)"]
    >>> traffic = {"from_node": [0, 1], "to_node": [1, 0], "vehicles_per_day": [600, 500]}
    >>> roads = gpd.GeoDataFrame(traffic, geometry=gpd.GeoSeries.from_wkt(lines), crs=4326)
    >>> counts = pd.DataFrame({"lon": [10.0001], "lat": [43.05], "count": [1000]})
    >>> geomob.compare_traffic(roads, counts).ratio
    1.1
    """
    sites = read_sites(counts, options)
    matches = matched(roads, sites)
    return compared(sites, matches, matches.rows @ roads["vehicles_per_day"].to_numpy(np.float64))


def matched(roads: gpd.GeoDataFrame, sites: gpd.GeoDataFrame) -> Matches:
    """Match the sites, and name those that have no road."""
    needed = {"vehicles_per_day", "from_node", "to_node"}
    if not (
        isinstance(roads, gpd.GeoDataFrame) and needed <= set(roads) and roads.crs and len(roads)
    ):
        raise InputError(
            f"The roads must be lines with a CRS and {listing(sorted(needed))}, as road_traffic "
            "returns them."
        )
    matches = match_sites(roads, sites)
    if (matches.nearest < 0).all():
        raise InputError(
            f"No site of the counts is within {REACH_METRES} m of a road. Is their `crs` wrong, "
            "or are `lon` and `lat` swapped?"
        )
    if (matches.nearest < 0).any():
        log.warning(_unmatched_words(sites[matches.nearest < 0]))
    return matches


def compared(sites: gpd.GeoDataFrame, matches: Matches, modelled: Floats) -> TrafficComparison:
    """Put the vehicles that were modelled at each site beside its count."""
    beside = sites.assign(modelled=modelled, geh=_geh, road_row=matches.nearest)
    beside = beside.assign(metres=matches.metres, carriageways=matches.carriageways)
    return TrafficComparison(beside[matches.nearest >= 0], sites[matches.nearest < 0])


def _geh(sites: pd.DataFrame) -> pd.Series:
    count, modelled = (_HOUR_OF_DAY * sites[name] for name in ("count", "modelled"))
    return (2 * (modelled - count) ** 2 / (modelled + count)).fillna(0) ** 0.5


def _over(amount: float, whole: float) -> float:
    return float(amount / whole) if whole else np.nan


def _unmatched_words(sites: gpd.GeoDataFrame) -> str:
    names = [f"{point.x:.5f}, {point.y:.5f}" for point in sites.geometry]
    if column := Table(sites).first(*_IDS):
        names = [f"{own} at {place}" for own, place in zip(sites[column], names, strict=True)]
    way = " that runs their way" if sites["bearing"].notna().any() else ""
    return (
        f"Left out {counted(len(sites), 'site')} with no road within {REACH_METRES} m{way}: "
        f"{listing(names, 5)}."
    )
