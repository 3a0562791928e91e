"""Tune a few levels of a region and its model to traffic counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.engine.model import Model
from geomob.errors import InputError, counted, log
from geomob.models.daily import DailyEPR
from geomob.models.table import as_model
from geomob.options import with_options
from geomob.outputs.traffic import road_traffic
from geomob.records.table import check_visits
from geomob.records.trips.from_visits import Trips
from geomob.region.region import Region
from geomob.resources import stage
from geomob.simulation.simulate import simulate
from geomob.traffic_counts.comparing import TrafficComparison, compared, matched
from geomob.traffic_counts.gateway_slopes import gateway_slopes
from geomob.traffic_counts.levels import Response, first_half
from geomob.traffic_counts.options import TuningOptions
from geomob.traffic_counts.reader import Counts, read_sites

_DAYS = 2  # Monday and Tuesday, on which people work whatever their weekend
_FEWEST_SITES = 10
# How far each level may well be out, as the standard deviation of its logarithm.
_DOUBTS = {"trips_per_day": 0.12, "trip_km": 0.2}
_GIVEN_GATEWAY, _FOUND_GATEWAY = 0.25, 0.7
_PROBE = 2.5  # doubts. A shorter step would be lost in the noise of the sample.


@dataclass(frozen=True, eq=False, repr=False)
class TunedTraffic:
    """A region and a model that were tuned to counts. It unpacks into those two.

    Attributes
    ----------
    region : Region
    model : DailyEPR
    levels : DataFrame
        The ``given`` and ``tuned`` value of ``trips_per_day``, ``trip_km`` and each gateway.
    before, held_out : TrafficComparison
        Each site as it was modelled at first, and after tuning on the half that it is not in.
    """

    region: Region
    model: DailyEPR
    levels: pd.DataFrame
    before: TrafficComparison
    held_out: TrafficComparison

    def __iter__(self) -> Iterator[Any]:
        return iter((self.region, self.model))

    def __repr__(self) -> str:
        own, gateways = self.levels[: len(_DOUBTS)], self.levels[len(_DOUBTS) :]
        moves = [f"{name} from {old:.2f} to {new:.2f}" for name, old, new in own.itertuples()]
        if len(gateways):
            old, new = gateways.sum()
            moves += [f"{counted(len(gateways), 'gateway')} from {old:,.0f} to {new:,.0f} vehicles"]
        return (
            f"Tuned {', '.join(moves)}.\nBefore, %RMSE was {self.before.rmse_percent:.0f} and R² "
            f"{self.before.r_squared:.2f}. With each half of the sites scored after tuning on the "
            f"other:\n{self.held_out}"
        )


@stage("Tuning to the counts")
@with_options
def tune_to_counts(
    region: Region, model: Model | str, counts: Counts, **options: Unpack[TuningOptions]
) -> TunedTraffic:
    """Move ``trips_per_day``, ``trip_km`` and each gateway's vehicles toward counts of traffic.

    A level stays near the one given where the counts say little of it, and no single road is
    changed. The result is tuned on all sites, but its score is from runs that saw only the other
    half of them. It takes five simulations of two weekdays.

    Parameters
    ----------
    region : Region
        With ``roads``.
    model : DailyEPR or "daily"
    counts : path or DataFrame
        As for ``compare_traffic``, with at least ten sites on the roads.

    Returns
    -------
    TunedTraffic
        Print it for the score, or unpack it as ``region, model``.

    Notes
    -----
    Each level is drawn toward the one given, as if that were right to about 12% for the trips, 20%
    for their length, 25% for a gateway that was given, and a factor of two for one that was found.
    A gateway whose traffic passes no site stays as it was. Sites at one place are dealt to the same
    half.

    Examples
    --------
    >>> region = geomob.Region(zones, roads="sample_data/invented_roads.geojson")
    >>> region, model = geomob.tune_to_counts(region, "daily", "counts.csv")  # doctest: +SKIP
    """
    model = as_model(model)
    if not isinstance(model, DailyEPR):
        raise InputError(f"Only the daily model can be tuned to traffic counts, not {model.name}.")
    if not isinstance(region, Region) or "roads" not in region.inputs:
        raise InputError("Tuning to traffic counts needs a region with `roads`.")
    sites = read_sites(counts, options)
    _require_enough(len(sites))
    log.info("Tuning takes five trial runs. What is said of their traffic is not yet the result.")
    visits = _weekdays(region, model, options)
    roads = road_traffic(visits, region, workers=options["workers"])
    matches = matched(roads, sites)
    is_matched, counts_at = matches.nearest >= 0, sites["count"].to_numpy()
    _require_enough(is_matched.sum())
    levels = _Levels(region, model, visits, options)

    def at_sites(roads: gpd.GeoDataFrame) -> Floats:
        return np.asarray(matches.rows @ roads["vehicles_per_day"].to_numpy(np.float64))

    vehicles = at_sites(roads)
    slopes = np.zeros((len(_DOUBTS), len(sites)))
    for level in range(len(_DOUBTS)):
        step = _PROBE * levels.doubts * (np.arange(len(levels.doubts)) == level)
        factors, roads = levels.traffic(np.exp(step), powers=(1, -1))
        if factors[level] != 1:
            slopes[level] = (at_sites(roads) - vehicles) / (factors[level] - 1)
    of_gateways = gateway_slopes(region.peopled(False).traffic, matches.rows, options["workers"])
    response = Response(vehicles, np.vstack([slopes, of_gateways]), levels.doubts)

    first, unseen = first_half(sites, matches.rows, vehicles), np.zeros(len(sites))
    for half in (first, ~first):
        factors = response.factors_for(counts_at, is_matched & ~half)
        unseen[half] = at_sites(levels.traffic(factors, powers=(1, 0.5))[1])[half]
    factors = levels.within_tried(response.factors_for(counts_at, is_matched))
    before, held_out = (compared(sites, matches, own) for own in (vehicles, unseen))
    if held_out.rmse_percent > before.rmse_percent:
        log.warning("Tuning did worse on the sites that it had not seen than the levels given.")
    table = pd.DataFrame({"given": levels.given, "tuned": levels.given * factors})
    return TunedTraffic(levels.region(factors), levels.model(factors), table, before, held_out)


def _require_enough(sites: int) -> None:
    if sites < _FEWEST_SITES:
        raise InputError(
            f"Tuning needs at least {_FEWEST_SITES} sites on the roads, as it scores each half of "
            f"them on the other, but the counts have {sites}."
        )


def _weekdays(region: Region, model: DailyEPR, options: TuningOptions) -> pd.DataFrame:
    agents, seed, workers = options["agents"], options["seed"], options["workers"]
    return simulate(region, model, agents=agents, hours=24 * _DAYS, seed=seed, workers=workers)


class _Levels:
    """The levels given, and what factors on them make of the region and the model."""

    def __init__(
        self, region: Region, model: DailyEPR, visits: pd.DataFrame, options: TuningOptions
    ) -> None:
        self._region, self._model, self._options = region, model, options
        self._gateways, self._tried = region.gateways, [np.ones(len(_DOUBTS))]
        trips = Trips.of(check_visits(visits))
        own = {
            "trips_per_day": model.trips_per_day or len(trips) / options["agents"] / _DAYS,
            "trip_km": model.trip_km or float(np.median(trips.km)),
        }
        vehicles = self._gateways["vehicles"].rename(lambda row: f"gateway {row}")
        self.given = pd.Series(own | vehicles.to_dict(), dtype=float)
        doubt = _GIVEN_GATEWAY if "gateways" in region.inputs else _FOUND_GATEWAY
        self.doubts = np.r_[list(_DOUBTS.values()), np.full(len(vehicles), doubt)]

    def model(self, factors: Floats) -> DailyEPR:
        """Return the model with its two levels moved."""
        moved = (self.given * factors)[list(_DOUBTS)]
        return replace(self._model, **moved.to_dict())

    def region(self, factors: Floats) -> Region:
        """Return the region with its gateways moved. Each keeps its share of through traffic."""
        own = factors[len(_DOUBTS) :]
        if (own == 1).all():
            return self._region
        moved = {name: self._gateways[name] * own for name in ("vehicles", "through")}
        return Region(self._region, gateways=self._gateways.assign(**moved))

    def traffic(
        self, factors: Floats, powers: tuple[float, ...]
    ) -> tuple[Floats, gpd.GeoDataFrame]:
        """Simulate with the levels moved, and return the factors that were used too.

        The week and the zones limit the model's levels. So their factors are raised to each of
        some powers in turn, and at last left at 1.
        """
        region = self.region(factors)
        for power in (*powers, 0):
            tried = np.r_[factors[: len(_DOUBTS)] ** power, factors[len(_DOUBTS) :]]
            try:
                visits = _weekdays(region, self.model(tried), self._options)
                break
            except InputError:
                if not power:
                    raise
        self._tried.append(tried[: len(_DOUBTS)])
        return tried, road_traffic(visits, region, workers=self._options["workers"])

    def within_tried(self, factors: Floats) -> Floats:
        """Keep the model's levels where the trials have shown that they can be."""
        own = factors[: len(_DOUBTS)].clip(np.min(self._tried, 0), np.max(self._tried, 0))
        return np.r_[own, factors[len(_DOUBTS) :]]
