"""Find a survey's people and trips among zones."""

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, listing, log
from geomob.geo.index import NOWHERE
from geomob.records.trips.table import ENDS
from geomob.surveys.survey import Survey
from geomob.territory.matching import keyed_for, zones_named
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory


def with_residents(territory: Territory, survey: Survey) -> Territory:
    """Give zones that have no relevance the weights of the people who live in them."""
    if territory.has_relevance:
        return territory
    if "home_zone" not in survey.people:
        raise InputError(
            "The zones have no residents. Name their column with `relevance`, or give the "
            "survey's people a 'home_zone'."
        )
    homes, weights = survey.people["home_zone"], survey.people["weight"].to_numpy()
    territory = _keyed(territory, homes, "survey's homes")
    rows = zones_named(territory.frame, homes)
    inside = rows != NOWHERE
    log.info("The zones have no `relevance`, so their residents are the survey's, by weight.")
    report_outside(inside.sum(), len(inside), "homes")
    residents = np.bincount(rows[inside], weights[inside], len(territory))
    return Territory(territory.frame.assign(relevance=residents))


def keyed_for_trips(territory: Territory, survey: Survey) -> Territory:
    """Return the zones under the ids that the trips use, and say how many have no flow."""
    if not set(ENDS) <= set(survey.trips):
        log.info("The trips have no 'origin' and 'destination', so flows are not scored.")
        return territory
    territory = _keyed(territory, survey.trips["origin"], "survey's trips")
    if outside := np.sum(zone_pairs(survey, territory) == NOWHERE):
        log.info(
            f"{outside:,} of {len(survey.trips):,} trips have an end that is unknown or outside "
            "the zones. They count in every score but that of flows."
        )
    return territory


def zone_pairs(survey: Survey, territory: Territory | None) -> Ints:
    """Number each trip's pair of zones. It is NOWHERE unless both are among them."""
    if territory is None or not set(ENDS) <= set(survey.trips):
        return np.full(len(survey.trips), NOWHERE)
    origin, destination = (zones_named(territory.frame, survey.trips[end]) for end in ENDS)
    is_inside = np.minimum(origin, destination) != NOWHERE
    return np.where(is_inside, origin * len(territory) + destination, NOWHERE)


def _keyed(territory: Territory, codes: pd.Series, what: str) -> Territory:
    keyed = Territory(keyed_for(territory.frame, codes, what))
    if (zones_named(keyed.frame, codes) == NOWHERE).all():
        raise InputError(
            f"The {what} are in zones such as {listing(codes.dropna().unique(), 3)}, and the zones "
            f"are {listing(keyed.ids, 3)}. Choose the zones' `id`."
        )
    return keyed
