"""Fit how far people go, given where there is to go, and how long their trips take."""

import numpy as np
from scipy.optimize import minimize

from geomob.compiled import Floats
from geomob.engine.randomness import STARTS, stream_key, uniforms
from geomob.geo.sphere import arcs_km
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.week import PURPOSES, Pace, Reach
from geomob.records.surveys import Survey
from geomob.territory.tessellation import Territory

FEWEST_TRIPS = 30

_EDGES_KM = np.append(0, np.geomspace(0.1, 400, 73))
_MIDDLES_KM = np.sqrt(_EDGES_KM[1:] * _EDGES_KM[:-1].clip(0.04))
_ORIGINS, _DESTINATIONS = 600, 100_000
_LONGEST_MINUTES = 240


def mass_by_distance(territory: Territory, workers: int | None) -> Floats:
    """Count, for some homes, the residents in each ring of distance around them."""
    residents = territory.relevance
    addresses = Addresses(territory, residents, None, workers)

    def sample(count: int) -> Floats:
        share, door = uniforms(stream_key(0, STARTS), np.arange(count), 2, turn=count)
        sums = np.cumsum(residents)
        zones = np.searchsorted(sums, (np.arange(count) + share) / count * sums[-1], side="right")
        return addresses.blocks.vectors[addresses.in_zones(zones, door)]

    others, rings = sample(_DESTINATIONS), []
    for origin in sample(_ORIGINS):
        km = arcs_km(((others - origin) ** 2).sum(axis=1))
        rings.append(np.histogram(km[km > 0], _EDGES_KM)[0])
    return np.array(rings, np.float64)


def fit_reaches(survey: Survey, rings: Floats, usual: tuple[Reach, ...]) -> tuple[Reach, ...]:
    """Fit each purpose's law of distance. One with too few trips keeps the usual law."""
    trips, reaches = survey.trips, []
    for purpose, start in zip(PURPOSES, usual, strict=True):
        chosen = trips["to_activity"] == purpose
        if purpose != "other":
            # Only a trip straight from or to home shows how far away the place is.
            chosen &= trips["from_activity"] == "home"
            chosen |= (trips["from_activity"] == purpose) & (trips["to_activity"] == "home")
        chosen = (chosen & trips["km"].notna()).to_numpy()
        counts = np.histogram(trips["km"][chosen], _EDGES_KM, weights=survey.trip_weights[chosen])[
            0
        ]
        enough = chosen.sum() >= FEWEST_TRIPS and counts.any()
        reaches.append(_fit_reach(counts / counts.sum(), rings, start) if enough else start)
    return tuple(reaches)


def _fit_reach(shares: Floats, rings: Floats, start: Reach) -> Reach:
    """Bring the cumulative shares of trips by ring near to the observed, by least squares."""

    def misfit(logs: Floats) -> float:
        pulls = rings * Reach(*np.exp(logs)).at(_MIDDLES_KM)
        modelled = (pulls / pulls.sum(axis=1, keepdims=True).clip(1e-300)).mean(axis=0)
        gaps = np.cumsum(modelled - shares)
        # Where the territory cannot tell laws apart, the usual one stands.
        return float(gaps @ gaps + 1e-4 * np.sum((logs - np.log(start)) ** 2))

    bounds = np.log([(0.02, 50), (0.1, 6), (1, 300)])
    return Reach(*np.exp(minimize(misfit, np.log(start), method="L-BFGS-B", bounds=bounds).x))


def fit_pace(survey: Survey, usual: Pace) -> Pace:
    """Fit the mean minutes of a trip by its length, and their spread."""
    km, minutes = (survey.trips[name].to_numpy(np.float64) for name in ("km", "minutes"))
    known = (km > 0) & (minutes > 0) & (minutes <= _LONGEST_MINUTES)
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
