"""The report that sets the daily model's days beside a survey's."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from geomob.calibration.days.comparison import SurveyComparison
from geomob.calibration.days.scores import BANDS_KM, HOURS, DayProfile, by_band_and_mode
from geomob.compiled import Floats
from geomob.errors import require_choice
from geomob.measures.laws.entries import Entries
from geomob.modes import MODE_NAMES
from geomob.report import crowds
from geomob.report.charts.plotting import GREY, TOO_FEW, Style, labelled, legend, rival_styles, say
from geomob.report.comparison_words import survey_settings
from geomob.report.page import Page
from geomob.surveys.survey import REPORTED_MINUTES

_ROWS = {
    "home_error_points": "Share at home by hour: mean error in points (0 is best)",
    "departures_overlap": "Departures by hour: overlap (1 is best)",
    "trip_counts_overlap": "Trips in a day: overlap (1 is best)",
    "chains_overlap": "Chains of activities: overlap (1 is best)",
    "ks_trip_km": "Lengths of trips: KS distance (0 is best)",
    "ks_trip_minutes": "Durations of trips: KS distance (0 is best)",
    "ks_stay_minutes": "Stays away from home: KS distance (0 is best)",
    "flows_cpc": "Flows: common part (1 is best)",
    "modes_overlap": "Modes: overlap (1 is best)",
    "modes_by_length_overlap": "Modes by length: overlap (1 is best)",
    "trips_per_day": "Trips a day",
    "median_trip_km": "Median trip (km)",
} | {f"{mode}_share": f"Share of trips: {mode}" for mode in MODE_NAMES}
_MOST_TRIPS, _CHAINS = 8, 8

# One measure's shares, in the survey and then in each model.
Shares = list[tuple[pd.Series, Style]]


def _by_hour(ax: Axes, shares: Shares) -> None:
    for own, style in shares:
        ax.plot(own.index, own, **style)
    ax.set_xticks(HOURS[::4], [f"{hour % 24:02}:00" for hour in HOURS[::4]])
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _cumulative(ax: Axes, shares: Shares) -> None:
    for own, style in shares:
        ax.semilogx(own.index, own, **style)
    ax.set_ylim(0, 1.02)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _side_by_side(count: int, shares: Shares) -> Iterator[tuple[Floats, float, pd.Series, Style]]:
    """Yield where each population's bars stand, and how thick they are."""
    thickness = 0.8 / len(shares)
    for number, (own, style) in enumerate(shares):
        yield np.arange(count) - 0.4 + (number + 0.5) * thickness, thickness, own, style


