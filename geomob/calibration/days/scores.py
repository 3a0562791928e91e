"""Describe a population's days, and score one description against another."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.calibration.days.zones import zone_pairs
from geomob.calibration.signature import weighted_ks_distance
from geomob.compiled import Array, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.modes import MODE_NAMES, NO_MODE
from geomob.surveys.survey import DIARY_BEGINS, DIARY_ENDS, REPORTED_MINUTES, Survey
from geomob.territory.territory import Territory

HOURS = np.arange(DIARY_BEGINS, DIARY_ENDS, 60) // 60
# Each band of straight lengths begins at one of these, and the last has no end.
BANDS_KM = np.array([0, 0.5, 1, 2, 5, 10])


class WeightedValues(NamedTuple):
    """The values of one measure, which may be unknown, with the row and weight of their people."""

    person: Ints
    values: Array
    weights: Floats


class DayProfile(NamedTuple):
    """What a survey's people do. Each Series holds shares, which but for ``at_home`` sum to 1."""

    at_home: pd.Series  # by hour
    departures: pd.Series  # by hour
    trip_counts: pd.Series  # of people, by their trips
    chains: pd.Series  # of people, by their day, such as "home-work-home"
    trip_km: pd.Series
    trip_minutes: pd.Series
    stay_minutes: pd.Series  # away from home
    flows: pd.Series  # by pair of zones
    modes: pd.Series  # by the mode's name
    modes_by_length: pd.Series  # by the km at which a band begins, and the mode's name

    def summary(self) -> dict[str, float]:
        """Return the figures that need nothing to be compared with."""
        trips = float(self.trip_counts @ self.trip_counts.index)
        shares = self.modes.reindex(MODE_NAMES, fill_value=0.0 if len(self.modes) else np.nan)
        figures = {"trips_per_day": trips, "median_trip_km": _median(self.trip_km)}
        return figures | shares.add_suffix("_share").to_dict()

    def scores(self, observed: "DayProfile") -> dict[str, float]:
        """Measure how near these days are to observed ones."""
        return {
            "home_error_points": 100 * float((self.at_home - observed.at_home).abs().mean()),
            "departures_overlap": _overlap(self.departures, observed.departures),
            "trip_counts_overlap": _overlap(self.trip_counts, observed.trip_counts),
            "chains_overlap": _overlap(self.chains, observed.chains),
            "ks_trip_km": _ks(self.trip_km, observed.trip_km),
            "ks_trip_minutes": _ks(self.trip_minutes, observed.trip_minutes),
            "ks_stay_minutes": _ks(self.stay_minutes, observed.stay_minutes),
            "flows_cpc": _overlap(self.flows, observed.flows),
            "modes_overlap": _overlap(self.modes, observed.modes),
            "modes_by_length_overlap": _overlap(self.modes_by_length, observed.modes_by_length),
        }


def day_profile(survey: Survey, territory: Territory | None) -> DayProfile:
    """Describe diaries, by their people's weights."""
    shares = {name: _shares(own) for name, own in day_values(survey, territory).items()}
    shares["departures"] = shares["departures"].reindex(HOURS, fill_value=0.0)
    shares["modes_by_length"] = by_band_and_mode(shares["modes_by_length"])
    at_home = pd.Series(share_at_home(survey, 60 * HOURS.astype(np.float64)), HOURS)
    return DayProfile(at_home, **shares)


def day_values(survey: Survey, territory: Territory | None) -> dict[str, WeightedValues]:
    """Return what each field of a ``DayProfile`` but ``at_home`` is counted from."""
    trips, person, left = survey.trips, survey.person_of_trip, survey.departures
    weights, everybody = survey.people["weight"].to_numpy(np.float64), np.arange(len(survey.people))
    stays = np.roll(left, -1) - left - trips["minutes"].to_numpy()
    is_stay = ~np.roll(survey.is_first, -1) & (trips["to_activity"] != "home").to_numpy()
    pairs = zone_pairs(survey, territory)
    mode, km = trips["mode"].cat.codes.to_numpy(), trips["km"].to_numpy()
    band = np.searchsorted(BANDS_KM, km, "right") - 1
    has_mode, has_both = mode != NO_MODE, (mode != NO_MODE) & ~np.isnan(km)
    found = {
        "departures": (person, (left // 60 - HOURS[0]) % 24 + HOURS[0]),
        "trip_counts": (everybody, np.bincount(person, minlength=len(everybody))),
        "chains": (everybody, _chains(survey)),
        "trip_km": (person, km),
        "trip_minutes": (person, _as_reported(trips["minutes"].to_numpy())),
        "stay_minutes": (person[is_stay], _as_reported(stays[is_stay])),
        "flows": (person[pairs != NOWHERE], pairs[pairs != NOWHERE]),
        "modes": (person[has_mode], np.array(MODE_NAMES, object)[mode[has_mode]]),
        "modes_by_length": (person[has_both], (band * len(MODE_NAMES) + mode)[has_both]),
    }
    return {name: WeightedValues(who, own, weights[who]) for name, (who, own) in found.items()}


def by_band_and_mode(shares: pd.Series) -> pd.Series:
    """Label shares that are keyed as ``day_values`` keys the modes by length."""
    labels = pd.MultiIndex.from_product([BANDS_KM, MODE_NAMES], names=["from_km", "mode"])
    return shares.set_axis(labels[shares.index.to_numpy(np.int64)])


def _as_reported(minutes: Floats) -> Floats:
    """People report times to five minutes, so finer differences are not the model's fault.

    Halves go down, so that the share at or below 5 is exactly that at or below 7.5.
    """
    return REPORTED_MINUTES * np.ceil(minutes / REPORTED_MINUTES - 0.5) + 0.0  # never -0


def share_at_home(survey: Survey, minutes: Floats) -> Floats:
    """Return the share at home at some times. Whoever leaves or arrives just then counts half."""
    people, weights, left = survey.people, survey.trip_weights, survey.departures
    arrives = (survey.trips["to_activity"] == "home").to_numpy()
    at_first = people["starts_at_home"].to_numpy(np.bool_)
    leaves = np.where(survey.is_first, at_first[survey.person_of_trip], np.roll(arrives, 1))
    times = np.append(left, left + survey.trips["minutes"].to_numpy())
    order = np.argsort(times)
    sums = np.append(0, np.cumsum(np.append(-weights * leaves, weights * arrives)[order]))
    before, after = (
        sums[np.searchsorted(times[order], minutes, side)] for side in ("left", "right")
    )
    return (people["weight"][at_first].sum() + (before + after) / 2) / people["weight"].sum()


def _chains(survey: Survey) -> Array:
    chains = np.where(survey.people["starts_at_home"], "home", "away").astype(object)
    steps = ("-" + survey.trips["to_activity"].astype(str)).to_numpy(object)
    np.add.at(chains, survey.person_of_trip, steps)
    return chains


def _shares(measure: WeightedValues) -> pd.Series:
    sums = pd.Series(measure.weights).groupby(measure.values).sum()
    return sums / sums.sum()


def _overlap(a: pd.Series, b: pd.Series) -> float:
    """Return the common part of two distributions, which for flows is their CPC."""
    return float(np.minimum(*a.align(b, fill_value=0)).sum()) if len(a) and len(b) else np.nan


def _ks(a: pd.Series, b: pd.Series) -> float:
    return weighted_ks_distance(*((own.index.to_numpy(), own.to_numpy()) for own in (a, b)))


def _median(shares: pd.Series) -> float:
    return float(shares.index[np.searchsorted(shares.cumsum(), 0.5)]) if len(shares) else np.nan
