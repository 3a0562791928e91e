"""How many people there are, where they are, and how much they record: from the noisy counts."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from scipy.special import ndtr

from geomob.compiled import Floats
from geomob.geo.sphere import unit_vectors
from geomob.publishing.denoising import denoised, with_total
from geomob.publishing.noise import Noisy
from geomob.publishing.statistics import STATISTICS
from geomob.territory.territory import Territory

# Everybody adds exactly their bound to each of these.
_OF_EVERYBODY = ("zones", "visits", "trips", "rg_km", "locations", "home_share", "hour", "weekday")
_NEIGHBOURS, _WIDEST_SPREAD = 6, 1.5
# Each is a mean and a spread of logarithms.
_USUAL_CURVE, _CURVE_DOUBT = np.array([1.5, 0.7]), np.array([1.5, 0.2])


def people_in(noisy: Mapping[str, Noisy]) -> tuple[float, float]:
    """Pool the statistics' totals into a number of people, and return it with its noise."""
    bounds = np.array([STATISTICS[name].bound for name in _OF_EVERYBODY])
    totals = np.array([noisy[name].counts.sum() for name in _OF_EVERYBODY]) / bounds
    variances = [len(noisy[name].counts) * noisy[name].noise ** 2 for name in _OF_EVERYBODY]
    weights = bounds**2 / np.maximum(variances, 1e-12)
    return max(float(weights @ totals / weights.sum()), 1.0), float(weights.sum() ** -0.5)


def people_by_zone(zones: Noisy, territory: Territory, people: float) -> Floats:
    """Share the people among the zones. Each is like those of its relevance, or its neighbours."""
    vectors, count = unit_vectors(*territory.anchors), min(_NEIGHBOURS + 1, len(territory))
    if territory.has_relevance:
        expected = territory.relevance
    else:
        near = KDTree(vectors).query(vectors, range(2, count + 1))[1]
        expected = denoised(zones.counts, zones.scale, np.zeros(len(vectors)))[near].mean(axis=1)
    bound = STATISTICS["zones"].bound
    found = with_total(denoised(zones.counts, zones.scale, expected), zones.noise, people * bound)
    # No zone is ruled out, which noise could never show.
    return np.maximum(found / bound, 1e-4 * people / len(found))


def people_by_count(noisy: Noisy, borders: Floats) -> Floats:
    """Estimate a histogram of visits or trips, whose thin tail counts for much and is mostly noise.

    A bin follows a lognormal curve through them all, unless it is clearly off that.
    ``borders`` lie between the bins.
    """
    first = int(borders[0] < 1)  # Those with none are a kind of their own.
    counts, edges = noisy.counts[first:], np.log(borders[first:])

    def curve(point: Floats) -> Floats:
        below = ndtr((edges - point[1]) / point[2])
        return point[0] * np.diff(below, prepend=0, append=1)

    def misfit(point: Floats) -> Floats:
        # Among few people, noise alone would often suggest a long tail of very busy ones.
        unusual = noisy.noise * (point[1:] - _USUAL_CURVE).clip(0) / _CURVE_DOUBT
        return np.append(curve(point) - counts, unusual)

    total = max(counts.sum(), 1)
    bounds = [0, -1, 0.1], [np.inf, edges[-1], _WIDEST_SPREAD]
    middles = _USUAL_CURVE[0], edges[np.argmax(counts[:-1])].clip(0, edges[-2])
    fits = (least_squares(misfit, [total, own, 1], bounds=bounds) for own in middles)
    best = min(fits, key=lambda own: own.cost).x
    usual, is_low = curve(best), np.append(edges < best[1], False)
    # Laplace noise is often thrice its size, and one false bin in the tail would swamp the total.
    doubt = noisy.noise * np.select([is_low, usual > noisy.noise], [1, 3], 8)
    own_variance = np.maximum((0.6 * usual) ** 2, (counts - usual) ** 2 - doubt**2)
    trust = own_variance / np.maximum(own_variance + noisy.noise**2, 1e-300)
    return np.append(noisy.counts[:first], usual + trust * (counts - usual)).clip(0)
