"""Name the simulations of a comparison, check them against its options, and run its models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.calibration.population import Population
from geomob.compiled import Ints
from geomob.engine.model import Model
from geomob.errors import InputError, counted, listing, log, require_whole
from geomob.geo.sphere import unit_vectors
from geomob.models.daily import DailyEPR
from geomob.models.table import as_model
from geomob.records.batches import Batches, Visits
from geomob.region.bounds import require_overlap, within
from geomob.simulation.simulate import simulate_batches
from geomob.territory.territory import Boundary, Territory, as_boundary

Rival: TypeAlias = Model | str | Visits
Rivals: TypeAlias = dict[str, Model | Batches]


def named_rivals(
    simulated: Rival | Sequence[Rival] | Mapping[str, Rival],
) -> tuple[Rivals, set[str]]:
    """Give each rival its column, and say which columns are models that were given by name."""
    given: list[tuple[object, Rival]] = []
    if isinstance(simulated, Mapping):
        given = list(simulated.items())
    elif isinstance(simulated, list | tuple):
        given = [("", rival) for rival in simulated]
    elif isinstance(simulated, Model | Iterable):
        given = [("", simulated)]
    if not given:
        raise InputError("Give simulated visits or models to compare: one, a list or a dict.")
    named: Rivals = {}
    by_name = set()
    for key, source in given:
        rival = as_model(source) if isinstance(source, Model | str) else Batches(source)
        own_name = rival.name if isinstance(rival, Model) else rival.attrs.get("model")
        name = str(key) or own_name or "simulated"
        while name in ("observed", "floor", *named):
            name = f"{name}_{len(named) + 1}"
        named[name] = rival
        if isinstance(source, str):
            by_name.add(name)
    return named, by_name


def daily_models(rivals: Rivals) -> dict[str, DailyEPR]:
    """Refuse whatever a survey cannot score."""
    daily = {name: rival for name, rival in rivals.items() if isinstance(rival, DailyEPR)}
    if others := [name for name in rivals if name not in daily]:
        raise InputError(
            f"A survey scores only the daily model, not {listing(others)}. Give daily as the "
            "`model`, or one that was fitted to a survey."
        )
    return daily


def checked_boundary(
    boundary: Boundary | None, territory: Territory | None, rivals: Rivals
) -> gpd.GeoDataFrame | None:
    """Refuse a boundary that no model uses, and a model that has nothing to stay inside."""
    is_needed = any(map(stays_inside, rivals.values()))
    if boundary is None:
        if is_needed and (territory is None or territory.is_points):
            raise InputError(
                "For s-epr, give polygons to stay in, as the `boundary` or the `zones`."
            )
        return None
    if not is_needed:
        raise InputError("`boundary` applies only to `model` s-epr. Leave it out.")
    if territory is None:
        return as_boundary(boundary).frame
    return as_boundary(boundary, territory.crs).frame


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

    def check(self, rivals: Rivals, runs: int | None) -> None:
        """Refuse a way of running that the rivals cannot follow."""
        if self.is_matched and any(isinstance(rival, DailyEPR) for rival in rivals.values()):
            raise InputError(
                "The daily model runs by the clock, and cannot match each person's number of "
                "visits. Give the `hours` that the records span, or compare it with a travel "
                "survey."
            )
        has_model = any(isinstance(rival, Model) for rival in rivals.values())
        if not (has_model or (self.is_matched and runs is None)):
            raise InputError(
                "`agents`, `hours` and `runs` apply to a `model`, not to visits already simulated."
            )
        if runs is not None:
            require_whole("runs", runs, 1, 100)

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
