"""Compare simulations with observed people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.calibration.days.comparison import SurveyComparison, compare_days
from geomob.calibration.floor import floor_distances
from geomob.calibration.observed import require_boundary, require_moves, with_observed_visits
from geomob.calibration.options import refuse_for_survey
from geomob.calibration.population import Measuring, Population, population_of
from geomob.calibration.signature import SCORED, ks_distance
from geomob.compiled import Array, Floats
from geomob.engine.model import Model
from geomob.errors import InputError, listing, require_choice, require_whole
from geomob.flows.table import common_part_of
from geomob.measures.people.classes import METHODS
from geomob.measures.population.locations import territory_for
from geomob.measures.sums import Sums
from geomob.models.daily import DailyEPR
from geomob.models.simulate import simulate_batches
from geomob.models.table import as_model
from geomob.records.batches import Batches, Visits
from geomob.records.places import WEIGHTS
from geomob.records.surveys import Survey
from geomob.territory.tessellation import Territory

Rival: TypeAlias = Model | str | Visits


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
    observed: Visits | Survey,
    simulated: Rival | Sequence[Rival] | Mapping[str, Rival],
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    agents: int | None = None,
    hours: float | None = None,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    seed: int = 0,
    workers: int | None = None,
) -> Comparison | SurveyComparison:
    """Measure how far simulations are from observed people, beside what a true model would score.

    That floor is estimated from halves of the observed people, for a true model that is run as the
    first simulation is. It is an average, so a good model falls on either side of it.

    Against a travel survey, daily models are scored on their days instead, and the floor is one
    half of the survey against the other. Only ``agents``, ``seed`` and ``workers`` then apply.

    Parameters
    ----------
    observed : DataFrame, iterable of DataFrame, or Survey
        Observed visits, batches of whole people, or what ``read_survey`` returned.
    simulated : DataFrame, batches, Model, or a list or dict of them
        Simulated visits, or models to run. A model gets one agent for each observed person, which
        makes as many visits. It starts where they are first seen, or in the mixed model at their
        home. A dict's keys name the columns. Each item of a list is a simulation of its own.
    tessellation : GeoDataFrame, optional
        The zones. Observed visits move to their anchors, and those outside are left out. By
        default, the observed locations. Without a relevance, zones take their observed visits,
        or a survey's residents.
    agents, hours : optional
        Give either to run the models as ``simulate`` would, unmatched. The daily model needs one
        of them for visits. For a survey, 20,000 agents by default live a week.
    k, method, weight
        As for ``profile``.
    seed, workers
        As for ``simulate``.

    Returns
    -------
    Comparison or SurveyComparison
        The ``table`` of distances, and for visits the ``residuals`` by zone.

    Examples
    --------
    >>> result = geomob.compare(visits, [geomob.DensityEPR(), geomob.EPR()], zones)
    >>> result.table.loc["mean_ks", ["d-epr", "epr"]].idxmin()
    'd-epr'
    >>> days = geomob.compare(survey, "daily", zones, agents=1000)
    >>> days.table.columns.tolist()
    ['observed', 'floor', 'daily']
    """
    require_whole("k", k, 1)
    require_choice("method", method, METHODS)
    require_choice("weight", weight, WEIGHTS)
    require_whole("seed", seed, 0)
    rivals = _named(simulated)
    if isinstance(observed, Survey):
        refuse_for_survey(
            hours=hours is not None,
            k=k != 2,
            method=method != "bisector",
            weight=weight != "visits",
        )
        return compare_days(observed, _with_days(rivals), tessellation, agents, seed, workers)
    is_matched = agents is None and hours is None
    if is_matched and any(isinstance(rival, DailyEPR) for rival in rivals.values()):
        raise InputError(
            "The daily model runs by the clock, and cannot match each person's number of visits. "
            "Give the `hours` that the records span, or compare it with a travel survey."
        )
    if not (is_matched or any(isinstance(rival, Model) for rival in rivals.values())):
        raise InputError(
            "`agents` and `hours` apply to a `model`, not to visits already simulated."
        )
    batches = Batches(observed)
    how = Measuring(territory_for(batches, tessellation), k, method, weight, workers)
    truth = population_of(batches, how, at_anchors=True)
    territory = with_observed_visits(how.territory, truth.visits, truth.recorded_visits)
    require_moves(truth.recorded_moves, len(truth.flows.keys))

    simulations = {}
    for name, rival in rivals.items():
        if isinstance(rival, Model):
            rival = Batches(_run(rival, truth, territory, agents, hours, seed, workers))
        # Continuous points are measured as they are, unless the observed ones were too, and moved.
        simulations[name] = population_of(rival, how, at_anchors=truth.was_moved)
        _require_visits(name, simulations[name])

    name, first = next(iter(rivals.items()))
    starts = truth.starts(first) if is_matched and isinstance(first, Model) else None
    size = len(simulations[name].distributions["rg_km"])
    floor = floor_distances(truth, territory, size, starts, seed)
    return Comparison(
        _table(truth, floor, simulations),
        territory.frame.assign(**_residuals(truth, simulations)),
        {name: own.distributions for name, own in ({"observed": truth} | simulations).items()},
    )


def _named(simulated: Rival | Sequence[Rival] | Mapping[str, Rival]) -> dict[str, Model | Batches]:
    given: list[tuple[object, Rival]] = []
    if isinstance(simulated, Mapping):
        given = list(simulated.items())
    elif isinstance(simulated, list | tuple):
        given = [("", rival) for rival in simulated]
    elif isinstance(simulated, Model | Iterable):
        given = [("", simulated)]
    if not given:
        raise InputError("Give simulated visits or models to compare: one, a list or a dict.")
    named: dict[str, Model | Batches] = {}
    for key, source in given:
        rival = as_model(source) if isinstance(source, Model | str) else Batches(source)
        own_name = rival.name if isinstance(rival, Model) else rival.attrs.get("model")
        name = str(key) or own_name or "simulated"
        named[f"{name}_{len(named) + 1}" if name in ("observed", "floor", *named) else name] = rival
    return named


def _with_days(rivals: dict[str, Model | Batches]) -> dict[str, DailyEPR]:
    daily = {name: rival for name, rival in rivals.items() if isinstance(rival, DailyEPR)}
    if others := [name for name in rivals if name not in daily]:
        raise InputError(
            f"A survey scores only the daily model, not {listing(others)}. Give daily as the "
            "`model`, or one that was fitted to a survey."
        )
    return daily


def _run(
    model: Model,
    truth: Population,
    territory: Territory,
    agents: int | None,
    hours: float | None,
    seed: int,
    workers: int | None,
) -> Iterator[pd.DataFrame]:
    """Run an agent for each person. With neither ``agents`` nor ``hours``, they are matched."""
    require_boundary(model, territory)
    starts = steps = None
    if agents is None and hours is None:
        zones = np.column_stack(territory.anchors) if model.makes_own_points else territory.ids
        starts, steps = zones[truth.starts(model)], truth.people["visits"].to_numpy() - 1
    return simulate_batches(
        territory.frame, model, agents=len(truth.people) if agents is None else agents,
        hours=hours, starts=starts, steps=steps, seed=seed, workers=workers,
    )  # fmt: skip


def _require_visits(name: str, simulation: Population) -> None:
    if not simulation.recorded_visits:
        raise InputError(f"The simulation '{name}' has no visits.")
    if simulation.people.empty:
        raise InputError(f"No visit of the simulation '{name}' lies in a zone. Is a CRS wrong?")


def _table(
    truth: Population, floor: dict[str, float], simulations: dict[str, Population]
) -> pd.DataFrame:
    scores = {name: _scores(truth, own) for name, own in simulations.items()}
    columns = {"observed": truth.classes, "floor": _ks_rows(floor) if floor else {}} | scores
    return pd.DataFrame(columns, index=pd.Index(next(iter(scores.values())), name="measure"))


def _scores(truth: Population, simulation: Population) -> dict[str, float]:
    a, b = truth.distributions, simulation.distributions
    rows = _ks_rows({name: ks_distance(a[name], b[name]) for name in a})
    common = common_part_of(_as_shares(truth.flows), _as_shares(simulation.flows))
    return rows | {"flows_cpc": np.nan_to_num(common)} | simulation.classes


def _as_shares(flows: Sums) -> Sums:
    return Sums(flows.keys, flows.amounts / flows.amounts.sum())


def _ks_rows(distances: dict[str, float]) -> dict[str, float]:
    """Name the scored distances, their mean, and then the others."""
    scored = {f"ks_{name}": distances[name] for name in SCORED}
    mean = {"mean_ks": float(np.mean(list(scored.values())))}
    return scored | mean | {f"ks_{name}": distance for name, distance in distances.items()}


def _residuals(truth: Population, simulations: dict[str, Population]) -> dict[str, Array]:
    columns: dict[str, Array] = {"observed_visits": truth.visits.astype(np.int64)}
    for name, own in simulations.items():
        scaled = own.visits * truth.visits.sum() / own.visits.sum()
        columns[f"{name}_visits"] = scaled
        columns[f"{name}_residual"] = np.log2((scaled + 1) / (truth.visits + 1))
    return columns
