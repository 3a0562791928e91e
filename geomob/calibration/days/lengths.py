"""Fit how far people go, given where there is to go, and how long their trips take."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import squared_chords
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.modes.habits import Pace
from geomob.models.daily.rows import WORK
from geomob.models.daily.week import PURPOSES, Reach
from geomob.resources import in_threads
from geomob.settlement.layers import settlement_of
from geomob.surveys.survey import Survey
from geomob.territory.matching import zones_named
from geomob.territory.territory import Territory

FEWEST_TRIPS = 30

_EDGES_KM = np.append(0, np.geomspace(0.1, 400, 73))
_MIDDLES_KM = np.sqrt(_EDGES_KM[1:] * _EDGES_KM[:-1].clip(0.04))
_HOMES, _DESTINATIONS, _GROUPS = 1000, 100_000, 3
_LOYALTY = 0.1
# Rare journeys are no part of a usual day, and would send pupils across the country.
_FURTHEST_KM = 50
LONGEST_MINUTES = 240


class Surroundings:
    """What lies around some homes, which are drawn by population and grouped by remoteness."""

    def __init__(self, territory: Territory, workers: int | None) -> None:
        # The same addresses as the trial agents have, or the corrections would be for other ones.
        dots = settlement_of(territory, territory.relevance, None, None).dots
        addresses = Addresses(territory, territory.relevance, None, workers, dots=dots)
        homes, others = (
            addresses.spread_by(territory.relevance, count, turn=count)
            for count in (_HOMES, _DESTINATIONS)
        )
        (x, y, z), edges = addresses.blocks.vectors[others].T.copy(), squared_chords(_EDGES_KM)

        def by_ring(home: Floats) -> Ints:
            chords = (x - home[0]) ** 2 + (y - home[1]) ** 2 + (z - home[2]) ** 2
            return np.diff(np.searchsorted(np.sort(chords), edges, side="right"))

        rings = list(in_threads(by_ring, addresses.blocks.vectors[homes], workers))
        self._territory, self._rings = territory, np.array(rings, np.float64)
        self._remoteness = addresses.remoteness(homes)

        by_zone = pd.Series(self._remoteness).groupby(addresses.zone[homes]).mean()
        blocks = np.arange(0, len(addresses.zone), addresses.blocks.size)
        is_used = addresses.blocks.vectors[blocks].any(axis=1)
        urbanity = pd.Series(addresses.urbanity(territory.relevance)[is_used])
        self._urbanity_of_zone = urbanity.groupby(addresses.zone[blocks[is_used]]).mean()
        cuts = np.quantile(by_zone[addresses.zone[homes]], np.arange(1, _GROUPS) / _GROUPS)
        # The last entry is for what is in no zone.
        self._group_of_zone = np.full(len(territory) + 1, NOWHERE)
        self._group_of_zone[by_zone.index] = np.searchsorted(cuts, by_zone)
        self._in_group = _in_groups(self._group_of_zone[addresses.zone[homes]])

    def lengths_by(self, reach: Reach) -> Floats:
        """Return the cumulative shares of trips by ring that a law gives, for each group."""
        pulls = self._rings * reach.at(_MIDDLES_KM, self._remoteness[:, None])
        return _cumulative(self._in_group @ (pulls / pulls.sum(axis=1, keepdims=True).clip(1e-300)))

    def _home_zones(self, survey: Survey) -> Ints:
        trips, zones = survey.trips, np.full(len(survey.people), NOWHERE)
        if "origin" in trips:
            from_home = (trips["from_activity"] == "home").to_numpy()
            found = zones_named(self._territory.frame, trips["origin"][from_home])
            zones[survey.person_of_trip[from_home]] = found
        return zones

    def urbanity_in(self, survey: Survey) -> Floats | None:
        """Return how urban each person's zone is, or NaN. It is None if no zones differ."""
        found = self._urbanity_of_zone.reindex(self._home_zones(survey))
        return found.to_numpy() if found.nunique() > 1 else None

    def lengths_in(self, survey: Survey) -> Floats:
        """Return the same for a survey's trips, by purpose. Too few trips give NaN."""
        trips, person = survey.trips, survey.person_of_trip
        group = self._group_of_zone[self._home_zones(survey)]
        # A trip counts for the last of home, work, school and other that is at either end.
        ends = (trips[end].cat.codes.to_numpy() for end in ("from_activity", "to_activity"))
        purpose, km = np.maximum(*ends) - WORK, trips["km"].clip(upper=_EDGES_KM[-1]).to_numpy()
        in_group, weights = _in_groups(group[person]) & ~np.isnan(km), survey.trip_weights
        lengths = np.full((len(PURPOSES), len(in_group), len(_MIDDLES_KM)), np.nan)
        for cell in np.ndindex(lengths.shape[:2]):
            chosen = (purpose == cell[0]) & in_group[cell[1]]
            if chosen.sum() >= FEWEST_TRIPS:
                lengths[cell] = np.histogram(km[chosen], _EDGES_KM, weights=weights[chosen])[0]
        return _cumulative(lengths)


