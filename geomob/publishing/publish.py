"""``publish``: reduce records once, add the noise, and work all else out from the noisy counts."""

import math
from collections.abc import Mapping
from typing import Unpack

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, log, require_between
from geomob.frames import takes_arrow
from geomob.measures.sums import RunningSums, add_sums
from geomob.notices import IS_REAL, NOT_PEOPLE, credit_in, with_credits
from geomob.options import with_options
from geomob.publishing import flows
from geomob.publishing.denoising import rounded
from geomob.publishing.fitting import fitted, visit_counts
from geomob.publishing.noise import Budget, Noisy, open_dp
from geomob.publishing.options import LEAST_EPSILON, MOST_EPSILON, MOST_ZONES, PublishOptions
from geomob.publishing.people import people_by_zone, people_in
from geomob.publishing.release import Release
from geomob.publishing.statistics import STATISTICS, Bins, reduced
from geomob.publishing.words import warnings_of
from geomob.records.batches import Batches, Visits
from geomob.records.locating import as_points, is_log, lacks_locations, sample_of
from geomob.records.other_names import with_our_names
from geomob.records.sites import CELLS_MOVED
from geomob.records.steps import LOG_GUESSED
from geomob.records.table import Tracks, check_visits
from geomob.resources import stage, with_serial_algebra
from geomob.territory.territory import Territory, Zones, territory_of


@stage("Making the release")
@with_serial_algebra()
@takes_arrow
@with_options
def publish(visits: Visits, zones: Zones, **options: Unpack[PublishOptions]) -> Release:
    """Make zones, flows and a model from records, under differential privacy for each person.

    With or without all the records of any one ``user``, every release is about as likely: within
    a factor of ``exp(epsilon)``. Each call draws new noise, and the epsilons of calls add up.
    It needs the ``private`` extra.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Visits, or batches of whole people, which are read once. Each person counts as one.
        A GPS log must have been through ``prepare``.
    zones : GeoDataFrame or Region
        Public polygons, which were not made from these records. Any relevance must be public too,
        and helps to tell small counts from noise.

    Returns
    -------
    Release
        For ``write_release``, ``write_report``, ``headlines`` and ``simulate``.

    Notes
    -----
    Each person adds at most a fixed bound to each of 13 tables of whole counts. Trips between pairs
    of zones take 44% of epsilon, with up to 5 trips spread over the person's records. Visits to
    zones take 16%, with 8 visits. Eleven histograms, such as of radii, jumps, waits and hours, take
    40%, with 1 value or 4 moves or visits. OpenDP adds discrete Laplace noise to every cell, the
    empty ones too. All else follows from those noisy counts, and holds no dates.

    Small counts are drawn towards those of similar zones, and flows towards gravity and the
    opposite direction, so that noise does not fill the empty pairs. Flows are then scaled up to the
    noisy number of all trips. Their ``noise`` includes the luck of which trips were picked and the
    error of that scaling, but not the lean towards those who travel little. Beyond 283 zones, only
    the 40,000 likeliest pairs are listed. A warning is given if under half of the people or trips
    are in counts of over three times their noise.

    The mixed model is fitted to the histograms. Its people stand at their zones' anchors, and any
    number of them may be shared at no cost in epsilon.

    Examples
    --------
    >>> release = geomob.publish(visits, zones, epsilon=1)
    >>> list(release.flows.columns)
    ['origin', 'destination', 'flow', 'noise']
    >>> len(geomob.simulate(release.zones, release.model, agents=10, steps=9))
    100
    """
    epsilon, workers = options["epsilon"], options["workers"]
    bins, budget = Bins.of(checked_zones(zones, epsilon)), Budget(epsilon)
    batches = Batches(visits, _as_given)
    noisy, pairs, by_zone = _noisy_counts(batches, bins, budget, workers)
    attrs = with_credits(credit_in(bins.territory.frame.attrs), *credit_in(batches.attrs).values())
    release = _release(noisy, pairs, by_zone, bins, attrs | {IS_REAL: False}, epsilon, workers)
    for warning in release.warnings:
        log.warning(warning)
    return release


def checked_zones(zones: Zones | None, epsilon: float) -> Territory:
    """Refuse, before any record is read, what could not give a release, or a private one."""
    require_between("epsilon", epsilon, LEAST_EPSILON, MOST_EPSILON)
    open_dp()
    if zones is None:
        raise InputError("A release needs public `zones`, such as municipalities.")
    territory = territory_of(zones)
    if territory.is_points or territory.frame.attrs.get(IS_REAL):
        what = "points, which are usually" if territory.is_points else "made from"
        raise InputError(
            f"These `zones` are {what} the records' own places, and a release shows its zones as "
            "they are. Give public polygons, such as municipalities or the cells of tessellate."
        )
    if not 2 <= len(territory) <= MOST_ZONES:
        raise InputError(
            f"A release takes from 2 to {MOST_ZONES:,} `zones`, not {len(territory):,}. Make cells "
            "of a fitting size with tessellate."
        )
    return territory.apart()


