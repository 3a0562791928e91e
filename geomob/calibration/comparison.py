"""Compare simulations with observed people."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from geomob.calibration.comparing.holding_out import can_fit, split_people
from geomob.calibration.comparing.intervals import Estimate
from geomob.calibration.comparing.laws import CLOCK_ROWS, law_tables
from geomob.calibration.comparing.result import Comparison as Comparison
from geomob.calibration.comparing.rivals import (
    Rival,
    Running,
    checked_boundary,
    daily_models,
    named_rivals,
)
from geomob.calibration.comparing.scoring import FEWEST_FOR_INTERVALS, Judge, Scored
from geomob.calibration.days.comparison import SurveyComparison, compare_days
from geomob.calibration.observed import are_only_dates, require_moves, with_observed_visits
from geomob.calibration.options import Comparing, refuse_for_survey
from geomob.calibration.population import Measuring, Population, population_of
from geomob.compiled import Array, Floats
from geomob.engine.model import Model
from geomob.errors import InputError, log, require_between
from geomob.measures.options import Classing
from geomob.measures.population.locations import territory_for
from geomob.measures.sums import Sums, add_sums
from geomob.notices import CREDIT, IS_REAL, realness
from geomob.options import changed, picked, set_among, with_options
from geomob.records.batches import Batches, Visits
from geomob.records.calendar import time_zone
from geomob.region.region import zones_alone
from geomob.resources import stage
from geomob.surveys.survey import Survey
from geomob.territory.territory import Boundary, Territory, Zones, clock_of

RUNS = 3


@stage("Comparing")
@with_options
def compare(
    observed: Visits | Survey,
    simulated: Rival | Sequence[Rival] | Mapping[str, Rival],
    tessellation: Zones | None = None,
    *,
    hold_out: bool | float = False,
    boundary: Boundary | None = None,
    timezone: str | None = None,
    **options: Unpack[Comparing],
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
    tessellation : GeoDataFrame or Region, optional
        The zones. Observed visits move to their anchors, and those outside are left out. By
        default, the observed locations. Without a relevance, zones take their observed visits,
        or a survey's residents.
    hold_out : bool or float
        Score on a random half of the people, or on this share of them. Models that are given by
        name are first fitted to the others, from whom alone any zones or relevance are made. A
        ``Model`` is run as it is.
    boundary : GeoDataFrame, GeoSeries or polygon, optional
        What s-EPR stays inside, where the zones are towers or there are none. A bare polygon is
        taken to be in the tessellation's CRS.
    timezone : str, optional
        The clock by which hours and days are told. By default, that of each person's home.

    Returns
    -------
    Comparison or SurveyComparison
        The ``table`` of scores. For visits it comes with the ``low`` and ``high`` ends of their
        95% intervals, and the ``residuals`` by zone.

    Notes
    -----
    Each person counts once, whatever they ``represent``. Every visit of a daily model's agents is
    recorded, whereas real people make visits that their calls do not show. The ``boundary``
    confines only s-EPR, whose agents start at the nearest place inside it.

    With ``hold_out`` and no zones, each held-out visit moves to the nearest place of the other
    people. So do EPR's points, unless they lie further from every place than any observed visit
    does. A relevance that is exactly the records' visits is made again from the other people, and
    any other is kept. Batches are then read more than once, so an iterator's are all held.

    Every jump and wait of the people and of each first run is kept, so memory grows with the
    records.

    Examples
    --------
    >>> result = geomob.compare(visits, [geomob.DensityEPR(), geomob.EPR()], zones)
    >>> result.table.loc["mean_ks", ["d-epr", "epr"]].idxmin()
    'd-epr'
    >>> days = geomob.compare(survey, "daily", zones, agents=1000)
    >>> days.table.columns.tolist()
    ['observed', 'floor', 'daily']
    """
    agents, hours, runs = options["agents"], options["hours"], options["runs"]
    classing, seed, workers = picked(Classing, options), options["seed"], options["workers"]
    rivals, by_name = named_rivals(simulated)
    given = zones_alone(tessellation, "compare", "timezone")
    if isinstance(observed, Survey):
        own = {"hold_out": hold_out or None, "boundary": boundary, "timezone": timezone}
        asked = [*changed(Comparing, options), *set_among(own, " ".join(own))]
        refuse_for_survey(asked, "agents seed workers")
        return compare_days(observed, daily_models(rivals), given, agents, seed, workers)
    timezone = clock_of(tessellation, timezone)
    timezone = None if timezone is None else time_zone(timezone).key
    outline = checked_boundary(boundary, given, rivals)
    running = Running(agents, hours, outline, timezone, workers)
    running.check(rivals, runs)
    seeds = range(seed, seed + (RUNS if runs is None else runs))
    has_public_zones = given is not None and not given.frame.attrs.get(IS_REAL)
    settings: dict[str, object] = {"has_zones": tessellation is not None}
    if hold_out is not False:
        share = 0.5 if hold_out is True else hold_out
        require_between("hold_out", share, 0, 1)
        split = split_people(observed, given, share, seed)
        observed, given, fitted = split.unseen, split.territory, []
        for name, rival in rivals.items():
            if name in by_name and isinstance(rival, Model) and can_fit(rival):
                rivals[name] = split.fitted(rival, outline, options)
                fitted.append(name)
            else:
                log.warning(
                    f"'{name}' is scored as given: it must not come from the held-out people."
                )
        settings |= {"hold_out": share, "seen_people": len(split.seen.users), "fitted": fitted}

    batches = Batches(observed)
    territory = given.apart() if given else territory_for(batches, None)
    how = Measuring(territory, timezone=timezone, seed=seed, workers=workers, **classing)
    truth = population_of(batches, how)
    territory = with_observed_visits(territory, truth.visits, truth.recorded_visits)
    require_moves(truth.recorded_moves, len(truth.by_zone["flows"].keys))
    if truth.measured < FEWEST_FOR_INTERVALS:
        log.warning(f"With fewer than {FEWEST_FOR_INTERVALS} people, the scores get no intervals.")

    judge, simulations = Judge(truth, seed), {}
    for name, rival in rivals.items():
        sources: Iterable[Batches] = (
            map(Batches, running.runs(rival, truth, territory, seeds))
            if isinstance(rival, Model)
            else [rival]
        )
        simulations[name] = _judged(name, sources, judge, how, truth.moved_km)

    name, first = next(iter(rivals.items()))
    starts = truth.starts(first) if running.is_matched and isinstance(first, Model) else None
    size = len(simulations[name].samples["rg_km"])
    floor = judge.ks_floors(size, starts, territory) | judge.overlap_floors(size)
    table, low, high = _tables(judge.own_values(), floor, simulations)
    if are_only_dates(batches.first):
        log.warning("The records have dates but no time of day, so the clock's rows are blank.")
        for scores in (table, low, high):
            scores.loc[CLOCK_ROWS] = np.nan
    models = {name: rival for name, rival in rivals.items() if isinstance(rival, Model)}
    credits = [batches.attrs.get(CREDIT), *(own.credit for own in simulations.values())]
    settings |= _sample(truth, territory) | {
        "credit": "; ".join(dict.fromkeys(filter(None, credits))) or None,
        "notes": list(batches.attrs.get("public_notes", [])), "agents": agents, "hours": hours,
        "runs": len(seeds) if models else None, "has_boundary": boundary is not None,
        "timezone": timezone, "seed": seed, **classing,
    }  # fmt: skip
    by_zone = {name: own.visits for name, own in simulations.items()}
    residuals = territory.frame.assign(**residuals_of(truth.visits, by_zone))
    residuals.attrs = residuals.attrs | realness(batches.attrs)
    return Comparison(
        table,
        residuals,
        {"observed": truth.distributions} | {name: s.samples for name, s in simulations.items()},
        low,
        high,
        {"observed": law_tables([judge.observed.laws])}
        | {name: own.laws for name, own in simulations.items()},
        models,
        settings,
        {"observed": truth.laws | truth.stepped_samples()}
        | {name: own.by_group for name, own in simulations.items()},
        pd.Series(truth.visitors, territory.ids) if has_public_zones else None,
    )


