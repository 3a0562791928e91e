"""The report of a release. Every figure in it comes from the release, and none from the records."""

import numpy as np
import pandas as pd

from geomob.digits import significant
from geomob.notices import CREDIT
from geomob.publishing.denoising import rounded
from geomob.publishing.release import Release
from geomob.publishing.words import NOT_PROTECTED, release_headlines
from geomob.report.explorable.measures import Measure
from geomob.report.explorable.names import place_labels
from geomob.report.page import Page
from geomob.territory.territory import Territory

_FLOWS_LISTED = 15
_SHOWN = ("rg_km", "jump_km", "locations", "visits")
_FOOTER = "Every figure on this page comes from counts to which noise was added."


def release_page(release: Release) -> Page:
    """Lay out the guarantee, the zones, the flows, the people's histograms and the model."""
    page = Page("A private release", release.zones.attrs.get(CREDIT), assurance=_FOOTER)
    lines, zones = release_headlines(release), release.zones
    page.answer(" ".join(lines[:2]))
    page.items([*lines[2:], *(own.replace("`", "") for own in release.warnings)])
    page.note(
        "A figure's noise is the standard deviation of what was added to it. "
        "A noisy count may be below 0."
    )
    labels = place_labels(Territory(zones))
    people = Measure("People", zones["relevance"].round(), details={"Noise": zones["noise"]})
    caption = "The people in each zone, with each person shared among zones by their visits."
    page.map(zones, [people], caption, labels=labels)
    page.section("What it does not protect")
    page.items(NOT_PROTECTED)
    if len(release.flows):
        page.section(
            "The largest flows",
            f"Each person counts for at most {release.budget.loc['flows', 'bound']} trips. So the "
            "routes of frequent travellers come out too low and others too high, often by much "
            "more than their noise. Opposite directions are drawn towards each other.",
        )
        page.table(_largest(release.flows, pd.Series(labels, zones.index)))
    for name in _SHOWN:
        meaning, bound = release.budget.loc[name, ["meaning", "bound"]]
        page.section(meaning, f"Everybody who moves counts {bound} times." if bound > 1 else "")
        page.table(_histogram(release.histograms.query("statistic == @name")))
    page.section(
        "The model",
        "For those who simulate: the mixed model's parameters, and roughly how far the noise "
        "could move each.",
    )
    parameters, intervals = release.model.parameters(), release.model.intervals or {}
    rows = {
        name: (f"{parameters[name]:.3g}", f"{rounded(low):,g} to {rounded(high):,g}")
        for name, (low, high) in intervals.items()
    }
    page.table(pd.DataFrame.from_dict(rows, "index", columns=["Value", "95% interval"]))
    page.section(
        "How epsilon was spent",
        "One person adds at most the bound to each table. The noise here is in those raw counts, "
        "before they are scaled to people or trips.",
    )
    budget = release.budget.set_index("meaning").rename(columns=str.capitalize)
    page.table(budget.map(lambda own: f"{significant(own, 2):,g}"))
    return page


def _largest(flows: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    flows = flows.nlargest(_FLOWS_LISTED, "flow")
    names = labels[flows["origin"]].to_numpy() + " to " + labels[flows["destination"]].to_numpy()
    cells = {"Trips": flows["flow"].map("{:,}".format), "Noise": flows["noise"].map("{:,g}".format)}
    return pd.DataFrame(cells).set_axis(names)


def _histogram(rows: pd.DataFrame) -> pd.DataFrame:
    limits = rows["up_to"].to_numpy()
    names = [f"up to {own:,g}" if np.isfinite(own) else f"over {limits[-2]:,g}" for own in limits]
    cells = {
        "Noisy count": rows["count"].map("{:,}".format),
        "Noise": rows["noise"].map("{:,g}".format),
    }
    return pd.DataFrame(cells).set_axis(names)
