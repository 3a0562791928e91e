"""The undirected network of locations that trips join."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import Zoned, map_in_zones
from geomob.notices import realness
from geomob.records.batches import Batches, Visits
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Zones, frame_of

INVASION_POOL = 2000  # people on whose trips an analysis measures the invasion threshold


class Links(NamedTuple):
    """Each person's distinct edges, in order of person. ``a < b`` are rows of the territory."""

    person: Ints
    a: Ints
    b: Ints
    trips: Ints


def mobility_network(visits: Visits, tessellation: Zones | None = None) -> pd.DataFrame:
    """List the pairs of locations that anybody travels between, in either direction.

    See Note 16 of the supplement to Pappalardo et al. (2015).

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        Zones to be the nodes, instead of the visits' own locations.

    Returns
    -------
    DataFrame
        An edge list: ``source`` and ``target``, the lesser id first, with the ``trips`` between
        them and the ``people`` who made those. Both honour ``represents``.

    Examples
    --------
    >>> list(geomob.mobility_network(visits).columns)
    ['source', 'target', 'trips', 'people']
    """
    batches = Batches(visits)
    territory = territory_for(
        batches, None if tessellation is None else frame_of(tessellation).sort_index()
    )

    def weighed(batch: Zoned) -> pd.DataFrame:
        links, represents = links_of(batch), batch.tracks.represents
        people = 1 if represents is None else represents[links.person]
        columns = {"a": links.a, "b": links.b, "trips": links.trips * people, "people": people}
        return pd.DataFrame(columns)

    tables = map_in_zones(batches, territory, weighed)
    edges = pd.concat(tables).groupby(["a", "b"], as_index=False).sum()
    ends = pd.DataFrame({"source": territory.ids[edges["a"]], "target": territory.ids[edges["b"]]})
    network = ends.join(edges[["trips", "people"]])
    network.attrs = realness(batches.attrs)
    return network


def links_of(batch: Zoned) -> Links:
    """Count each person's trips on each edge."""
    zones = batch.zone_of_visit()
    made = Trips.between(batch.tracks, zones)
    origin, destination = made.ends(zones)
    # Arrays are reused, since fresh memory slows the threads.
    pairs = np.minimum(origin, destination) << 32
    pairs |= np.maximum(origin, destination, out=origin)
    edge, distinct = pd.factorize(pairs)
    edge |= np.left_shift(made.person, 32, out=pairs)
    keys, trips = np.unique(edge, return_counts=True)
    pair = distinct[keys & (2**32 - 1)]
    return Links(keys >> 32, pair >> 32, pair & (2**32 - 1), trips)


def concat_links(parts: Iterable[Links]) -> Links:
    """Put links end to end."""
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


class TripSample:
    """Keeps the links of a bounded number of people, drawn by lot, however they are batched."""

    def __init__(self) -> None:
        self._seen = 0
        self._lots = pd.Series([], dtype=np.uint64)
        self._links: list[Links] = []

    def add(self, links: Links, lots: Array) -> None:
        entrants = pd.Series(lots, np.arange(len(lots)) + self._seen)
        self._lots = (
            pd.concat([self._lots, entrants]).sort_values(kind="stable").head(INVASION_POOL)
        )
        self._links.append(self._of_members(links._replace(person=links.person + self._seen)))
        self._seen += len(lots)
        if len(self._links) > 50:
            self._links = [self._of_members(concat_links(self._links))]

    def _of_members(self, links: Links) -> Links:
        stays = np.isin(links.person, self._lots.index)
        return Links(*(column[stays] for column in links))

    def members(self) -> tuple[Ints, Links]:
        """Return the members' numbers, and their links renumbered from 0."""
        members, links = np.sort(self._lots.index), self._of_members(concat_links(self._links))
        order = np.lexsort((links.b, links.a, links.person))  # the same for any batches
        links = Links(*(column[order] for column in links))
        return members, links._replace(person=np.searchsorted(members, links.person))
