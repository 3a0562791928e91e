"""Compare the daily model's days with a survey's."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from geomob.calibration.days.diaries import even_plain, simulated_survey
from geomob.calibration.days.scores import DayProfile, WeightedValues, day_profile, day_values
from geomob.calibration.days.zones import keyed_for_trips, with_residents
from geomob.errors import log
from geomob.models.daily import DailyEPR
from geomob.surveys.survey import Survey
from geomob.territory.territory import Territory

_AGENTS, _SPLITS = 20_000, 5


@dataclass(frozen=True, repr=False)
class SurveyComparison:
    """What ``compare`` found for a survey. Printing it gives the table.

    Attributes
    ----------
    table : DataFrame
        A row for each measure, and a column for the ``observed`` survey, the ``floor`` (one half of
        it against the other) and each model. ``home_error_points`` and the rows that begin ``ks_``
        are best at 0; overlaps and ``flows_cpc`` are best at 1. What the survey cannot tell is NaN.
    profiles : dict
        The shares behind the scores, such as ``at_home`` by hour, for ``observed`` and each model.
    models : dict
        The models that were run, by their columns.
    settings : dict
        The survey's ``people`` and ``trips``, and the ``agents``, ``zones`` and ``seed``.
    answers : dict
        Whose answers lie behind the ``observed`` profile. The figures need these to show nothing
        that comes from under five people.

    Notes
    -----
    Each model runs for a week, whose kinds of day are weighted as in the survey. The ``floor`` is
    the mean of five random splits. A true model would do somewhat better, as it is compared with
    the whole survey.

    ``chains_overlap`` is for chains of activities, such as home-work-home.
    ``modes_by_length_overlap`` cuts straight lengths at 0.5, 1, 2, 5 and 10 km. ``ks_trip_minutes``
    and ``ks_stay_minutes`` are taken at 2.5, 7.5, 12.5 minutes and so on, because people round.
    ``flows_cpc`` scales both tables to sum to 1, includes flows within a zone, and is the only
    score to leave out trips with an end that is unknown or outside the zones.

    The ``profiles`` are ``at_home``, ``departures``, ``trip_counts``, ``chains``, ``trip_km``,
    ``trip_minutes``, ``stay_minutes``, ``flows``, ``modes`` and ``modes_by_length``.
    ``figures.compared`` draws any of them.
    """

    table: pd.DataFrame
    profiles: dict[str, DayProfile]
    models: dict[str, DailyEPR] = field(default_factory=dict)
    settings: dict[str, int] = field(default_factory=dict)
    answers: dict[str, WeightedValues] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.table.dropna(how="all").to_string(float_format="{:.3f}".format, na_rep="")


def compare_days(
    survey: Survey,
    models: Mapping[str, DailyEPR],
    territory: Territory | None,
    agents: int | None,
    seed: int,
    workers: int | None,
) -> SurveyComparison:
    """Have each model's agents keep diaries, and score those against the survey's."""
    survey.require_enough()
    agents = _AGENTS if agents is None else agents
    if territory is None:
        log.info("With no `zones`, agents live on an even plain, so their lengths are rough.")
    else:
        territory = with_residents(keyed_for_trips(territory, survey), survey)
    observed, land = day_profile(survey, territory), territory or even_plain()
    profiles = {
        name: day_profile(simulated_survey(survey, model, land, agents, seed, workers), territory)
        for name, model in models.items()
    }
    scores = {name: own.scores(observed) | own.summary() for name, own in profiles.items()}
    columns = {"observed": observed.summary(), "floor": _floor(survey, territory, seed)} | scores
    table = pd.DataFrame(columns, pd.Index(next(iter(scores.values())), name="measure"))
    settings = {"people": len(survey.people), "trips": len(survey.trips), "agents": agents}
    settings |= {"zones": len(territory or ()), "seed": seed}
    profiles, answers = {"observed": observed} | profiles, day_values(survey, territory)
    return SurveyComparison(table, profiles, dict(models), settings, answers)


def _floor(survey: Survey, territory: Territory | None, seed: int) -> dict[str, float]:
    """Score random halves of the people against each other."""
    rng, people, scores = np.random.default_rng(seed), survey.people.index, []
    for _ in range(_SPLITS):
        halves = np.array_split(rng.permutation(len(people)), 2)
        a, b = (day_profile(survey.of(people[half]), territory) for half in halves)
        scores.append(a.scores(b))
    return pd.DataFrame(scores).mean().to_dict()
