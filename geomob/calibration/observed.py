"""Observed people, placed in a territory so that agents can be matched to them."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.engine.model import Model
from geomob.errors import InputError, require_choice
from geomob.geo.index import NOWHERE
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import zones_of_visits
from geomob.records.batches import Batches
from geomob.records.places import WEIGHTS, rank_places
from geomob.records.preparation import tracks_of
from geomob.records.table import Tracks, check_visits
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory


class Observed(NamedTuple):
    """People as recorded, and with each visit moved to its zone, whose row is its location."""

    territory: Territory
    recorded: Tracks
    zoned: Tracks

    def require_moves(self) -> None:
        """Refuse zones so coarse that they hide every move."""
        in_zones, as_recorded = (len(t.trip_rows(t.location)) for t in (self.zoned, self.recorded))
        if as_recorded and not in_zones:
            raise InputError("Nobody moves from one zone to another. Use smaller `zones`, or none.")


def home_rows(zoned: Tracks, weight: str) -> Ints:
    """Return the row of each person's heaviest zone."""
    places = rank_places(zoned, weight)
    return zoned.location[places.first_row[places.offsets[:-1]]]


def start_rows(zoned: Tracks, model: Model, weight: str) -> Ints:
    """Return the zone where each person's agent starts, were the model true of them.

    Only the mixed model takes its start for home. Others drift to a heaviest location, so starting
    them there would make them drift twice, and even a true model would score badly.
    """
    if model.starts_at_home:
        return home_rows(zoned, weight)
    return zoned.location[zoned.offsets[:-1]]


def observe(visits: pd.DataFrame, tessellation: gpd.GeoDataFrame | None, weight: str) -> Observed:
    """Place visits in zones. Those with no relevance take the visits, as in the papers."""
    require_choice("weight", weight, WEIGHTS)
    recorded = tracks_of(visits)
    if not len(recorded):
        raise InputError("There are no observed visits.")
    territory = territory_for(Batches(recorded.frame), tessellation)
    zoned = in_zones(recorded, territory)
    report_outside(len(zoned.time), len(recorded.time), "observed visits")
    if not territory.has_relevance:
        counts = np.bincount(zoned.location, minlength=len(territory))
        territory = Territory(territory.frame.assign(relevance=counts.astype(np.float64)))
    return Observed(territory, recorded, zoned)


def in_zones(tracks: Tracks, territory: Territory) -> Tracks:
    """Move each visit to its zone's anchor, and drop those in none."""
    rows = np.concatenate([zones_of_visits(batch, territory) for batch in tracks.batches()])
    lon, lat = territory.anchors
    inside = rows != NOWHERE
    kept, rows = tracks if inside.all() else tracks.only(inside), rows[inside]
    return check_visits(kept.frame.assign(location=rows, lon=lon[rows], lat=lat[rows]))


def some_people(tracks: Tracks, chosen: Ints) -> Tracks:
    """Return the people with these numbers."""
    return check_visits(tracks.frame[np.isin(tracks.person, chosen)])
