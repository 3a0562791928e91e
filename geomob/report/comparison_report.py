"""The report that sets simulations beside observed people."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomob.calibration.comparing.result import FIRST_LAW, Comparison
from geomob.calibration.days.comparison import SurveyComparison
from geomob.compiled import Floats
from geomob.errors import require_choice
from geomob.measures.laws.entries import Entries
from geomob.measures.laws.timing import MAX_HOURS
from geomob.measures.laws.visitation import CELLS
from geomob.measures.resampling import entries_of
from geomob.measures.sums import Sums
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import comparison_words as words
from geomob.report import crowds
from geomob.report.charts import laws
from geomob.report.charts.log_plots import log_distributions, one_each
from geomob.report.charts.plotting import Style, labelled, legend, rival_styles
from geomob.report.page import Page
from geomob.report.survey_report import compared_days

_STEP = 0.01  # of a share's scale
_LABELS = {
    "rg_km": "Radius of gyration (km)",
    "s_k": "s_k",
    "locations": "Distinct locations",
    "home_share": "Share of visits or dwell at home",
    "jump_km": "Jump length (km)",
    "wait_hours": "Wait (hours)",
    "visits_per_location": "Visits per location",
    "homes_per_location": "Homes per location",
}
_ROWS = {f"ks_{name}": label for name, label in _LABELS.items()} | {
    "mean_ks": "Mean of those five",
    "flows_cpc": "Common part of flows (1 is best)",
    "returner_share": "Share of returners",
    "balance_k": "Balance k",
    "hours_of_day_overlap": "Hours of the day: overlap",
    "hours_of_week_overlap": "Hours of the week: overlap",
    "return_times_overlap": "Return times: overlap",
    "rank_frequency_overlap": "Visits by rank: overlap",
    "motifs_overlap": "Daily motifs: overlap",
    "return_peak_24h": "Returns at 24 hours, over 12 and 36",
    "places_at_30_days": "Distinct locations at 30 days",
    "long_move_share": "Share of moves over 100 km",
    "fast_long_move_share": "Share of those over 1,000 km/h",
    "visitation_exponent": "Exponent of the visitation law",
}
# The rows that not everybody who moves adds to, or that one person can sway. Each has its law,
# and the keys of each total that the row is made from.
_MADE_FROM: dict[str, tuple[str, Sequence[Sequence[int]]]] = {
    "return_times_overlap": ("return_times", [range(MAX_HOURS + 2)]),
    "return_peak_24h": ("return_times", [range(22, 27), [*range(10, 15), *range(34, 39)]]),
    "places_at_30_days": ("places_over_time", [range(0, 61, 2)]),
    "long_move_share": ("moves", [[0], [1, 2]]),
    "fast_long_move_share": ("moves", [[1], [2]]),
    "visitation_exponent": ("visitation_law", [range(CELLS)]),
}
_LAWS = (
    (laws.places_over_time, "Distinct locations, while half of the people are recorded."),
    (laws.rank_frequency, "How a person's visits are shared among their locations."),
    (laws.return_times, "The time between two visits to the same location."),
    (
        laws.visits_by_hour_of_week,
        "When visits begin, on the local clock. Agents that all start at once make one spike. "
        "An hour with under five people is drawn at 0.",
    ),
    (
        laws.daily_motifs,
        "The commonest networks of an observed day, from 03:00. Each is taken to begin and end at "
        "home (Schneider et al. 2013).",
    ),
    (
        laws.visitation_law,
        "Visitors, in bands of distance from home and of visits. The slope is that of Schläpfer "
        "et al. (2021).",
    ),
)


def compared(
    comparison: Comparison | SurveyComparison, ax: Axes | None = None, *, measure: str | None = None
) -> Axes:
    """Draw one measure's distribution in the observed people and in each simulation.

    The ``measure`` is by default ``rg_km``, or for a survey ``at_home``.

    Examples
    --------
    >>> ax = geomob.figures.compared(geomob.compare(visits, geomob.EPR()), measure="jump_km")
    """
    if isinstance(comparison, SurveyComparison):
        return compared_days(comparison, ax, measure or "at_home")
    measure = measure or "rg_km"
    require_choice("measure", measure, _LABELS)
    ax = labelled(ax, _LABELS[measure], "Share of people at or below")
    populations = list(zip(comparison.samples, rival_styles(comparison.samples), strict=True))
    if measure in ("s_k", "home_share"):
        for name, style in populations:
            _cumulative(ax, comparison.samples[name][measure], style)
        return legend(ax)
    samples = []
    for name, style in populations:
        values, grouped = comparison.samples[name][measure], comparison.by_group[name].get(measure)
        samples.append((one_each(values) if grouped is None else entries_of(grouped), style))
    return log_distributions(ax, samples, are_whole="location" in measure)


def _cumulative(ax: Axes, values: Floats, style: Style) -> None:
    """Draw the share of people at or below each value, for values from 0 to about 1."""
    steps = np.ceil(values / _STEP - 1e-6).astype(np.int64)
    bins = crowds.bins(Entries(np.arange(len(values)), steps))
    if len(bins.low):
        shares = bins.amount.cumsum() / bins.amount.sum()
        shown = slice(-1 if bins.is_open[-1] and len(shares) > 1 else None)
        ax.plot(_STEP * (bins.high[shown] - 1), shares[shown], marker="o", markersize=2, **style)


def comparison_page(comparison: Comparison) -> Page:
    """Lay out the scores, the distributions and laws behind them, and how they were made."""
    page = Page("Simulations against observed people", comparison.settings.get("credit"))

    def draw(*measures: str) -> None:
        for measure in measures:
            page.figure(partial(compared, comparison, measure=measure), f"{_LABELS[measure]}.")

    if _is_too_small(comparison):
        page.section("No figures", crowds.TOO_SMALL)
        page.items(words.settings(comparison))
        return page
    cells = _shown_scores(comparison)
    page.items(words.findings(comparison, cells))
    # A narrow column may break before an interval, but not inside it.
    cells = cells.map(lambda cell: cell.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}"))
    laws_begin = list(cells.index).index(FIRST_LAW)
    page.section(
        "Distances",
        "A Kolmogorov-Smirnov distance runs from 0, for equal distributions, to 1. The floor is "
        f"what a true model would score on average, in the place of {cells.columns[2]}. A good "
        "model falls on either side of it. A fit of the mixed model aims at the first five. "
        + words.on_intervals(comparison),
    )
    page.table(cells[:laws_begin].rename(_ROWS))
    page.section(
        "The field's laws",
        "These are no part of the mean, and no fit of the published models is tuned to them. The "
        "mixed model's fit does learn a clock, so only held-out people test it fairly. An "
        "overlap is the common part of two distributions, and 1 is best. In the other rows, a "
        "simulation should come near the observed value. A blank has nothing to measure, or too "
        "few people behind it.",
    )
    page.table(cells[laws_begin:].rename(_ROWS))
    for figure, caption in _LAWS:
        page.figure(partial(figure, comparison), caption)
    page.section("Figure 1 of the d-EPR paper", "As in Pappalardo, Rinzivillo and Simini (2016).")
    draw("rg_km", "visits_per_location", "homes_per_location")
    page.section("People and their trips")
    draw("s_k", "locations", "home_share", "jump_km", "wait_hours")
    page.section("How people are hidden", crowds.IN_WORDS)
    page.section("The sample and its filters")
    page.items(words.sample(comparison))
    page.section("Settings and parameters")
    page.items([*words.settings(comparison), *words.parameters(comparison)])
    return page


def _movers(comparison: Comparison, name: str) -> int:
    return len(comparison.samples[name]["s_k"])


def _is_too_small(comparison: Comparison) -> bool:
    """Say whether too few people were scored, or were left to fit the models to."""
    fitted_to = comparison.settings.get("seen_people", FEWEST_PEOPLE)
    return bool(min(_movers(comparison, "observed"), fitted_to) < FEWEST_PEOPLE)


def _shown_scores(comparison: Comparison) -> pd.DataFrame:
    """Return the scores in words, with a blank for each that has no crowd behind it."""
    cells = comparison.in_words()
    for name, grouped in comparison.by_group.items():
        movers = _movers(comparison, name)
        if movers < FEWEST_PEOPLE:
            cells[name] = ""
        returners = np.round(comparison.table.loc["returner_share", name] * movers)
        if not crowds.can_split(returners, movers):
            cells.loc["returner_share", name] = ""
        for row, (law, totals) in _MADE_FROM.items():
            if not all(crowds.speaks_for_crowds(_as_one(grouped[law], keys)) for keys in totals):
                # An overlap is as much the observed people's as the simulation's.
                is_shared = name == "observed" and row.endswith("overlap")
                cells.loc[row, cells.columns if is_shared else name] = ""
    return cells


def _as_one(grouped: Sums, keys: Sequence[int]) -> Entries:
    person, key, _ = entries_of(grouped)
    return Entries(person, np.zeros_like(key), grouped.amounts * np.isin(key, keys))
