"""What a true model would score: the distances that chance alone leaves."""

import numpy as np

from geomob.calibration.population import Population
from geomob.calibration.signature import SCORED, ks_distance
from geomob.compiled import Ints
from geomob.territory.territory import Territory

_MOST_SPLITS, _VISITS_IN_ALL_SPLITS = 20, 2_000_000


def floor_rows(
    observed: Population, territory: Territory, agents: int, starts: Ints | None, seed: int
) -> dict[str, float]:
    """Estimate each KS distance of the people from so many agents of a true model.

    Two halves of the people are two samples of the true model. The distance between samples of a
    and b people goes as sqrt(1/a + 1/b), which scales theirs to the sizes that are really compared.
    If agents are matched to people, with these ``starts``, then so are the halves.
    """
    visits, count = observed.people["visits"].to_numpy(), len(observed.people)
    if count < 2:
        return {}
    scale = np.sqrt((1 / count + 1 / agents) / (2 / (count // 2)))
    rng, distances = np.random.default_rng(seed), []
    for _ in range(np.clip(_VISITS_IN_ALL_SPLITS // visits.sum(), 1, _MOST_SPLITS)):
        chosen = rng.permutation(count)[: count // 2 * 2]
        if starts is not None:
            chosen = chosen[_alike_together(visits[chosen], starts[chosen], territory)]
        halves = rng.permuted(chosen.reshape(-1, 2), axis=1).T
        a, b = (np.isin(np.arange(count), half) for half in halves)
        distances.append([ks_distance(s.among(a), s.among(b)) for s in observed.samples.values()])
    means = dict(zip(observed.samples, scale * np.mean(distances, axis=0), strict=True))
    rows = {f"ks_{name}": mean for name, mean in means.items()}
    return rows | {"mean_ks": float(np.mean([means[name] for name in SCORED]))}


def _alike_together(visits: Ints, starts: Ints, territory: Territory) -> Ints:
    """Order people by their number of visits, and then by start: what matched agents copy."""
    lon, lat = (axis[starts] for axis in territory.anchors)
    band_size = 2 * round(np.sqrt(len(visits)) / 2)
    band = np.searchsorted(np.sort(visits), visits) // band_size
    return np.lexsort((lon, lat, band))
