"""Compare simulations with observed people."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.calibration.floor import floor_distances
from geomob.calibration.observed import Observed, home_rows, in_zones, observe, start_rows
from geomob.calibration.signature import SCORED, ks_distance, signature, waits_in_hours
from geomob.compiled import Array, Floats
from geomob.engine.model import Model
from geomob.errors import InputError, log, require_choice, require_whole
from geomob.measures.people.classes import METHODS
from geomob.measures.people.profiles import balance_k, profile
from geomob.measures.population.totals import zone_pairs
from geomob.models.simulate import simulate
from geomob.models.table import as_model
from geomob.records.places import rank_places
from geomob.records.preparation import tracks_of
from geomob.records.table import Tracks
from geomob.territory.tessellation import Territory

_ALSO = ("wait_hours", "visits_per_location", "homes_per_location")


@dataclass(frozen=True, repr=False)
class Comparison:
    """What ``compare`` found. Printing it gives the table.

    Attributes
    ----------
    table : DataFrame
        A row for each measure, and a column for the ``observed`` people, the ``floor`` and each
        simulation. Rows that begin ``ks_`` are Kolmogorov-Smirnov distances, where 0 is best;
        ``mean_ks`` averages the first five. ``flows_cpc`` is the common part of flows, where 1 is.
    residuals : GeoDataFrame
        The zones with their ``observed_visits``, and for each simulation its visits, scaled to the
        same total, and its residual: log2 of (simulated + 1) / (observed + 1).
    samples : dict
        The sorted values behind each distance, by population and measure.
    """

    table: pd.DataFrame
    residuals: gpd.GeoDataFrame
    samples: dict[str, dict[str, Floats]]

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.3g}".format, na_rep="")


def compare(
    observed: pd.DataFrame,
    simulated: Any,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    agents: int | None = None,
    hours: float | None = None,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    seed: int = 0,
    workers: int | None = None,
) -> Comparison:
    """Measure how far simulations are from observed people, beside what a true model would score.

    That floor is estimated from halves of the observed people, for a true model that is run as the
    first simulation is. It is an average, so a good model falls on either side of it.

    Parameters
    ----------
    observed : DataFrame
        Observed visits.
    simulated : DataFrame, Model, or a list or dict of them
        Simulated visits, or models to run. A model gets one agent for each observed person, which
        makes as many visits. It starts where they are first seen, or in the mixed model at their
        home. A dict's keys name the columns.
    tessellation : GeoDataFrame, optional
        The zones. Observed visits move to their anchors, and those outside are left out. By
        default, the observed locations. Without a relevance, zones take their observed visits.
    agents, hours : optional
        Give either to run the models as ``simulate`` would, unmatched.
    k, method, weight
        As for ``profile``.
    seed, workers
        As for ``simulate``.

    Returns
    -------
    Comparison
        The ``table`` of distances, and ``residuals`` by zone.

    Examples
    --------
    >>> result = geomob.compare(visits, [geomob.DensityEPR(), geomob.EPR()], zones)
    >>> result.table.loc["mean_ks", ["d-epr", "epr"]].idxmin()
    'd-epr'
    """
    require_whole("k", k, 1)
    require_choice("method", method, METHODS)
    require_whole("seed", seed, 0)
    rivals = _named(simulated)
    is_matched = agents is None and hours is None
    if not (is_matched or any(isinstance(rival, Model) for rival in rivals.values())):
        raise InputError(
            "`agents` and `hours` apply to a `model`, not to visits already simulated."
        )
    people = observe(observed, tessellation, weight)
    people.require_moves()
    territory = people.territory
    truth = _describe(people.zoned, people.zoned, territory, k, method, weight)
    described, were_moved = {"observed": truth}, _were_moved(people)
    for name, rival in rivals.items():
        is_model = isinstance(rival, Model)
        visits = _run(rival, people, agents, hours, weight, seed, workers) if is_model else rival
        tracks = tracks_of(visits)
        if not len(tracks):
            raise InputError(f"The simulation '{name}' has no visits.")
        # Continuous points are measured as they are, unless the observed ones were too, and moved.
        zoned = in_zones(tracks, territory)
        if not len(zoned):
            raise InputError(f"No visit of the simulation '{name}' lies in a zone. Is a CRS wrong?")
        measured = zoned if were_moved else tracks
        described[name] = _describe(measured, zoned, territory, k, method, weight)

    first = next(iter(rivals))
    starts, size = None, len(described[first].samples["rg_km"])
    if is_matched and isinstance(rivals[first], Model):
        starts = start_rows(people.zoned, rivals[first], weight)
    floor = floor_distances(people, size, starts, k, weight, seed)
    columns = {"observed": truth.classes, "floor": _ks_rows(floor) if floor else {}}
    columns |= {
        name: _distances(truth, described[name]) | described[name].classes for name in rivals
    }
    table = pd.DataFrame(columns).loc[list(columns[first])].rename_axis("measure")
    residuals = {"observed_visits": truth.visits}
    for name in rivals:
        scaled = described[name].visits * truth.visits.sum() / max(described[name].visits.sum(), 1)
        residuals |= {
            f"{name}_visits": scaled,
            f"{name}_residual": np.log2((scaled + 1) / (truth.visits + 1)),
        }
    return Comparison(
        table,
        territory.frame.assign(**residuals),
        {name: own.samples for name, own in described.items()},
    )


def _were_moved(people: Observed) -> bool:
    return not np.array_equal(np.sort(people.zoned.lon), np.sort(people.recorded.lon))


def _named(simulated: Any) -> dict[str, Any]:
    if isinstance(simulated, pd.DataFrame | Model | str):
        simulated = [simulated]
    if not (isinstance(simulated, Mapping | list | tuple) and simulated):
        raise InputError("Give simulated visits or models to compare: one, a list or a dict.")
    named: dict[str, Any] = {}
    for key, rival in (
        simulated.items() if isinstance(simulated, Mapping) else (("", r) for r in simulated)
    ):
        rival = as_model(rival) if isinstance(rival, str) else rival
        name = (
            str(key)
            or getattr(rival, "attrs", {}).get("model")
            or (rival.name if isinstance(rival, Model) else "simulated")
        )
        named[f"{name}_{len(named) + 1}" if name in ("observed", "floor", *named) else name] = rival
    return named


def _run(
    model: Model,
    people: Observed,
    agents: int | None,
    hours: float | None,
    weight: str,
    seed: int,
    workers: int | None,
) -> pd.DataFrame:
    options: dict[str, Any] = {
        "agents": len(people.zoned) if agents is None else agents,
        "hours": hours,
    }
    if agents is None and hours is None:
        rows = start_rows(people.zoned, model, weight)
        starts = (
            np.column_stack(people.territory.anchors)[rows]
            if model.makes_own_points
            else people.territory.ids[rows]
        )
        options = {"starts": starts, "steps": np.diff(people.zoned.offsets) - 1}
    if model.name == "s-epr" and people.territory.is_points:
        raise InputError("To compare s-EPR, give polygons as the `zones`: they are its boundary.")
    return simulate(people.territory.frame, model, seed=seed, workers=workers, **options)


class _Population(NamedTuple):
    samples: dict[str, Floats]
    visits: Array
    flows: pd.Series
    classes: dict[str, float]


def _describe(
    tracks: Tracks, zoned: Tracks, territory: Territory, k: int, method: str, weight: str
) -> _Population:
    samples = signature(tracks, rank_places(tracks, weight), k)
    visits = np.bincount(zoned.location, minlength=len(territory))
    homes = np.bincount(home_rows(zoned, weight), minlength=len(territory))
    more = waits_in_hours(tracks), visits[visits > 0], homes[homes > 0]
    samples |= {
        name: np.sort(values).astype(np.float64) for name, values in zip(_ALSO, more, strict=True)
    }
    flows = pd.Series(zone_pairs(zoned, zoned.location, len(territory))).value_counts(
        normalize=True
    )
    return _Population(samples, visits, flows, _classes(tracks.frame, k, method, weight))


def _classes(visits: pd.DataFrame, k: int, method: str, weight: str) -> dict[str, float]:
    """One population that cannot be classed should not cost the others their scores."""
    found = {"returner_share": np.nan, "balance_k": np.nan}
    try:
        kinds = profile(visits, k=k, method=method, weight=weight)["kind"].dropna()
        found["returner_share"] = (kinds == "returner").mean()
        found["balance_k"] = balance_k(visits, method=method, weight=weight)
    except InputError as error:
        log.warning(f"Some of the classes' rows are left blank. {error}")
    return found


def _distances(a: _Population, b: _Population) -> dict[str, float]:
    ks = {name: ks_distance(a.samples[name], b.samples[name]) for name in a.samples}
    return _ks_rows(ks) | {"flows_cpc": np.minimum(*a.flows.align(b.flows, join="inner")).sum()}


def _ks_rows(ks: dict[str, float]) -> dict[str, float]:
    rows = {f"ks_{name}": ks[name] for name in SCORED}
    rows["mean_ks"] = float(np.mean(list(rows.values())))
    return rows | {f"ks_{name}": ks[name] for name in _ALSO if name in ks}
