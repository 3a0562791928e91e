"""The report that sets simulations beside observed people."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from geomob.calibration.comparison import Comparison
from geomob.errors import require_choice
from geomob.report.page import Drawing, Page
from geomob.report.plotting import labelled, legend, log_density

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
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def compared(comparison: Comparison, ax: Axes | None = None, *, measure: str = "rg_km") -> Axes:
    """Draw one measure's distribution in the observed people and in each simulation.

    Examples
    --------
    >>> ax = geomob.figures.compared(geomob.compare(visits, geomob.EPR()), measure="jump_km")
    """
    require_choice("measure", measure, _LABELS)
    is_share = measure in ("s_k", "home_share")
    ax = labelled(
        ax, _LABELS[measure], "Share of people at or below" if is_share else "Probability density"
    )
    for number, (name, samples) in enumerate(comparison.samples.items()):
        # A dollar sign would start a formula, and a leading underscore would hide the label.
        label = " " + name.replace("$", r"\$")
        colour = _COLOURS[(number - 1) % len(_COLOURS)] if number else "black"
        if not is_share:
            log_density(
                ax, samples[measure], label=label, color=colour, marker="" if number else "o"
            )
        elif len(samples[measure]):
            levels = np.linspace(0, 0.995, 200)
            ax.plot(np.quantile(samples[measure], levels), levels, label=label, color=colour)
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
