"""The whole analysis of the supplement to Pappalardo et al. (2015), in one pass over the people."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError, require_choice, require_whole
from geomob.measures.people import structure
from geomob.measures.people.classes import METHODS, is_half, least_balanced_k, shares_table
from geomob.measures.people.profiles import classed_by, s_by_k
from geomob.measures.people.spread import spread_table
from geomob.measures.population.invasion import SHARES, invasion_table
from geomob.measures.population.locations import Confounders, confounder_tables, territory_for
from geomob.measures.population.network import Links, concat_links, links_of
from geomob.measures.population.totals import Tally, Totals, Zoned, tally
from geomob.measures.weighting import means_of, represented
from geomob.records.batches import Batches, Visits
from geomob.records.table import Tracks
from geomob.territory.tessellation import Territory

if TYPE_CHECKING:
    from distributed import Client

MOST_BALANCE_K = 100
MOST_SHARES_K = 10
INVASION_POOL = 2000
INVASION_SAMPLES = 100


@dataclass(frozen=True, repr=False)
class Analysis:
    """What ``analyze`` found.

    Attributes
    ----------
    people : DataFrame
        The columns of ``profile``, ``cohesion``, ``centres`` and ``cluster_radius``, and
        ``home_zone``.
    zones : GeoDataFrame
        The tessellation, or the visited places, with the columns of ``location_totals``.
    shares : dict of DataFrame
        ``shares_by_k`` for each method that these people allow.
    balance_k : int or None
        By the ``method``. None if no k up to 100 balances the classes, or nobody moves.
    by_rank, confounders
        As from ``weight_by_rank`` and ``confounders``.
    spread : DataFrame
        The mean of ``spread_over_time`` for each class and slot.
    invasion : DataFrame or None
        ``invasion_threshold`` over 100 samples from 2,000 people. None if there is no network.
    k, method, weight, notes
        The options, and the account of how the records were read and prepared, in sentences that
        hold no text from them.
    """

    people: pd.DataFrame
    zones: gpd.GeoDataFrame
    shares: dict[str, pd.DataFrame]
    balance_k: int | None
    by_rank: pd.DataFrame
    confounders: Confounders
    spread: pd.DataFrame
    invasion: pd.DataFrame | None
    k: int
    method: str
    weight: str
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.people):,} people with k = {self.k}>"


def analyze(
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    workers: int | None = None,
    client: "Client | None" = None,
) -> Analysis:
    """Take every measure of the supplement at once, for ``write_report`` and the figures.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame, optional
        Zones to total by. Without them, the visits' own locations serve.
    k, method, weight, workers, client
        As for ``profile``.

    Returns
    -------
    Analysis
        Tables of people, zones and the population.

    Examples
    --------
    >>> geomob.analyze(visits, zones).people.shape
    (100, 20)
    """
    batches = Batches(visits)
    analyser = Analyser.of(batches, tessellation, k, method, weight)
    return analyser.conclude(batches.map(analyser.measure, workers, client))


class Findings(NamedTuple):
    """All that is kept of a batch."""

    tally: Tally
    s_by_k: pd.DataFrame
    returners_by_k: Array
    by_rank: pd.DataFrame
    spread: pd.DataFrame
    links: Links
    lots: Array  # who is in the pool for the invasion threshold: those with the least


@dataclass(frozen=True)
class Analyser:
    """Measures batches, in any thread or process, and draws an analysis from the findings."""

    territory: Territory
    has_zones: bool  # or else the territory is the visits' own locations
    k: int
    method: str
    weight: str
    notes: list[str]

    @classmethod
    def of(
        cls,
        batches: Batches,
        tessellation: gpd.GeoDataFrame | None,
        k: int,
        method: str,
        weight: str,
    ) -> Self:
        """Check the options of ``analyze``, and find the zones."""
        require_whole("k", k, 1)
        require_choice("method", method, METHODS)
        territory = territory_for(batches, tessellation)
        notes = batches.attrs.get("public_notes", [])
        return cls(territory, tessellation is not None, k, method, weight, notes)

    def measure(self, tracks: Tracks) -> Findings:
        """Measure some whole people."""
        zoned = Zoned.of(tracks, self.territory, self.weight)
        return self.findings(zoned, tally(zoned, self.k))

    def findings(self, zoned: Zoned, counted: Tally) -> Findings:
        """Measure what a batch's tally lacks."""
        tracks, places, k = zoned.tracks, zoned.places, self.k
        if not len(tracks):
            raise InputError("There are no visits.")
        more = [structure.cohesion_table(places, k), structure.centres_table(places, k)]
        more.append(structure.cluster_table(places, k, structure.CLUSTER_RADII_KM))
        people = pd.concat(
            [counted.people, *(table.set_axis(tracks.users) for table in more)], axis=1
        )
        ratios = s_by_k(places, range(1, MOST_BALANCE_K + 1))
        return Findings(
            counted._replace(people=people),
            # The bisector's counts add up. The other methods learn from everybody's s_k.
            ratios.loc[:, :MOST_SHARES_K].copy() if self.method == "bisector" else ratios,
            represented(people).to_numpy() @ (ratios > 0.5).to_numpy(),
            structure.rank_table(tracks, places, 10).astype(np.float32),
            spread_table(tracks, places, 10, self.weight).astype(np.float32),
            links_of(tracks, zoned.zone_of_visit()),
            pd.util.hash_array(
                tracks.time[tracks.offsets[1:] - 1] + people["locations"].to_numpy()
            ),
        )

    def conclude(self, found: Iterable[Findings]) -> Analysis:
        """Add batches up, in the order of their people."""
        territory, method = self.territory, self.method
        totals, kept, pool = Totals(territory), [], _Pool()
        for batch in found:
            totals.add(batch.tally)
            pool.add(batch.links, batch.lots)
            kept.append((batch.s_by_k, batch.returners_by_k, batch.by_rank, batch.spread))
        totals.require_overlap()
        ratios, returners, by_rank, spread = zip(*kept, strict=True)
        people = classed_by(totals.people(), method)
        s_k, weights = pd.concat(ratios), represented(people)
        shares = {name: shares_table(s_k.loc[:, :MOST_SHARES_K], name, weights) for name in METHODS}
        invasion = None
        with suppress(InputError):
            members, links = pool.members()
            invasion = invasion_table(
                people.iloc[members], links, SHARES, None, INVASION_SAMPLES, 1, 0
            )
        if method == "bisector":
            movers = weights[people["kind"].notna()].sum()
            balanced = np.flatnonzero(
                [is_half(count, movers) for count in np.sum(returners, axis=0)]
            )
            balance_k = int(balanced[0]) + 1 if len(balanced) else None
        else:
            balance_k = least_balanced_k(
                ((at, s_k[at].to_numpy()) for at in s_k.columns[1:]), method, weights.to_numpy()
            )
        by_kind = _means_by_kind(pd.concat(spread, ignore_index=True), people)
        return Analysis(
            people=people.drop(columns=["home_lon", "home_lat"]).assign(
                home_zone=territory.ids_at(people["home_zone"].to_numpy())
            ),
            zones=territory.frame.assign(**totals.by_zone(people)),
            shares={name: table for name, table in shares.items() if len(table)},
            balance_k=balance_k,
            by_rank=structure.mean_by_rank(pd.concat(by_rank), weights),
            confounders=confounder_tables(people, totals, self.has_zones),
            spread=by_kind.stack(future_stack=True).rename_axis(["kind", "slot"]),
            invasion=invasion,
            k=self.k,
            method=method,
            weight=self.weight,
            notes=list(self.notes),
        )


def _means_by_kind(table: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Average a table with a numbered row for each person over each class."""
    groups, weights = table.groupby(people["kind"].array, observed=True), represented(people)
    if weights.nunique() < 2:
        return groups.mean()
    return groups.apply(lambda rows: means_of(rows, weights.iloc[rows.index]))


class _Pool:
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
        return members, links._replace(person=np.searchsorted(members, links.person))
