"""Say what a comparison found, and all that somebody would need to repeat it."""

from typing import Any

import pandas as pd

import geomob
from geomob.calibration.comparing.result import Comparison
from geomob.calibration.comparing.scoring import FEWEST_FOR_INTERVALS
from geomob.calibration.days.comparison import SurveyComparison
from geomob.digits import significant
from geomob.engine.model import Model
from geomob.errors import counted
from geomob.measures.resampling import RESAMPLES
from geomob.privacy import public_count


def findings(comparison: Comparison, cells: pd.DataFrame) -> list[str]:
    """Return the sample's size, each simulation's score, and how fair the test is."""
    given, scores = comparison.settings, cells.loc["mean_ks"]
    visits = public_count(given["visits"])
    lines = [f"The scores are for {_people(given['people'])}, with {visits} visits."]
    lines += [
        f"{name} is at a mean distance of {score}." for name, score in scores[2:].items() if score
    ]
    if scores["floor"]:
        lines.append(f"A true model would score about {scores['floor']}.")
    if given["people"] < FEWEST_FOR_INTERVALS:
        lines.append("So few people cannot tell models apart. Take the scores as a sketch.")
    if "hold_out" not in given:
        lines.append("Nobody was held out, so a model or zones made from these people look better.")
    else:
        fitted = ", ".join(given["fitted"]) or "nothing"
        lines.append(
            f"These people were held out at random. Another {_people(given['seen_people'])} gave "
            f"any zones or relevance that were not supplied, and were used to fit {fitted}."
        )
    return lines


def on_intervals(comparison: Comparison) -> str:
    """Explain the brackets, or why there are none."""
    if comparison.settings["people"] < FEWEST_FOR_INTERVALS:
        return f"With fewer than {FEWEST_FOR_INTERVALS} people, there are no intervals."
    return (
        f"Brackets hold 95% intervals, from {RESAMPLES} resamples of the people and agents, or "
        "from random halves in the three rows about locations and flows."
    )


def sample(comparison: Comparison) -> list[str]:
    """Return who was compared, and what was done to their records."""
    given = comparison.settings
    zones = f"{public_count(given['zones'])} recorded locations"
    zones = counted(given["zones"], "given zone") if given["has_zones"] else zones
    lines = [
        f"{_people(given['people'])} made {public_count(given['visits'])} visits. "
        f"Each visit is placed at one of {zones}."
    ]
    if given["visits_outside"]:
        lines.append(f"Left out {public_count(given['visits_outside'])} visits in no zone.")
    notes = [note.replace("`", "") for note in given["notes"]]
    return lines + (notes or ["The records came with no account of any filters."])


def settings(comparison: Comparison) -> list[str]:
    """Return the options, the seed and the version."""
    given = comparison.settings
    lines = [
        f"Locations are ranked by {given['weight']}, and people are classed by {given['method']} "
        f"with k = {given['k']}. Everybody counts once.",
        f"Hours and days follow the clock of {given['timezone'] or 'each home'}.",
    ]
    if comparison.models:
        agents = counted(given["agents"] or given["people"], "agent")
        length = "its default time" if given["hours"] is None else f"{given['hours']:,g} hours"
        is_matched = given["agents"] is None and given["hours"] is None
        lines += [
            "Each model ran one agent for each person, with as many visits."
            if is_matched
            else f"Each model ran {agents} for {length}, unmatched to the people.",
            f"Its scores and laws are means over {counted(given['runs'], 'run')}, with seeds that "
            "count up. The other figures show its first run.",
        ]
    if given["has_boundary"]:
        lines.append("s-EPR stayed inside a given boundary.")
    return [*lines, _seed_and_version(given["seed"])]


def parameters(comparison: Comparison) -> list[str]:
    """Return a line for each simulation."""
    return [
        f"{name}: {_parameters_of(comparison.models[name])}."
        if name in comparison.models
        else f"{name} was given as visits."
        for name in comparison.table.columns[2:]
    ]


def survey_settings(comparison: SurveyComparison) -> list[str]:
    """Return the survey's size, and how each model was run."""
    given = comparison.settings
    land = f"in {counted(given['zones'], 'zone')}" if given["zones"] else "on an even plain"
    return [
        f"The survey has {_people(given['people'])} and {counted(given['trips'], 'trip')}.",
        f"Each model ran once, with {counted(given['agents'], 'agent')} {land}.",
        _seed_and_version(given["seed"]),
        *(f"{name}: {_parameters_of(model)}." for name, model in comparison.models.items()),
    ]


def _seed_and_version(seed: int) -> str:
    return f"The seed is {seed}, and the version is geomob {geomob.__version__}."


def _parameters_of(model: Model) -> str:
    def spelt(name: str, value: Any) -> str:
        # A fit may take a law's lower bound from one person's wait or jump.
        if (
            name.startswith("min_")
            and value != getattr(type(model), name, None)
            and model.intervals
        ):
            return f"about {significant(value, 1):g}"
        if isinstance(value, dict | list | tuple):
            return "its own table"
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    known = ((name, value) for name, value in model.parameters().items() if value is not None)
    listed = ", ".join(f"{name} = {spelt(name, value)}" for name, value in known)
    return f"the {model.name} model, with {listed}"


def _people(count: int) -> str:
    return counted(count, "person", "people")
