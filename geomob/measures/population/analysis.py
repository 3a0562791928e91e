"""The whole analysis of the supplement to Pappalardo et al. (2015), in one pass over the people."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats
from geomob.errors import InputError, require_choice, require_whole
from geomob.measures.people import structure
from geomob.measures.people.activity import Split, is_well_recorded
from geomob.measures.people.balance import MOST_BALANCE_K, ReturnerShares
from geomob.measures.people.classes import METHODS, shares_table
from geomob.measures.people.dichotomy import FEWEST_TO_TEST, Dichotomy, dichotomy_of
from geomob.measures.people.profiles import classed_by, s_by_k
from geomob.measures.people.spread import spread_by_kind, spread_table
from geomob.measures.population.invasion import SHARES, edge_weights, invasion_table
from geomob.measures.population.locations import Confounders, confounder_tables, territory_for
from geomob.measures.population.network import Links, links_of
from geomob.measures.population.totals import Tally, Totals, Zoned, tally
from geomob.measures.population.trip_sample import TripSample
from geomob.measures.resampling import weight_sums
from geomob.measures.weighting import represented, returner_share
from geomob.notices import CREDIT, IS_REAL, are_real
from geomob.records.batches import Batches, Visits
from geomob.records.table import Tracks
from geomob.territory.territory import Territory

if TYPE_CHECKING:
    from distributed import Client

MOST_SHARES_K = 10
INVASION_SAMPLES = 100


@dataclass(frozen=True, repr=False)
class Summary:
    """The people, and as much more of an ``Analysis`` as its headlines state."""

    people: pd.DataFrame
    k: int
    method: str
    weight: str
    returner_share: float
    returner_share_interval: tuple[float, float] | None
    balance_k: int | None
    balance_k_interval: tuple[int | None, int | None]
    dichotomy: Dichotomy | None
    well_recorded: Split | None


@dataclass(frozen=True, repr=False)
class Analysis(Summary):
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
    returner_share : float
        The share of returners among the people who move.
    returner_share_interval : tuple of float, or None
        Its 95% interval, from resampling people. None if nobody moves.
    balance_k_interval : tuple of int or None
        The 95% interval of the balance k. An end that lies beyond k = 100 is None.
    dichotomy : Dichotomy or None
        Hartigan's dip test on s_k: ``people``, ``dip``, ``p_value``, ``valley`` and the verdict
        ``has_two_peaks``. None if k is 1, or under 20 people have more than k locations.
    well_recorded : Split or None
        The ``people`` with a class and 50 visits or more, and the last five results among them.
        None if they are under 20. Headlines go by these, as few visits make false returners.
    s_by_k : DataFrame
        Each person's s_k, in a column for each k from 1 to 10.
    spread_quantiles : DataFrame
        As ``spread``, for each ``quantile`` of 0.05, 0.25, 0.5, 0.75 and 0.95.
    observed_invasion : Series or None
        A row like those of ``invasion``, at the people's own share of explorers, which is its name.
    edge_weights : DataFrame or None
        The ``edges`` of those 2,000 people's network and their mean ``trips``, by the
        ``degree_product`` of their ends, in bands that double.
    seed : int
        What fixed the resamples, and the samples of the invasion threshold.
    rank_by_person, spread_by_person, links
        What each of the ``people`` adds to ``by_rank``, ``spread`` and ``edge_weights``, by their
        row number. The figures need these to show nothing that comes from under five people.
    credit : str or None
        What a report owes to the makers of the roads that the visits were simulated on.
    """

    zones: gpd.GeoDataFrame
    shares: dict[str, pd.DataFrame]
    by_rank: pd.DataFrame
    confounders: Confounders
    spread: pd.DataFrame
    invasion: pd.DataFrame | None
    notes: list[str]
    s_by_k: pd.DataFrame
    spread_quantiles: pd.DataFrame
    observed_invasion: pd.Series | None
    edge_weights: pd.DataFrame | None
    seed: int
    rank_by_person: pd.DataFrame
    spread_by_person: pd.DataFrame
    links: Links
    credit: str | None

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.people):,} people with k = {self.k}>"


