"""What a true model would score: the distances that chance alone leaves."""

import numpy as np

from geomob.calibration.observed import Observed, some_people
from geomob.calibration.signature import ks_distance, signature, waits_in_hours
from geomob.compiled import Floats, Ints
from geomob.records.places import rank_places
from geomob.records.table import Tracks

_MOST_SPLITS, _VISITS_IN_ALL_SPLITS = 20, 2_000_000


def floor_distances(
    people: Observed, agents: int, starts: Ints | None, k: int, weight: str, seed: int
) -> dict[str, float]:
    """Estimate each KS distance of the people from so many agents of a true model.

    Two halves of the people are two samples of the true model. The distance between samples of a
    and b people goes as sqrt(1/a + 1/b), which scales theirs to the sizes that are really compared.
    If agents are matched to people, with these ``starts``, then so are the halves.
    """
    tracks, rng, count = people.zoned, np.random.default_rng(seed), len(people.zoned)
    if count < 2:
        return {}
    scale = np.sqrt((1 / count + 1 / agents) / (2 / (count // 2)))
    distances = []
    for _ in range(np.clip(_VISITS_IN_ALL_SPLITS // len(tracks.time), 1, _MOST_SPLITS)):
        order = rng.permutation(count)[: count // 2 * 2]
        pairs = (order if starts is None else _alike_together(people, starts, order)).reshape(-1, 2)
        a, b = (
            _samples(some_people(tracks, half), k, weight) for half in rng.permuted(pairs, axis=1).T
        )
        distances.append([ks_distance(a[name], b[name]) for name in a])
    return dict(zip(a, scale * np.mean(distances, axis=0), strict=True))


def _alike_together(people: Observed, starts: Ints, chosen: Ints) -> Ints:
    """Sort people by their number of visits, and then by start: what matched agents copy."""
    visits = np.diff(people.zoned.offsets)[chosen]
    lon, lat = (axis[starts[chosen]] for axis in people.territory.anchors)
    band_size = 2 * round(np.sqrt(len(chosen)) / 2)
    band = np.searchsorted(np.sort(visits), visits) // band_size
    return chosen[np.lexsort((lon, lat, band))]


def _samples(tracks: Tracks, k: int, weight: str) -> dict[str, Floats]:
    waits = np.sort(waits_in_hours(tracks))
    return signature(tracks, rank_places(tracks, weight), k) | {"wait_hours": waits}
