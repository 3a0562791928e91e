"""Who lives in each zone, and how many of them have no car."""

import numpy as np

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.models.daily import DailyEPR
from geomob.models.daily.modes.cars import chances_of_a_car
from geomob.models.daily.rules import kind_shares
from geomob.models.daily.week import FREE_DAY, SCHOOL_DAY, WORK_DAY, week_of
from geomob.region.region import Region
from geomob.settlement.towns import holds_estimate, say_estimate


def residents_of(region: Region) -> Floats | None:
    """Return each zone's people, if anything says. They are estimated only if that was asked."""
    if region.territory.has_relevance:
        return region.territory.relevance
    if "population" in region.inputs:
        people = region.peopled(False).territory.relevance
        say_estimate(people.sum())
        return people
    if "cars" in region.inputs:
        raise InputError("`cars` are shared among people. Give the zones' `relevance` too.")
    return None


def is_estimated(region: Region) -> bool:
    """Say whether those people are an estimate."""
    territory = region.territory
    return holds_estimate(territory.frame) if territory.has_relevance else True


def usual_cars() -> float:
    """Return the cars for each person that are assumed where none are given."""
    return week_of(None).habits.cars_per_person


def shares_without_car(region: Region, people: Floats) -> Floats:
    """Return the share of each zone's people with no car to drive, as the daily model has it."""
    per_person = np.full(len(people), usual_cars())
    if cars := region.inputs.get("cars"):
        # New homes in an empty zone have as many as homes elsewhere.
        per_person = cars.per_person(people, None)
        per_person[people == 0] = np.average(per_person, weights=people)
    shares = kind_shares(DailyEPR(), week_of(None), None)
    workers, others = shares[WORK_DAY], 1 - shares[WORK_DAY] - shares[SCHOOL_DAY]
    chances = chances_of_a_car(per_person, np.array([[WORK_DAY], [FREE_DAY]]), workers, others)
    return 1 - workers * chances[0] - others * chances[1]
