"""The report on returners and explorers."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from geomob.measures.people.structure import CLUSTER_RADII_KM, cluster_column
from geomob.measures.population.analysis import Analysis
from geomob.report import figures
from geomob.report.home_map import FEWEST_PEOPLE
from geomob.report.page import Drawing, Page
from geomob.report.words import headlines


def analysis_page(analysis: Analysis) -> Page:
    """Lay out the headlines, the map and the supplement's figures."""

    def draw(figure: Callable[..., Axes], caption: str, **options: str) -> Drawing:
        return partial(figure, analysis, **options), caption

    k, page = analysis.k, Page("Returners and explorers")
    page.items(headlines(analysis))
    page.section(
        "Where they live",
        "A home is a person's heaviest location, unless the records say where it is. Grey marks "
        "zones, or places with five or more visitors.",
    )
    page.figures(
        draw(figures.home_map, f"Homes, in cells with at least {FEWEST_PEOPLE} people."), wide=True
    )
    page.section(
        "Two classes?",
        f"The radius of gyration r_g is how far a person typically ranges, and r_g(k) is the same "
        f"over their top {k} locations. "
        "Every method returns two classes, even from one crowd. They are distinct only if s_k has "
        "two peaks, near 0 and near 1. "
        "Figure numbers are those of the supplement to Pappalardo et al. (2015).",
    )
    page.figures(
        draw(
            figures.ratio_distribution,
            "How much of a person's range their routine explains (Figure 14).",
        ),
        draw(
            figures.shares_by_k,
            "The more locations count as routine, the more returners (Figure 3).",
        ),
        draw(figures.transitions, "Those whom one more location turns into explorers (Figure 10)."),
    )
    page.figures(
        *(
            draw(figures.plane, f"The split by {name} (Figure 2).", method=name.lower())
            for name in ("bisector", "SVM", "EM")
        )
    )
    page.table(_shares(analysis))
    page.section("Ranges and locations")
    page.figures(
        draw(figures.distribution, "The radius of gyration (Figure 16)."),
        draw(figures.weight_by_rank, "Visits and time at the top locations (Figure 1)."),
        draw(figures.location_distribution, "How unequally locations draw visits and homes."),
    )
    page.section(
        "Around the top locations",
        "SSE sums the squared distances from a person's locations to the nearest of their top "
        "ones. SSE* divides it by the distances to the others.",
    )
    page.figures(
        draw(
            figures.plane,
            "Range against the distance between the top two (Figure 4).",
            y="l1_l2_km",
        ),
        draw(figures.distribution, "SSE (Figure 5).", column="sse_km2"),
        draw(
            figures.distribution,
            "SSE*, which is small for tight, distant clusters (Figure 5).",
            column="sse_star",
        ),
        draw(
            figures.plane,
            "SSE against the distance between the top two (Figure 6).",
            x="l1_l2_km",
            y="sse_km2",
        ),
        draw(
            figures.plane,
            "Classed again by the k-radius about the overall centre (Figure 8).",
            y="rgk_cm_km",
        ),
        draw(
            figures.centre_shift, "How far the routine's centre is from the overall one (Figure 9)."
        ),
        draw(
            figures.plane,
            "Mean distance to the centre: the top k, and the rest (Figure 11).",
            x="mu_k_km",
            y="mu_rest_km",
        ),
    )
    page.section(
        "Other explanations",
        "If the classes come from activity, town size or the scale of locations, it shows here.",
    )
    by_town = draw(
        figures.share_by_population,
        "Returners by the relevance of the home zone, taken as its population (Figure 7).",
    )
    page.figures(
        draw(figures.distribution, "Records for each person (Figure 7).", column="visits"),
        *([by_town] if len(analysis.confounders.by_population) else []),
        *(
            draw(
                figures.plane,
                f"Classed again with locations within {eps} km clustered, among the people with "
                f"more than one cluster (Figure 12).",
                y=cluster_column(eps),
            )
            for eps in CLUSTER_RADII_KM
        ),
    )
    page.section("Spread, and epidemics")
    page.figures(
        draw(figures.spread, "Mean locations so far (Figure 17).", column="locations"),
        draw(figures.spread, "Mean area covered so far (Figure 17).", column="area_km2"),
        draw(figures.spread, "Mean radius of gyration so far (Figure 17).", column="rg_km"),
        draw(
            figures.invasion,
            "The higher R* is, the more easily an epidemic spreads. Mean and standard deviation of "
            "100 samples (Figure 18).",
        ),
    )
    page.section("How the records were read")
    page.items(
        [
            *(note.replace("`", "") for note in analysis.notes),
            f"Locations are weighted by {analysis.weight}, and classes come from the "
            f"{analysis.method} method.",
        ]
    )
    return page


def _shares(analysis: Analysis) -> pd.DataFrame:
    shares = {
        f"Returners by {name}": table["returner_share"] for name, table in analysis.shares.items()
    }
    return (
        pd.DataFrame(shares)
        .T.map(lambda share: "" if pd.isna(share) else f"{share:.0%}")
        .add_prefix("k = ")
        .rename_axis(columns=None)
    )
