"""Score a simulation's runs against the observed people, beside what chance alone leaves."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from geomob.calibration.comparing.intervals import Estimate, Gaps, of_distance, of_spread, of_value
from geomob.calibration.comparing.laws import common_motifs, law_shares, law_values
from geomob.calibration.population import Population
from geomob.calibration.signature import SCORED, Sample, ks_distance, weighted_ks_distance
from geomob.compiled import Floats, Ints
from geomob.flows.table import common_part_of
from geomob.measures.laws.entries import as_shares
from geomob.measures.resampling import HALVES, Draws, ungrouped
from geomob.measures.sums import Sums, sums_of
from geomob.territory.territory import Territory

# With fewer, resamples are so alike that their intervals would be far too narrow.
FEWEST_FOR_INTERVALS = 10

_QUANTILES = np.linspace(0, 1, 129)
_MOST_SPLITS, _VISITS_IN_ALL_SPLITS = 20, 2_000_000


class Scored(NamedTuple):
    """What is kept of a run. Arrays have a row for everybody, and then one for each draw."""

    people: int
    distances: dict[str, float]
    cumulative: dict[str, Floats]
    shares: dict[str, Floats]
    values: dict[str, Floats]
    by_location: dict[str, Floats]
    laws: dict[str, Sums]


class Judge:
    """The observed people, resampled once for all the simulations."""

    def __init__(self, truth: Population, seed: int) -> None:
        self._truth, self._seed = truth, seed
        self._edges = {name: _edges(truth.distributions[name]) for name in truth.samples}
        self._motifs = common_motifs(truth.laws)
        self.observed = self._describe(truth)

    def _describe(self, own: Population) -> Scored:
        draws = Draws.with_replacement(own.measured, self._seed)
        return Scored(
            people=own.measured,
            distances={},
            cumulative={
                name: _cumulative(own.samples[name], edges, draws)
                for name, edges in self._edges.items()
            },
            shares=law_shares(own.laws, draws, self._motifs),
            values=own.classes | law_values(own.laws, draws),
            by_location={},
            laws={name: ungrouped(grouped) for name, grouped in own.laws.items()},
        )

    def score(self, run: Population, is_first: bool) -> Scored:
        """Measure one run. Halves are slow to score by location, so only the first run's are."""
        a, b = self._truth.distributions, run.distributions
        located = (_by_location(own, self._seed, HALVES * is_first) for own in (self._truth, run))
        pairs = zip(*located, strict=True)
        rows = np.array([_location_scores(*pair) for pair in pairs]).T
        return self._describe(run)._replace(
            distances={name: ks_distance(a[name], b[name]) for name in self._edges},
            by_location=dict(zip(_LOCATION_ROWS, rows, strict=True)),
        )

    def own_values(self) -> dict[str, Estimate]:
        """Return the rows that the observed people have too."""
        values, people = self.observed.values, self.observed.people
        return _if_enough({name: of_value(own, people) for name, own in values.items()}, people)

    def rows(self, runs: list[Scored]) -> dict[str, Estimate]:
        """Average a simulation's runs into the rows of the table."""
        seen, first = self.observed, runs[0]
        exact = {name: fmean(run.distances[name] for run in runs) for name in self._edges}
        gaps = {
            name: Gaps(shares - np.array([run.cumulative[name] for run in runs]), True)
            for name, shares in seen.cumulative.items()
        }
        ks = {f"ks_{name}": of_distance([gaps[name]], exact[name]) for name in gaps}
        mean = of_distance([gaps[name] for name in SCORED], fmean(exact[name] for name in SCORED))
        rows = {f"ks_{name}": ks[f"ks_{name}"] for name in SCORED} | {"mean_ks": mean} | ks
        for name, halves in first.by_location.items():
            rows[name] = of_spread(np.mean([run.by_location[name][0] for run in runs]), halves[1:])
        values = {
            name: of_value(
                _mean_of_known(np.array([run.values[name] for run in runs])), first.people
            )
            for name in seen.values
        }
        rows |= {name: values[name] for name in self._truth.classes}
        for name, shares in seen.shares.items():
            apart = of_distance([Gaps(shares - np.array([r.shares[name] for r in runs]), False)])
            rows[name] = Estimate(1 - apart.value, 1 - apart.high, 1 - apart.low)
        return _if_enough(rows | values, min(seen.people, first.people))

    def ks_floors(self, agents: int, starts: Ints | None, territory: Territory) -> dict[str, float]:
        """Estimate each KS distance of the people from so many agents of a true model.

        Two halves of the people are two samples of the true model. The distance between samples
        of a and b people goes as sqrt(1/a + 1/b), which scales theirs to the sizes that are really
        compared. If agents are matched to people, with these ``starts``, then so are the halves.
        """
        people, samples = self._truth.people, self._truth.samples
        visits, count = people["visits"].to_numpy(), len(people)
        if count < 2:
            return {}
        scale = np.sqrt((1 / count + 1 / agents) / (2 / (count // 2)))
        rng, distances = np.random.default_rng(self._seed), []
        for _ in range(np.clip(_VISITS_IN_ALL_SPLITS // visits.sum(), 1, _MOST_SPLITS)):
            chosen = rng.permutation(count)[: count // 2 * 2]
            if starts is not None:
                chosen = chosen[_alike_together(visits[chosen], starts[chosen], territory)]
            halves = rng.permuted(chosen.reshape(-1, 2), axis=1).T
            a, b = (np.isin(np.arange(count), half) for half in halves)
            distances.append([ks_distance(s.among(a), s.among(b)) for s in samples.values()])
        means = dict(zip(samples, scale * np.mean(distances, axis=0), strict=True))
        rows = {f"ks_{name}": mean for name, mean in means.items()}
        return rows | {"mean_ks": float(np.mean([means[name] for name in SCORED]))}

    def overlap_floors(self, agents: int) -> dict[str, float]:
        """Estimate each overlap for so many agents of a true model, from the people's own noise."""
        if (people := self.observed.people) < 2:
            return {}
        scale = np.sqrt((1 + people / agents) * people / (people - 1))
        return {
            name: np.maximum(1 - scale * _mean_of_known(np.abs(own[1:] - own[0]).sum(1) / 2), 0)
            for name, own in self.observed.shares.items()
        }


def _alike_together(visits: Ints, starts: Ints, territory: Territory) -> Ints:
    """Order people by their number of visits, and then by start: what matched agents copy."""
    lon, lat = (axis[starts] for axis in territory.anchors)
    band_size = 2 * round(np.sqrt(len(visits)) / 2)
    band = np.searchsorted(np.sort(visits), visits) // band_size
    return np.lexsort((lon, lat, band))


def _if_enough(rows: dict[str, Estimate], people: int) -> dict[str, Estimate]:
    if people >= FEWEST_FOR_INTERVALS:
        return rows
    return {name: Estimate(estimate.value) for name, estimate in rows.items()}


def _mean_of_known(values: Floats) -> Floats:
    known = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(known, known, np.nan)


def _edges(ordered: Floats) -> Floats:
    """Return where to read a cumulative distribution: at quantiles, and just below its steps."""
    if not len(ordered):
        return ordered
    edges, ties = np.unique(np.quantile(ordered, _QUANTILES, method="lower"), return_counts=True)
    return np.union1d(edges, np.nextafter(np.append(edges[0], edges[ties > 1]), -np.inf))


def _cumulative(sample: Sample, edges: Floats, draws: Draws) -> Floats:
    counts = draws.counts(sample.person, np.searchsorted(edges, sample.values), len(edges) + 1)
    return as_shares(counts).cumsum(axis=1)


_LOCATION_ROWS = ("ks_visits_per_location", "ks_homes_per_location", "flows_cpc")


class _Located(NamedTuple):
    """How many locations have each number of visits and of homes, and the flows as shares."""

    visits: Sums
    homes: Sums
    flows: Sums


def _by_location(own: Population, seed: int, halves: int) -> Iterator[_Located]:
    """Total everybody by location, and then some halves of them."""
    draws = Draws.halves(len(own.people), seed)
    for draw in range(halves + 1):
        visits, homes, flows = (draws.only(own.by_zone[name], draw) for name in _Located._fields)
        visits, homes = (sums_of(sums.amounts.astype(np.int64)) for sums in (visits, homes))
        yield _Located(visits, homes, Sums(flows.keys, flows.amounts / flows.amounts.sum()))


def _location_scores(a: _Located, b: _Located) -> tuple[float, float, float]:
    common = np.nan_to_num(common_part_of(a.flows, b.flows))
    return weighted_ks_distance(a.visits, b.visits), weighted_ks_distance(a.homes, b.homes), common
