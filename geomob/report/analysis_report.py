"""The report on returners and explorers."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import geomob
from geomob.errors import counted
from geomob.measures.people.spread import MEASURES
from geomob.measures.people.structure import CLUSTER_RADII_KM, cluster_column
from geomob.measures.population.analysis import Analysis
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import crowds
from geomob.report.charts import classes, invasion, ranges
from geomob.report.charts.home_map import home_map
from geomob.report.page import Page
from geomob.report.risk_words import add_risk
from geomob.report.words import shareable_headlines

_METHOD_NAMES = {"bisector": "bisector", "svm": "SVM", "em": "EM"}
_INTERVALS = (
    "Intervals come from resampling people. They allow for who happened to be in the sample, "
    "and not for a biased sample or for visits that went unrecorded."
)


def analysis_page(analysis: Analysis) -> Page:
    """Lay out the headlines, the map and the supplement's figures."""
    k, page = analysis.k, Page("Returners and explorers", analysis.credit, fitted=False)

    def draw(figure: Callable[..., Axes], caption: str, **options: str | int) -> None:
        page.figure(partial(figure, analysis, **options), caption)

    if np.count_nonzero(classes.classed_weights(analysis.people)) < FEWEST_PEOPLE:
        page.section("No figures", crowds.TOO_SMALL)
        page.items(_settings(analysis))
        return page
    page.items(shareable_headlines(analysis))
    add_risk(page, analysis)
    page.section(
        "Where they live",
        "A home is a person's heaviest location, unless the records say where it is. Grey "
        "marks zones, or places with five or more visitors. Coasts are from Natural Earth.",
    )
    caption = "Homes, in the cells that have five or more. White ones have one to four of a class."
    page.figure(partial(home_map, analysis), caption, wide=True)
    page.section(
        "Two classes?",
        f"The radius of gyration r_g is how far a person typically ranges, and r_g(k) is the same "
        f"over their top {k} locations. "
        "Every method returns two classes, even from one crowd. They are distinct only if the "
        "ratio s_k = r_g(k) / r_g has two peaks, near 0 and near 1, which the dip test checks. "
        "The SVM learns from those two ends and cuts s_k near 0.44 whatever lies between, so its "
        "agreement with the bisector's 0.5 is largely built in, and is no evidence of two classes. "
        "The figures and the table count everybody, however few their visits. "
        "Figure numbers are those of the supplement to Pappalardo et al. (2015).",
    )
    caption = "How much of a person's range their routine explains (Figure 14)."
    draw(classes.ratio_distribution, caption)
    draw(classes.shares_by_k, "The more locations count as routine, the more returners (Figure 3).")
    draw(classes.transitions, "Those whom one more location turns into explorers (Note 8).")
    for method, name in _METHOD_NAMES.items():
        draw(classes.plane, f"The split by {name} (Figure 2).", method=method)
    for at in classes.shown_transitions(analysis).nlargest(1).index.tolist():
        draw(classes.transition_plane, f"Those who turn explorers at k = {at} (Figure 10).", k=at)
    page.table(_shares(analysis))
    page.note(
        "Shares are rounded to steps of five people, so that no two differ by fewer. "
        "A share is blank if either class would have one to four."
    )
    page.section("Ranges and locations")
    draw(ranges.distribution, "The radius of gyration (Figure 16).")
    draw(ranges.weight_by_rank, "Visits and time by rank, with standard deviations (Figure 1).")
    draw(ranges.location_distribution, "How unequally locations draw visits and homes.")
    page.section(
        "Around the top locations",
        "SSE sums the squared distances from a person's locations to the nearest of their top "
        "ones. SSE* divides it by the distances to the others.",
    )
    draw(classes.plane, "Range against the distance between the top two (Figure 4).", y="l1_l2_km")
    draw(ranges.distribution, "SSE (Figure 5).", column="sse_km2")
    caption = "SSE*, which is small for tight, distant clusters (Figure 5)."
    draw(ranges.distribution, caption, column="sse_star")
    caption = "SSE against the distance between the top two (Figure 6)."
    draw(classes.plane, caption, x="l1_l2_km", y="sse_km2")
    caption = "Classed again by the k-radius about the overall centre (Figure 8)."
    draw(classes.plane, caption, y="rgk_cm_km")
    caption = "The routine's centre against the overall one: medians and quartiles (Figure 9)."
    draw(ranges.centre_shift, caption)
    caption = "Mean distance to the centre: the top k, and the rest (Figure 11)."
    draw(classes.plane, caption, x="mu_k_km", y="mu_rest_km")
    page.section(
        "Other explanations",
        "If the classes come from activity, town size or the scale of locations, it shows here.",
    )
    draw(ranges.distribution, "Records for each person (Figure 7).", column="visits")
    if len(analysis.confounders.by_population):
        caption = "Returners by the relevance of the home zone, taken as its population (Figure 7)."
        draw(classes.share_by_population, caption)
    for eps in CLUSTER_RADII_KM:
        if (analysis.people[cluster_column(eps)] > 0).sum() >= FEWEST_PEOPLE:
            caption = (
                f"Classed again with locations within {eps} km clustered, among the people with "
                "more than one cluster (Figure 12)."
            )
            draw(classes.plane, caption, y=cluster_column(eps))
    page.section(
        "Spread, and epidemics",
        "Curves are means. Boxes span the middle half of a class, and whiskers the middle 90%, "
        "where the class is large enough."
        + " The invasion threshold needs both classes, and locations that people share."
        * (analysis.invasion is None),
    )
    for name, column in zip(("Locations", "Area", "Radius of gyration"), MEASURES, strict=True):
        draw(ranges.spread_distribution, f"{name} so far (Figure 17).", column=column)
    if analysis.invasion is not None:
        caption = (
            "The higher R* is, the more easily an epidemic spreads. Mean and standard deviation of "
            "100 samples (Figure 18)."
        )
        draw(invasion.invasion, caption)
        caption = "The two factors of R*: residents per inhabited location, and the degree term."
        draw(invasion.invasion_factors, caption)
        draw(invasion.edge_weights, "Whether busy locations have heavier edges (Figure 18).")
    page.section("How people are hidden", crowds.IN_WORDS)
    page.section("Sample and settings")
    page.items([_sample(analysis), _INTERVALS, *_settings(analysis)])
    page.section(
        "How the records were read and filtered",
        "Every filter that left anything out is listed. One person may have made all the rows in "
        "a count, so the exact counts are only in the log."
        if analysis.notes
        else "The visits came with no account of any reading or filtering by geomob.",
    )
    page.items(note.replace("`", "") for note in analysis.notes)
    return page