class _Simulation(NamedTuple):
    """The averages of a simulation's runs, and the samples and visits by zone of its first."""

    rows: dict[str, Estimate]
    laws: dict[str, pd.DataFrame]
    samples: dict[str, Floats]
    visits: Floats
    by_group: dict[str, Sums]
    credit: str | None


def _judged(
    name: str, runs: Iterable[Batches], judge: Judge, how: Measuring, moved_km: float
) -> _Simulation:
    scored: list[Scored] = []
    by_group: dict[str, Sums] = {}
    for batches in runs:
        # An agent's own points are moved to the zones only as far as the observed ones were.
        run = population_of(batches, how, within_km=moved_km)
        if not run.recorded_visits:
            raise InputError(f"The simulation '{name}' has no visits.")
        if run.people.empty:
            raise InputError(f"No visit of the simulation '{name}' lies in a zone. Is a CRS wrong?")
        if not scored:
            samples, visits = run.distributions, run.visits
            stepped, credit = run.stepped_samples(), batches.attrs.get(CREDIT)
        by_group = {
            law: add_sums([own, by_group[law]]) if by_group else own
            for law, own in run.laws.items()
        }
        scored.append(judge.score(run, is_first=not scored))
        del run  # Or else it would stay in memory while the next is made.
    laws = law_tables([own.laws for own in scored])
    return _Simulation(judge.rows(scored), laws, samples, visits, by_group | stepped, credit)


def _tables(
    observed: dict[str, Estimate], floor: dict[str, float], simulations: dict[str, _Simulation]
) -> list[pd.DataFrame]:
    """Lay out the scores, the low ends of their intervals, and the high ends."""
    columns = {"observed": observed, "floor": {row: Estimate(x) for row, x in floor.items()}}
    columns |= {name: own.rows for name, own in simulations.items()}
    index = pd.Index(next(iter(simulations.values())).rows, name="measure")
    return [
        pd.DataFrame(
            {name: {row: own[part] for row, own in rows.items()} for name, rows in columns.items()},
            index,
            dtype=np.float64,
        )
        for part in range(len(Estimate._fields))
    ]


def _sample(truth: Population, territory: Territory) -> dict[str, object]:
    first, last = pd.to_datetime(truth.period, unit="us", utc=True)
    return {
        "people": truth.measured,
        "visits": int(truth.visits.sum()),
        "visits_outside": truth.recorded_visits - int(truth.visits.sum()),
        "first_time": first,
        "last_time": last,
        "zones": len(territory),
    }


def residuals_of(observed: Array, simulated: dict[str, Array]) -> dict[str, Array]:
    """Set each simulation's visits by zone beside the observed ones, at the same total."""
    columns: dict[str, Array] = {"observed_visits": observed.astype(np.int64)}
    for name, visits in simulated.items():
        scaled = visits * observed.sum() / (visits.sum() or 1)
        columns[f"{name}_visits"] = scaled
        columns[f"{name}_residual"] = np.log2((scaled + 1) / (observed + 1))
    return columns
