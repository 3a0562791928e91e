"""Split the people, so that neither a fit nor the zones can have seen those who are scored."""

from collections.abc import Iterator
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.calibration.comparing.rivals import stays_inside
from geomob.calibration.fitting import fit
from geomob.calibration.observed import with_observed_visits
from geomob.calibration.options import Comparing
from geomob.compiled import Floats
from geomob.engine.model import Model
from geomob.errors import InputError, counted
from geomob.geo.index import NOWHERE
from geomob.measures.options import Ranking
from geomob.measures.population.locations import counts_visits, visited_places
from geomob.measures.population.totals import zones_of_visits
from geomob.models.daily import DailyEPR
from geomob.options import picked
from geomob.records.batches import Batches, Visits
from geomob.territory.territory import Territory


class _Some:
    """The visits of some people, picked out afresh at each reading."""

    def __init__(self, batches: Batches, users: pd.Index) -> None:
        self._batches, self.users = batches, users

    def __iter__(self) -> Iterator[pd.DataFrame]:
        frames = self._batches.map(lambda own: own.frame[own.users.isin(self.users)[own.person]], 1)
        return (frame for frame in frames if len(frame))


class Split(NamedTuple):
    """The people to learn from, those to score on, and zones that know only the former."""

    seen: _Some
    unseen: _Some
    territory: Territory

    def fitted(self, model: Model, boundary: gpd.GeoDataFrame | None, options: Comparing) -> Model:
        """Fit a model to the seen people. A likelihood ranks no locations, so takes no ``k``."""
        frame = boundary if boundary is not None and stays_inside(model) else self.territory.frame
        ranking = picked(Ranking, options if model.fitted_by == "matching" else {})
        seed, workers = options["seed"], options["workers"]
        return fit(self.seen, frame, model=model, seed=seed, workers=workers, **ranking)


def can_fit(model: Model) -> bool:
    """Say whether a model can be fitted to visits."""
    return model.fitted_by is not None and not isinstance(model, DailyEPR)


def split_people(visits: Visits, territory: Territory | None, share: float, seed: int) -> Split:
    """Hold out a random share of the people, whatever the order of their batches."""
    batches = Batches(list(visits) if isinstance(visits, Iterator) else visits)
    first, *others = batches.map(lambda tracks: tracks.users)
    users = first.append(others).sort_values()
    held = round(share * len(users))
    if not 0 < held < len(users):
        raise InputError(
            f"A `hold_out` of {share:g} of {counted(len(users), 'person', 'people')} leaves nobody "
            "on one side. Give more people, or a share nearer to half."
        )
    users = users[np.random.default_rng(seed).permutation(len(users))]
    seen, unseen = _Some(batches, users[held:]), _Some(batches, users[:held])
    if territory is None:
        return Split(seen, unseen, Territory(visited_places(seen, min_people=1)))
    rows, of_seen, recorded = _by_zone(seen, territory)
    of_everybody = of_seen + _by_zone(unseen, territory)[1]
    # Zones from visited_places count everybody's visits, which would give the answer away.
    if counts_visits(territory, of_everybody.sum()):
        territory = Territory(territory.frame.assign(relevance=of_seen))
        if territory.is_points:
            return Split(seen, unseen, Territory(territory.frame[rows > 0]))
    return Split(seen, unseen, with_observed_visits(territory, rows, recorded))


def _by_zone(visits: Visits, territory: Territory) -> tuple[Floats, Floats, int]:
    """Count each zone's visits, plainly and by the people they represent, and all the visits."""
    by_zone, recorded = np.zeros((2, len(territory))), 0
    for tracks, zones in Batches(visits).with_results(lambda own: zones_of_visits(own, territory)):
        inside = zones != NOWHERE
        for total, weights in zip(by_zone, (None, tracks.represents_at(inside)), strict=True):
            total += np.bincount(zones[inside], weights, len(territory))
        recorded += len(zones)
    return by_zone[0], by_zone[1], recorded
