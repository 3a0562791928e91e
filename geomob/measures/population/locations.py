"""Measures of locations, and the checks for confounders."""

import math
from typing import NamedTuple, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, require_whole
from geomob.geo.projection import WGS84
from geomob.measures.options import Classing
from geomob.measures.people.profiles import classed_by
from geomob.measures.population.shared_places import (
    POOLED_VISITS,
    folded,
    own_places,
    pooled_places,
)
from geomob.measures.population.totals import Totals, Zoned, tally
from geomob.measures.weighting import median_of, represented
from geomob.notices import realness
from geomob.options import with_options
from geomob.privacy import FEWEST_PEOPLE
from geomob.records.batches import Batches, Visits
from geomob.territory.territory import Territory, Zones, territory_of


def visited_places(visits: Visits, *, min_people: int = FEWEST_PEOPLE) -> gpd.GeoDataFrame:
    """Make a tessellation of the places that people visit, with their visits as relevance.

    A place that few people visit may be somebody's home. Such places are pooled at the middle of
    a cell, which grows from 300 m until enough people visit them. Nobody adds more to a point
    than three times what its fifth heaviest visitor does.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    min_people : int
        The fewest different people behind each point. With 1, the points are the visits' own
        locations, and whatever is simulated among them is not fit to share.

    Returns
    -------
    GeoDataFrame
        Points in degrees, numbered -1, -2, … from south to north. ``pooled_visits`` repeats the
        relevance, and marks it as no census. With a ``min_people`` of 1, the ids are the visits'.

    Notes
    -----
    A cell doubles until five people visit the rare places in it. A place joins the nearest pooled
    cell once its own has grown to reach one, and a place that is still alone at about 150 km joins
    the nearest point. The middle of a cell may be in the sea. Records of under five people are
    refused. So are records, and the places in a map of them, as the places of a simulation.

    Examples
    --------
    >>> int(geomob.visited_places(visits)["relevance"].sum()) <= len(visits)
    True
    """
    require_whole("min_people", min_people, 1)
    batches = Batches(visits)
    if min_people == 1:
        return places_of(batches)
    places = pooled_places(batches, min_people)
    if min_people < FEWEST_PEOPLE:
        places.attrs = realness(batches.attrs)
    return places


def places_to_share(batches: Batches, min_people: int) -> gpd.GeoDataFrame:
    """Return pooled places for a map, without totals from which a blank could be worked out."""
    require_repeatable(batches.can_repeat)
    return pooled_places(batches, min_people)[["geometry"]]


def territory_for(batches: Batches, tessellation: Zones | None) -> Territory:
    """Return the zones given, or else the visits' own locations."""
    if tessellation is not None:
        return territory_of(tessellation).apart()
    require_repeatable(batches.can_repeat)
    return Territory(places_of(batches))


def require_repeatable(can_repeat: bool) -> None:
    """Refuse batches that cannot be read twice: once for their locations, and once to total."""
    if not can_repeat:
        raise InputError("Batches that can be read only once need a `tessellation` to total by.")


def places_of(batches: Batches) -> gpd.GeoDataFrame:
    """Gather the locations of batches. If people disagree on a point, the southernmost stands."""
    parts = batches.map(lambda tracks: _sum_by_point(own_places(tracks)))
    table = folded(parts, _sum_by_point).sort_values(["location", "lat", "lon"])
    relevance = table.groupby("location")["relevance"].sum().astype(np.float64)
    if relevance.empty:
        raise InputError("There are no visits.")
    points = gpd.points_from_xy(*table.drop_duplicates("location")[["lon", "lat"]].to_numpy().T)
    places = gpd.GeoDataFrame({"relevance": relevance}, geometry=points, crs=WGS84)
    places.attrs = realness(batches.attrs)
    return places


def _sum_by_point(table: pd.DataFrame) -> pd.DataFrame:
    by_point = table.groupby(["location", "lon", "lat"], sort=False, as_index=False)
    return by_point[["relevance"]].sum()


