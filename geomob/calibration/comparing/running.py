"""Run a model beside the observed people."""

from collections.abc import Iterator
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.calibration.population import Population
from geomob.compiled import Ints
from geomob.engine.model import Model
from geomob.errors import counted, log
from geomob.geo.sphere import unit_vectors
from geomob.region.bounds import require_overlap, within
from geomob.simulation.simulate import simulate_batches
from geomob.territory.territory import Territory


class Running(NamedTuple):
    """How every model of a comparison is run."""

    agents: int | None
    hours: float | None
    boundary: gpd.GeoDataFrame | None
    timezone: str | None
    workers: int | None

    @property
    def is_matched(self) -> bool:
        """Whether each agent copies a person's start and number of visits."""
        return self.agents is None and self.hours is None

    def runs(
        self, model: Model, truth: Population, territory: Territory, seeds: range
    ) -> Iterator[Iterator[pd.DataFrame]]:
        """Yield the batches of a run for each seed."""
        boundary = self.boundary if stays_inside(model) else None
        starts = steps = None
        if self.is_matched:
            rows = truth.starts(model)
            if boundary is not None:
                rows = _moved_inside(rows, territory, Territory(boundary))
            zones = np.column_stack(territory.anchors) if model.makes_own_points else territory.ids
            starts, steps = zones[rows], truth.people["visits"].to_numpy() - 1
        for seed in seeds:
            yield simulate_batches(
                territory.frame, model, hours=self.hours, starts=starts, steps=steps, seed=seed,
                agents=len(truth.people) if self.agents is None else self.agents,
                boundary=boundary, workers=self.workers,
                timezone=self.timezone if "timezone" in model.inputs else None,
            )  # fmt: skip


def stays_inside(rival: object) -> bool:
    """Say whether this is a model that needs polygons to stay in."""
    return isinstance(rival, Model) and getattr(rival, "stays_inside", False)


def _moved_inside(starts: Ints, territory: Territory, boundary: Territory) -> Ints:
    """Towers on a coast often fall outside a coarse outline, and their people still need agents."""
    is_inside = within(boundary, *territory.anchors)
    require_overlap(is_inside.astype(np.float64))
    if is_inside[starts].all():
        return starts
    log.warning(
        f"The agents of {counted((~is_inside[starts]).sum(), 'person', 'people')} first seen "
        "outside the `boundary` start at the nearest place inside it."
    )
    vectors, inside = unit_vectors(*territory.anchors), np.flatnonzero(is_inside)
    nearest = inside[KDTree(vectors[inside]).query(vectors[starts])[1]]
    return np.where(is_inside[starts], starts, nearest)
