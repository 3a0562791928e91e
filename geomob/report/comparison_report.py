"""The report that sets simulations beside observed people."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from geomob.calibration.comparison import Comparison
from geomob.calibration.days.comparison import SurveyComparison
from geomob.errors import require_choice
from geomob.report.page import Drawing, Page
from geomob.report.plotting import labelled, legend, log_density, rival_styles
from geomob.report.survey_report import compared_days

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
_OTHER_ROWS = {
    "mean_ks": "Mean of those five",
    "flows_cpc": "Common part of flows (1 is best)",
    "returner_share": "Share of returners",
    "balance_k": "Balance k",
}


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
    is_share = measure in ("s_k", "home_share")
    ax = labelled(
        ax, _LABELS[measure], "Share of people at or below" if is_share else "Probability density"
    )
    for style, (name, samples) in zip(
        rival_styles(comparison.samples), comparison.samples.items(), strict=True
    ):
        if not is_share:
            log_density(ax, samples[measure], marker="o" if name == "observed" else "", **style)
        elif len(samples[measure]):
            levels = np.linspace(0, 0.995, 200)
            ax.plot(np.quantile(samples[measure], levels), levels, **style)
    return legend(ax)


def comparison_page(comparison: Comparison) -> Page:
    """Lay out the table, and the distributions behind it."""

    def draw(measure: str) -> Drawing:
        return partial(compared, comparison, measure=measure), f"{_LABELS[measure]}."

    page, scores = Page("Simulations against observed people"), comparison.table.loc["mean_ks"]
    page.items(
        f"{name} is at a mean distance of {score:.3f}." for name, score in scores.iloc[2:].items()
    )
    page.section(
        "Distances",
        "A Kolmogorov-Smirnov distance runs from 0, for equal distributions, to 1. The floor is "
        f"what a true model would score on average, in the place of {scores.index[2]}. A good "
        "model falls on either side of it.",
    )
    rows = {f"ks_{name}": label for name, label in _LABELS.items()} | _OTHER_ROWS
    page.table(
        comparison.table.rename(rows).map(
            lambda x: "" if np.isnan(x) else f"{x:.3f}".removesuffix(".000")
        )
    )
    page.section("Figure 1 of the d-EPR paper", "As in Pappalardo, Rinzivillo and Simini (2016).")
    page.figures(*map(draw, ("rg_km", "visits_per_location", "homes_per_location")))
    page.section("People and their trips")
    page.figures(*map(draw, ("s_k", "locations", "home_share", "jump_km", "wait_hours")))
    return page