def _sample(analysis: Analysis) -> str:
    people, zones = analysis.people, analysis.zones
    weighing = ", each weighed by those whom they represent" * ("represents" in people)
    median = crowds.quantiles(people["visits"], np.ones(len(people)), [0.5])[0]
    typical = "" if np.isnan(median) else f" and a median of {median:,.0f} each"
    places = f" They visit {(zones['visits'] > 0).sum():,} of the {len(zones):,} zones or places."
    # One person may have been to most of them.
    places *= bool(crowds.capped(people["locations"]).sum() == people["locations"].sum())
    return (
        f"Sample: {counted(len(people), 'person', 'people')}{weighing}, with "
        f"{crowds.total_in_words(people['visits'], 'visit')}{typical}.{places}"
    )


def _settings(analysis: Analysis) -> list[str]:
    return [
        f"Parameters: k = {analysis.k}. Locations are weighted by {analysis.weight}, and classes "
        f"come from the {_METHOD_NAMES[analysis.method]} method.",
        f"Seed: {analysis.seed}, for the intervals and the invasion threshold.",
        f"Version: geomob {geomob.__version__}.",
    ]


def _shares(analysis: Analysis) -> pd.DataFrame:
    table = pd.DataFrame(classes.shown_shares(analysis)).T.rename(_METHOD_NAMES)
    cells = table.map(lambda share: "" if pd.isna(share) else f"{share:.0%}")
    return cells.add_prefix("Returners by ", axis=0).add_prefix("k = ").rename_axis(columns=None)