def _trip_counts(ax: Axes, shares: Shares) -> None:
    for places, width, own, style in _side_by_side(_MOST_TRIPS + 1, shares):
        heights = np.bincount(np.minimum(own.index, _MOST_TRIPS), own, len(places))
        ax.bar(places, heights, width, **style)
    ax.set_xticks(range(_MOST_TRIPS + 1), [*map(str, range(_MOST_TRIPS)), f"{_MOST_TRIPS}+"])
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _chains(ax: Axes, shares: Shares) -> None:
    commonest = shares[0][0].nlargest(_CHAINS).index
    for places, height, own, style in _side_by_side(len(commonest), shares):
        ax.barh(places, own.reindex(commonest, fill_value=0), height, **style)
    ax.set_yticks(range(len(commonest)), commonest)
    ax.invert_yaxis()
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def _modes(ax: Axes, shares: Shares) -> None:
    for places, width, own, style in _side_by_side(len(MODE_NAMES), shares):
        ax.bar(places, own.reindex(MODE_NAMES, fill_value=0), width, **style)
    ax.set_xticks(range(len(MODE_NAMES)), MODE_NAMES)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _modes_by_length(ax: Axes, shares: Shares) -> None:
    """Draw each mode's bands side by side, with an empty place between the modes."""
    bands = len(BANDS_KM)
    keys = [(km, mode) for mode in MODE_NAMES for km in (*BANDS_KM, -1)]
    for places, width, own, style in _side_by_side(len(keys), shares):
        ax.bar(places, [own.get(key, 0) for key in keys], width, **style)
    ticks = {place: f"{km:g}" for place, (km, _) in enumerate(keys) if km >= 0}
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize="small")
    above = ax.secondary_xaxis("top")
    above.set_xticks((bands + 1) * np.arange(len(MODE_NAMES)) + (bands - 1) / 2, MODE_NAMES)
    above.tick_params(length=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _flows(ax: Axes, shares: Shares) -> None:
    (observed, _), *models = shares
    for own, style in models:
        ax.loglog(*observed.align(own, join="inner"), ".", markersize=3, alpha=0.5, **style)
    ends = observed.min(), observed.max()
    ax.plot(ends, ends, color=GREY, linewidth=1)


class _Figure(NamedTuple):
    draw: Callable[[Axes, Shares], None]
    x: str
    y: str
    caption: str


_KM = np.geomspace(0.1, 200, 100)
_MINUTES = np.arange(REPORTED_MINUTES, 721.0, REPORTED_MINUTES)
_SCALES = {"trip_km": _KM, "trip_minutes": _MINUTES[:36], "stay_minutes": _MINUTES}
# The rows that not everybody adds to, or that one person can sway, and what they are made from.
_MADE_FROM = {
    "departures_overlap": "departures",
    "ks_trip_km": "trip_km",
    "ks_trip_minutes": "trip_minutes",
    "ks_stay_minutes": "stay_minutes",
    "flows_cpc": "flows",
    "modes_overlap": "modes",
    "modes_by_length_overlap": "modes_by_length",
    "trips_per_day": "departures",
    "median_trip_km": "trip_km",
}

# By the fields of a DayProfile.
_FIGURES = {
    "at_home": _Figure(_by_hour, "Time", "People", "The share of people at home."),
    "departures": _Figure(_by_hour, "Hour that begins at", "Trips", "When trips leave."),
    "trip_counts": _Figure(_trip_counts, "Trips", "People", "Trips in a day."),
    "chains": _Figure(_chains, "People", "", "The survey's commonest days."),
    "trip_km": _Figure(_cumulative, "Straight line (km)", "Trips at or below", "Lengths of trips."),
    "trip_minutes": _Figure(_cumulative, "Minutes", "Trips at or below", "Durations of trips."),
    "stay_minutes": _Figure(_cumulative, "Minutes", "Stays at or below", "Stays away from home."),
    "flows": _Figure(
        _flows,
        "Observed share of trips",
        "Modelled share of trips",
        "Each pair of zones that five or more people and some agents travel, including a zone with "
        "itself. Of the weaker pairs, only those that chance has raised are seen.",
    ),
    "modes": _Figure(_modes, "", "Trips", "How trips are made. A car is its driver's."),
    "modes_by_length": _Figure(
        _modes_by_length,
        "Straight line, from (km)",
        "Trips",
        "Shares of all trips, by mode and length. The survey has no bar for under five people.",
    ),
}


def compared_days(comparison: SurveyComparison, ax: Axes | None, measure: str) -> Axes:
    """Draw one measure in the survey and in each model."""
    require_choice("measure", measure, DayProfile._fields)
    figure, profiles = _FIGURES[measure], comparison.profiles
    ax = labelled(ax, figure.x, figure.y)
    if getattr(profiles["observed"], measure).empty:
        return say(ax, "Not in the survey")
    shares = {name: getattr(own, measure) for name, own in profiles.items()}
    shares["observed"] = _of_crowds(comparison, measure)
    if not shares["observed"].any():
        return say(ax, TOO_FEW)
    if (steps := _SCALES.get(measure)) is not None:
        for name, own in shares.items():
            shares[name] = own.cumsum().reindex(steps, method="ffill").fillna(0)
    figure.draw(ax, list(zip(shares.values(), rival_styles(profiles), strict=True)))
    return legend(ax)


def _of_crowds(comparison: SurveyComparison, measure: str) -> pd.Series:
    """Return the survey's shares, as far as crowds make them. The models' agents are nobody."""
    if measure == "at_home":
        shares, everybody = comparison.profiles["observed"].at_home, comparison.answers["chains"]
        return pd.Series(crowds.stepped_shares(shares, everybody.weights, 0), shares.index)
    told = comparison.answers[measure]
    person, values, weights = (column[pd.notna(told.values)] for column in told)
    if measure in _SCALES:
        scale = _SCALES[measure]
        bins = crowds.bins(Entries(person, np.searchsorted(scale, values), weights))
        return pd.Series(bins.amount / bins.amount.sum(), np.append(scale, np.inf)[bins.high - 1])
    if measure == "modes_by_length":
        return _bands_of_crowds(Entries(person, values, weights), _of_crowds(comparison, "modes"))
    if measure == "trip_counts":
        values = values.clip(max=_MOST_TRIPS)
    keys, names = pd.factorize(values, sort=True)
    shares = crowds.shares(Entries(person, keys, weights))
    shares = shares.set_axis(names[shares.index])
    return shares.reindex(HOURS, fill_value=0.0) if measure == "departures" else shares


def _bands_of_crowds(told: Entries, modes: pd.Series) -> pd.Series:
    """Split each mode's share by length, so that what its bars leave of it is a crowd's too."""
    person, keys, weights = map(np.asarray, told)
    parts = []
    for number, share in enumerate(modes.reindex(MODE_NAMES)):
        own = keys % len(MODE_NAMES) == number
        parts.append(share * crowds.shares(Entries(person[own], keys[own], weights[own])))
    return by_band_and_mode(pd.concat(parts).dropna())


def _shown_scores(comparison: SurveyComparison) -> pd.DataFrame:
    """Write the scores that have a crowd behind them."""
    table = comparison.table.dropna(how="all")
    for row, measure in _MADE_FROM.items():
        person, values, weights = comparison.answers[measure]
        if not crowds.speaks_for_crowds(Entries(person, 0 * person, weights * pd.notna(values))):
            table = table.drop(row, errors="ignore")
    if len(rows := table.index[table.index.str.endswith("_share")]):
        table.loc[rows, "observed"] = _of_crowds(comparison, "modes").add_suffix("_share")
    # In full, the median would be the length of somebody's trip.
    formats = {row: "{:.1f}" if row == "median_trip_km" else "{:.3f}" for row in table.index}
    cells = {row: own.map(formats[row].format, na_action="ignore") for row, own in table.iterrows()}
    return pd.DataFrame(cells).T.fillna("").rename(_ROWS)


def survey_page(comparison: SurveyComparison) -> Page:
    """Lay out the scores, and a figure of each measure that the survey has."""
    page, observed = Page("Simulated days against a travel survey"), comparison.profiles["observed"]

    def draw(*measures: str, wide: bool = False) -> None:
        for name in measures:
            if len(getattr(observed, name)):
                figure = partial(compared_days, comparison, measure=name)
                page.figure(figure, _FIGURES[name].caption, wide)

    page.section(
        "Scores",
        "The floor is what one half of the survey scores against the other. A model that comes "
        "near it is as close as a survey of this size can show. People count by their weights.",
    )
    page.table(_shown_scores(comparison))
    page.section("The day")
    draw("at_home", "departures", "trip_counts")
    page.section("Chains of activities")
    draw("chains", wide=True)
    page.section("Trips and stays", "Durations are rounded to five minutes, as people report them.")
    draw("trip_km", "trip_minutes", "stay_minutes")
    if len(observed.modes):
        page.section("Modes", "Trips whose mode is unknown, or none of these, do not count here.")
        draw("modes")
        draw("modes_by_length", wide=True)
    if len(observed.flows):
        page.section("Flows", "Only trips with both ends in the zones count here.")
        draw("flows", wide=True)
    page.section("How people are hidden", crowds.IN_WORDS)
    if comparison.settings:
        page.section("The sample and the settings")
        page.items(survey_settings(comparison))
    return page