def analyze(
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    seed: int = 0,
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
    seed : int
        Fixes the resamples behind the intervals, and the samples of the invasion threshold.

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
    analyser = Analyser.of(batches, tessellation, k, method, weight, seed)
    return analyser.conclude(batches.map(analyser.measure, workers, client))


class Essentials(NamedTuple):
    """What a summary needs of a batch."""

    tally: Tally
    s_by_k: pd.DataFrame
    returners_by_k: Floats  # the bisector's weight_sums: of everybody, and of the well recorded


class Findings(NamedTuple):
    """All that is kept of a batch."""

    essentials: Essentials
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
    seed: int
    credit: str | None
    is_real: bool

    @classmethod
    def of(
        cls,
        batches: Batches,
        tessellation: gpd.GeoDataFrame | None,
        k: int,
        method: str,
        weight: str,
        seed: int,
    ) -> Self:
        """Check the options of ``analyze``, and find the zones."""
        require_whole("k", k, 1)
        require_whole("seed", seed, 0)
        require_choice("method", method, METHODS)
        territory = territory_for(batches, tessellation)
        notes, credit = batches.attrs.get("public_notes", []), batches.attrs.get(CREDIT)
        has_zones, is_real = tessellation is not None, are_real(batches.attrs)
        return cls(territory, has_zones, k, method, weight, notes, seed, credit, is_real)

    def measure(self, tracks: Tracks) -> Findings:
        """Measure some whole people."""
        zoned = Zoned.of(tracks, self.territory, self.weight)
        return self.findings(zoned, tally(zoned, self.k))

    def measure_essentials(self, tracks: Tracks) -> Essentials:
        """Measure some whole people for a summary alone."""
        zoned = Zoned.of(tracks, self.territory, self.weight)
        return self.essentials(zoned, tally(zoned, self.k))

    def essentials(self, zoned: Zoned, counted: Tally) -> Essentials:
        """Add every measure of a person to a batch's tally."""
        tracks, places, k = zoned.tracks, zoned.places, self.k
        if not len(tracks):
            raise InputError("There are no visits.")
        more = [structure.cohesion_table(places, k), structure.centres_table(places, k)]
        more.append(structure.cluster_table(places, k, structure.CLUSTER_RADII_KM))
        people = pd.concat(
            [counted.people, *(table.set_axis(tracks.users) for table in more)], axis=1
        )
        ratios = s_by_k(places, range(1, MOST_BALANCE_K + 1))
        returners = (ratios > 0.5).to_numpy()
        return Essentials(
            counted._replace(people=people),
            # The bisector's counts add up. The other methods learn from everybody's s_k.
            ratios.loc[:, :MOST_SHARES_K].copy() if self.method == "bisector" else ratios,
            np.stack([weight_sums(weights, returners) for weights in _weighings(people)]),
        )

    def findings(self, zoned: Zoned, counted: Tally) -> Findings:
        """Measure what a batch's tally lacks."""
        tracks, places = zoned.tracks, zoned.places
        return Findings(
            self.essentials(zoned, counted),
            structure.rank_table(tracks, places, 10).astype(np.float32),
            spread_table(tracks, places, 10, self.weight).astype(np.float32),
            links_of(tracks, zoned.zone_of_visit()),
            pd.util.hash_array(tracks.time[tracks.offsets[1:] - 1] + np.diff(places.offsets)),
        )

    def summarise(self, found: Iterable[Essentials]) -> Summary:
        """Add batches up, in the order of their people, as far as the headlines need."""
        summary = self._summed(found, totals := Totals(self.territory))[0]
        totals.report_outside()
        return summary

    def _summed(
        self, found: Iterable[Essentials], totals: Totals
    ) -> tuple[Summary, pd.DataFrame, pd.DataFrame]:
        """Return the summary, the people with their zones as rows, and their s_k."""
        ratios, returners = [], []
        for batch in found:
            totals.add(batch.tally)
            ratios.append(batch.s_by_k)
            returners.append(batch.returners_by_k)
        totals.require_overlap()
        people = classed_by(totals.people(), self.method)
        s_k = pd.concat(ratios).set_axis(people.index)
        with_k = s_k if self.k in s_k else s_k.join(people["s_k"].rename(self.k))
        of_all, of_well_recorded = (
            ReturnerShares(with_k, weights, self.method, sums, self.seed)
            for weights, sums in zip(_weighings(people), np.sum(returners, axis=0), strict=True)
        )
        table = people.drop(columns=["home_lon", "home_lat"]).assign(
            home_zone=self.territory.ids_at(people["home_zone"].to_numpy())
        )
        table.attrs[IS_REAL] = self.is_real
        results, trusted = self._results(table, of_all), table[is_well_recorded(table)]
        if len(trusted) < FEWEST_TO_TEST:
            well_recorded = None
        elif len(trusted) == table["kind"].count():
            well_recorded = results._replace(people=trusted)
        else:
            well_recorded = self._results(trusted, of_well_recorded)
        summary = Summary(
            **results._asdict(),
            k=self.k,
            method=self.method,
            weight=self.weight,
            well_recorded=well_recorded,
        )
        return summary, people, s_k.loc[:, :MOST_SHARES_K].copy()

    def _results(self, people: pd.DataFrame, by_k: ReturnerShares) -> Split:
        return Split(
            people=people,
            returner_share=returner_share(people),
            returner_share_interval=by_k.interval(self.k),
            balance_k=by_k.balance_k(),
            balance_k_interval=by_k.balance_interval(),
            dichotomy=dichotomy_of(people, self.k),
        )

    def conclude(self, found: Iterable[Findings]) -> Analysis:
        """Add batches up, in the order of their people."""
        totals, by_rank, spread, pool = Totals(self.territory), [], [], TripSample()

        def essentials() -> Iterator[Essentials]:
            for batch in found:
                pool.add(batch.links, batch.lots)
                by_rank.append(batch.by_rank)
                spread.append(batch.spread)
                yield batch.essentials

        summary, people, s_k = self._summed(essentials(), totals)
        weights, share = represented(people), summary.returner_share
        shares = {name: shares_table(s_k, name, weights) for name in METHODS}
        invasion = observed_invasion = edges = None
        members, links = pool.members()
        with suppress(InputError):
            pooled, tried = people.iloc[members], [*SHARES, 1 - share]
            table = invasion_table(pooled, links, tried, None, INVASION_SAMPLES, 1, self.seed)
            invasion, observed_invasion = table.iloc[:-1], table.iloc[-1]
            edges = edge_weights(links, represented(pooled).to_numpy(np.float64))
        ranks, spreads = (pd.concat(parts, ignore_index=True) for parts in (by_rank, spread))
        means, quantiles = spread_by_kind(spreads, people)
        return Analysis(
            **vars(summary),
            zones=self.territory.frame.assign(**totals.by_zone(people)),
            shares={name: table for name, table in shares.items() if len(table)},
            by_rank=structure.mean_by_rank(ranks, weights),
            confounders=confounder_tables(people, totals, self.has_zones),
            spread=means,
            invasion=invasion,
            notes=list(self.notes),
            s_by_k=s_k,
            spread_quantiles=quantiles,
            observed_invasion=observed_invasion,
            edge_weights=edges,
            seed=self.seed,
            rank_by_person=ranks,
            spread_by_person=spreads,
            links=links._replace(person=members[links.person]),
            credit=self.credit,
        )


def _weighings(people: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return everybody's weights, and the same with 0 for those who are not well recorded."""
    weights = represented(people).to_numpy(np.float64)
    return weights, weights * is_well_recorded(people).to_numpy()
