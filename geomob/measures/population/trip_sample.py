"""A bounded sample of people's trips, on which an analysis measures the invasion threshold."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.measures.population.network import Links, concat_links

INVASION_POOL = 2000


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
