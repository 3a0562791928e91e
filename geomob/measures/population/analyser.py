"""The whole analysis of the supplement to Pappalardo et al. (2015), in one pass over the people."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats
from geomob.errors import InputError
from geomob.measures.options import METHODS, AnalysisOptions, InvasionOptions
from geomob.measures.people import structure
from geomob.measures.people.activity import Split, is_well_recorded
from geomob.measures.people.balance import MOST_BALANCE_K, ReturnerShares
from geomob.measures.people.classes import shares_table
from geomob.measures.people.dichotomy import FEWEST_TO_TEST, dichotomy_of
from geomob.measures.people.profiles import classed_by, s_by_k
from geomob.measures.people.spread import spread_by_kind, spread_table
from geomob.measures.population.analysis import MOST_SHARES_K, Analysis, Summary
from geomob.measures.population.invasion import SHARES, edge_weights, invasion_table
from geomob.measures.population.locations import confounder_tables, territory_for
from geomob.measures.population.network import Links, TripSample, links_of
from geomob.measures.population.totals import Tally, Totals, Zoned, tally
from geomob.measures.resampling import weight_sums
from geomob.measures.risk.exposure import Located, exposure_of, known_for
from geomob.measures.weighting import represented, returner_share
from geomob.notices import CREDIT, IS_REAL, are_real
from geomob.options import picked, with_options
from geomob.records.batches import Batches, Visits
from geomob.records.table import Tracks
from geomob.resources import stage
from geomob.territory.territory import Zones, clock_of

INVASION_SAMPLES = 100


@stage("Analysing")
@with_options
def analyze(
    visits: Visits, tessellation: Zones | None = None, **options: Unpack[AnalysisOptions]
) -> Analysis:
    """Take every measure of the supplement at once, for ``write_report`` and the figures.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        Zones to total by. Without them, the visits' own locations serve.

    Returns
    -------
    Analysis
        Tables of people, zones and the population.

    Notes
    -----
    The ``method`` is used throughout: for the balance k, the transitions and the confounders.

    Thin records show too many returners, and can show two peaks, so the headlines make the check of
    Note 6. If over 5% of those classed have under 50 visits, they go by the people with 50 or more,
    and claim a dichotomy only among those. They claim none if the less and the more active half of
    them differ in their share of returners by 10 points and three standard errors. With under 20
    such people they give everybody's share, with a caution. The other attributes, the map and the
    figures count everybody.

    **The share's interval** is a Bayesian bootstrap of 10,000 resamples, in which each class's
    total of ``represents`` is drawn from the gamma distribution with the same mean and variance.
    Each resample has one imaginary person too, who has the largest weight and is a returner half of
    the time. For equal weights that gives the mid-p interval, which does not shrink to nothing when
    a small sample is all of one class. The SVM and EM learn their split again from 60 resamples of
    up to 2,000 people, and the interval widens if the share varies more among those.

    **The balance k's interval** goes down from the estimate for as long as the share's interval
    reaches one half, and up to the least k at which all of it is at or above one half. As k is
    whole, it covers the truth more often than it claims.

    **The dip test** (Hartigan and Hartigan 1985) leaves out people with no more than k locations of
    any weight, whose s_k is 1 by definition. Equal values would pass for a peak, so they are spread
    halfway to their neighbours, by at most 0.05. It runs on evenly spaced quantiles of s_k,
    weighted by ``represents``. Their number is the effective number of people, (Σw)² / Σw², up to
    50,000. The p-value is interpolated in a table of the dips of uniform samples, and is never
    under 0.0001.

    Among very many people even a ripple is significant, so two peaks need a valley as well as p <
    0.05. In a histogram with bars 0.1 wide, some bar between the highest on each side of s_k = ½
    must be at most 0.8 times as high as the lower of those.

    Examples
    --------
    >>> geomob.analyze(visits, zones).people.shape
    (100, 20)
    """
    batches = Batches(visits)
    analyser = Analyser(batches, tessellation, options)
    return analyser.conclude(batches.map(analyser.measure, options["workers"], options["client"]))


class Essentials(NamedTuple):
    """What a summary needs of a batch."""

    tally: Tally
    s_by_k: pd.DataFrame
    returners_by_k: Floats  # the bisector's weight_sums: of everybody, and of the well recorded
    located: Located | None  # for the risk


class Findings(NamedTuple):
    """All that is kept of a batch."""

    essentials: Essentials
    by_rank: pd.DataFrame
    spread: pd.DataFrame
    links: Links
    lots: Array  # who is in the pool for the invasion threshold: those with the least


class Analyser:
    """Measures batches, in any thread or process, and draws an analysis from the findings."""

    def __init__(self, batches: Batches, zones: Zones | None, options: AnalysisOptions) -> None:
        self.known, self.workers = known_for(options), options["workers"]
        self.timezone = clock_of(zones, None)
        self.territory = territory_for(batches, zones)
        self.has_zones = zones is not None  # or else the territory is the visits' own locations
        self.k, self.method, self.weight = options["k"], options["method"], options["weight"]
        self.seed, self.is_real = options["seed"], are_real(batches.attrs)
        self.notes, self.credit = batches.attrs.get("public_notes", []), batches.attrs.get(CREDIT)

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
            Located.of(zoned) if self.known else None,
        )

    def findings(self, zoned: Zoned, counted: Tally) -> Findings:
        """Measure what a batch's tally lacks."""
        tracks, places = zoned.tracks, zoned.places
        return Findings(
            self.essentials(zoned, counted),
            structure.rank_table(tracks, places, 10).astype(np.float32),
            spread_table(tracks, places, 10, self.weight).astype(np.float32),
            links_of(zoned),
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
        ratios, returners, located = [], [], list[Located]()
        for batch in found:
            totals.add(batch.tally)
            ratios.append(batch.s_by_k)
            returners.append(batch.returners_by_k)
            located += [batch.located] if batch.located else []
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
        exposure = None
        if self.known:
            table["risk"], exposure = exposure_of(
                located, self.known, self.has_zones, self.timezone, self.workers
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
            risk=exposure,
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
            sampling = picked(InvasionOptions, {"samples": INVASION_SAMPLES, "seed": self.seed})
            table = invasion_table(pooled, links, tried, sampling)
            invasion, observed_invasion = table.iloc[:-1], table.iloc[-1]
            edges = edge_weights(links, represented(pooled).to_numpy(np.float64))
        ranks, spreads = (pd.concat(parts, ignore_index=True) for parts in (by_rank, spread))
        means, quantiles = spread_by_kind(spreads, people)
        zones = self.territory.frame.assign(**totals.by_zone(people))
        if self.is_real:  # Their exact totals would go into any map that is made with them.
            zones.attrs = zones.attrs | {IS_REAL: True}
        return Analysis(
            **vars(summary),
            zones=zones,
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
