"""Name the simulations of a comparison, and check them against its options before any is run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import geopandas as gpd

from geomob.calibration.comparing.running import Running, stays_inside
from geomob.engine.model import Model
from geomob.errors import InputError, listing, require_whole
from geomob.models.daily import DailyEPR
from geomob.models.table import as_model
from geomob.records.batches import Batches, Visits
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


def check_running(rivals: Rivals, running: Running, runs: int | None) -> None:
    """Refuse a way of running that the rivals cannot follow."""
    if running.is_matched and any(isinstance(rival, DailyEPR) for rival in rivals.values()):
        raise InputError(
            "The daily model runs by the clock, and cannot match each person's number of visits. "
            "Give the `hours` that the records span, or compare it with a travel survey."
        )
    has_model = any(isinstance(rival, Model) for rival in rivals.values())
    if not (has_model or (running.is_matched and runs is None)):
        raise InputError(
            "`agents`, `hours` and `runs` apply to a `model`, not to visits already simulated."
        )
    if runs is not None:
        require_whole("runs", runs, 1, 100)