def _as_given(visits: pd.DataFrame) -> Tracks:
    """Check visits, and guess nothing that would let one person change how the others count."""
    if visits.attrs.get(CELLS_MOVED):
        raise InputError(
            "Some cells were moved to the first that was seen at their mast, so one person could "
            "move the others. Read the records with `cells_apart`."
        )
    if visits.attrs.get(LOG_GUESSED):
        raise InputError(
            "These records look like a GPS log. One busy person could sway that guess, so a "
            "release does not make it. Set `stops` to both, or to none if each row is a visit."
        )
    if visits.attrs.get(NOT_PEOPLE) and visits.attrs.get(IS_REAL, True):
        raise InputError(
            "These users are vehicles, or agents among real places, so the guarantee would not be "
            "for people. If each is a real person, name their column as `user`."
        )
    if not lacks_locations(visits := with_our_names(visits)):
        return check_visits(visits)
    tracks = as_points(visits)
    if "duration" not in visits and is_log(sample_of(tracks)):
        raise InputError(
            "These records look like a GPS log, whose fixes are not visits. Pass them through "
            "prepare first, with `stops` set to both, or to none if each row is a visit."
        )
    return tracks


def _noisy_counts(
    batches: Batches, bins: Bins, budget: Budget, workers: int | None
) -> tuple[dict[str, Noisy], flows.Pairs, Floats]:
    """No exact count leaves this function."""
    territory = bins.territory
    sizes = {"zones": len(territory)} | {name: len(own) + 1 for name, own in bins.limits.items()}
    sums, trips = dict.fromkeys(sizes, add_sums([])), 0.0
    with RunningSums() as by_pair:
        for part in filter(None, batches.map(lambda own: reduced(own, bins), workers)):
            by_pair.add(part["flows"])
            trips += part["flows"].amounts.sum()
            sums = {name: add_sums([own, part[name]]) for name, own in sums.items()}
        noisy = {name: budget.spend(name, sums[name].at(np.arange(sizes[name]))) for name in sizes}
        by_zone = people_by_zone(noisy["zones"], territory, people_in(noisy)[0])
        pairs = flows.Pairs.of(territory, by_zone)
        listed = by_pair.at(pairs.keys(len(territory)))
    noisy["flows"] = budget.spend("flows", np.append(listed, trips - listed.sum()))
    return {name: noisy[name] for name in STATISTICS}, pairs, by_zone


def _release(
    noisy: dict[str, Noisy],
    pairs: flows.Pairs,
    by_zone: Floats,
    bins: Bins,
    attrs: dict[str, object],
    epsilon: float,
    workers: int | None,
) -> Release:
    territory, (people, people_noise) = bins.territory, people_in(noisy)
    zone_noise = noisy["zones"].noise / STATISTICS["zones"].bound
    zones = territory.frame.rename(columns={own: f"{own}_input" for own in ("relevance", "noise")})
    zones = zones.assign(relevance=by_zone, noise=rounded(zone_noise))
    table, trips_noise, unlisted_share = flows.flows_of(pairs, noisy, bins)
    zones.attrs, table.attrs = dict(attrs), dict(attrs)
    assert math.fsum(own.epsilon for own in noisy.values()) <= epsilon
    return Release(
        zones=zones,
        flows=table,
        model=fitted(noisy, bins, Territory(zones), workers),
        people=round(people),
        people_noise=round(people_noise),
        trips_noise=round(trips_noise),
        epsilon=epsilon,
        budget=_budget_table(noisy),
        histograms=_histograms(noisy, bins),
        unlisted_share=unlisted_share,
        warnings=warnings_of(zones, table, people, people_noise, unlisted_share),
        _visits=visit_counts(noisy["visits"], bins.limits["visits"], 1000),
    )


def _budget_table(noisy: Mapping[str, Noisy]) -> pd.DataFrame:
    rows = {
        name: (STATISTICS[name].meaning, own.epsilon, STATISTICS[name].bound, own.noise)
        for name, own in noisy.items()
    }
    columns = ["meaning", "epsilon", "bound", "noise"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("statistic")


def _histograms(noisy: Mapping[str, Noisy], bins: Bins) -> pd.DataFrame:
    tables = [
        pd.DataFrame({"statistic": name, "up_to": np.append(limits, np.inf)}).assign(
            count=noisy[name].counts.astype(np.int64), noise=rounded(noisy[name].noise)
        )
        for name, limits in bins.limits.items()
    ]
    return pd.concat(tables, ignore_index=True)