def _in_groups(group: Ints) -> Flags:
    """Return a row for everybody, and one for each group."""
    return np.vstack([np.ones(len(group), np.bool_), group == np.arange(_GROUPS)[:, None]])


def _cumulative(counts: Floats) -> Floats:
    return np.cumsum(counts, axis=-1) / counts.sum(axis=-1, keepdims=True).clip(1e-300)


def corrected_reach(around: Surroundings, tried: Reach, gaps: Floats, usual: Reach) -> Reach:
    """Find the law whose lengths differ from the tried one's by ``gaps``, by least squares."""
    so_far, known = around.lengths_by(tried), ~np.isnan(gaps)
    # Each ring counts by its share of both sets of trips, as in the Cramér-von Mises distance.
    wanted, weights = so_far + gaps, np.diff(so_far + gaps / 2, prepend=0)[known].clip(0)
    if not known.any():
        return tried

    def point_of(reach: Reach) -> Floats:
        return np.append(np.log(reach[:3]), reach.tilt)

    def reach_at(point: Floats) -> Reach:
        return Reach._make([*np.exp(point[:3]), point[3]])

    def misfit(point: Floats) -> float:
        errors = (around.lengths_by(reach_at(point)) - wanted)[known]
        # Where the survey cannot tell laws apart, the usual one stands.
        strayed = np.sum((point - point_of(usual)) ** 2)
        return float(np.average((100 * errors) ** 2, weights=weights) + _LOYALTY * strayed)

    bounds = [*np.log([(0.02, 50), (0.1, 6), (1, _FURTHEST_KM)]), (0, 1)]
    # A first long step can end at a law with no short trips, from which no slope leads back.
    found = (
        minimize(misfit, point_of(start), method="L-BFGS-B", bounds=bounds, tol=1e-4)
        for start in (tried, tried._replace(near_km=0.1, power=1))
    )
    return reach_at(min(found, key=lambda result: result.fun).x)


def fit_pace(survey: Survey, usual: Pace) -> Pace:
    """Fit the mean minutes of a trip by its length, and their spread."""
    km, minutes = (survey.trips[name].to_numpy(np.float64) for name in ("km", "minutes"))
    known = (km > 0) & (minutes > 0) & (minutes <= LONGEST_MINUTES)
    if known.sum() < FEWEST_TRIPS:
        return usual
    log_km, minutes = np.log(km[known].clip(0.1)), minutes[known]
    weights = survey.trip_weights[known] / survey.trip_weights[known].sum()

    def deviance(point: Floats) -> float:
        log_mean = point[0] + point[1] * log_km
        return float(weights @ (np.exp(log_mean) - minutes * log_mean))

    start = np.log(usual.minutes), usual.power
    log_minutes, power = minimize(deviance, start, bounds=[(-2, 6), (0, 1.2)]).x
    residuals = np.log(minutes) - power * log_km
    spread = np.sqrt(weights @ (residuals - weights @ residuals) ** 2)
    return Pace(float(np.exp(log_minutes)), float(power), float(spread))