@with_options
def location_totals(
    visits: Visits, tessellation: Zones | None = None, **options: Unpack[Classing]
) -> pd.DataFrame:
    """Total the visits, visitors and homes of each location (the 2016 paper's Figure 1b and c).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        Zones to total by, instead of the visits' own locations.

    Returns
    -------
    DataFrame
        Indexed by location or zone: ``visits``, ``visitors``, ``homes`` (the papers' n_L1), and the
        ``returner_share`` of those who live there. All honour ``represents``.

    Examples
    --------
    >>> int(geomob.location_totals(visits, zones)["homes"].sum())
    100
    """
    batches = Batches(visits)
    totals, people = _totals(batches, tessellation, options)
    table = totals.by_zone(people)
    table.attrs = realness(batches.attrs)
    return table


def _totals(
    batches: Batches, tessellation: Zones | None, options: Classing
) -> tuple[Totals, pd.DataFrame]:
    k, weight = options["k"], options["weight"]
    totals = Totals(territory_for(batches, tessellation))
    for measured in batches.map(lambda batch: tally(Zoned.of(batch, totals.territory, weight), k)):
        totals.add(measured)
    totals.require_overlap()
    return totals, classed_by(totals.people(), options["method"])


class Confounders(NamedTuple):
    """Whether the classes differ merely in how active people are, or in where they live."""

    activity: pd.DataFrame
    by_population: pd.DataFrame


@with_options
def confounders(
    visits: Visits, tessellation: Zones | None = None, **options: Unpack[Classing]
) -> Confounders:
    """Check the classes against activity and the size of the home town.

    See Note 6 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        Zones whose relevance is their population. Without those, ``by_population`` is empty.

    Returns
    -------
    Confounders
        ``activity`` describes the visits per person in each class. ``by_population`` gives the
        ``people`` and ``returner_share`` in home zones ``from_population`` 1, 3, 10, 30, … upwards.

    Examples
    --------
    >>> int(geomob.confounders(visits, zones).by_population["people"].sum())
    100
    """
    totals, people = _totals(Batches(visits), tessellation, options)
    return confounder_tables(people, totals, tessellation is not None)


def counts_visits(territory: Territory, visits: float) -> bool:
    """Say whether the relevance is these very visits, or visits that were pooled."""
    # Fractions of people add up a little differently in each order.
    return territory.has_relevance and (
        math.isclose(territory.relevance.sum(), visits)
        or np.array_equal(territory.relevance, territory.frame.get(POOLED_VISITS))
    )


def _population_of(people: pd.DataFrame, totals: Totals) -> Floats | None:
    """Return the zones' relevance, unless it is merely their area or these very visits."""
    territory = totals.territory
    if not territory.has_relevance:
        return None
    is_area = np.array_equal(territory.relevance, territory.frame.get("area_km2"))
    is_visits = counts_visits(territory, totals.by_zone(people)["visits"].sum())
    return None if is_area or is_visits else territory.relevance


def confounder_tables(people: pd.DataFrame, totals: Totals, has_zones: bool) -> Confounders:
    """Check classed people, whose ``home_zone`` is a row of the territory."""
    home = people["home_zone"].to_numpy()
    census = _population_of(people, totals) if has_zones else None
    known = (home >= 0) & people["kind"].notna().to_numpy() & (census is not None)
    population = np.empty(0) if census is None else census[home[known]]
    edges = np.append(0, np.outer(10 ** np.arange(12), [1, 3]))
    band = edges[np.searchsorted(edges, population, side="right") - 1]
    weights, kind = represented(people), people["kind"]
    residents = weights[known].groupby(band).sum()
    returners = (weights * (kind == "returner"))[known].groupby(band).sum()
    by_population = pd.DataFrame({"people": residents, "returner_share": returners / residents})
    members = weights.groupby(kind, observed=False).sum()
    activity = {
        "people": members,
        "mean": (weights * people["visits"]).groupby(kind, observed=False).sum() / members,
        "median": [median_of(people[kind == name], "visits") for name in members.index],
    }
    return Confounders(pd.DataFrame(activity), by_population.rename_axis("from_population"))
