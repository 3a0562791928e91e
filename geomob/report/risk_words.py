"""The risk of re-identification in plain words, with no number from under five people."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geomob.errors import counted
from geomob.measures.population.analysis import Summary
from geomob.measures.risk.exposure import HOME_AND_WORK, NO_TIME, OWN, SLICES, ZONES
from geomob.privacy import FEWEST_PEOPLE
from geomob.report.crowds import stepped_shares

if TYPE_CHECKING:
    from geomob.report.page import Page

_FEWEST_TO_SHOW = 4 * FEWEST_PEOPLE
_CROWDS = (1, 2, 4, 9, 19, 99)
_TOO_FEW = (
    f"No share of people who can be picked out is given, as they are under {_FEWEST_TO_SHOW}. "
    "Take it that all can be."
)


def risk_headlines(analysis: Summary) -> list[str]:
    """Say how many can be singled out, and how many still can if less is known."""
    if analysis.risk is None:
        return []
    if len(analysis.people) < _FEWEST_TO_SHOW:
        return [_TOO_FEW]
    known, unique, _ = analysis.risk
    shown = unique.map(lambda share: _share(share, analysis))
    place = ZONES if ZONES in shown.index else OWN
    own, squares = shown.loc[place], shown[NO_TIME].drop([OWN, ZONES], errors="ignore")
    by_time = ", ".join(f"{own[name]} by the {name}" for name in SLICES)
    by_size = ", ".join(f"{share} in {name}" for name, share in squares.items())
    if place == ZONES:  # The records are still finer than that.
        by_size = f"{shown.loc[OWN, NO_TIME]} at the records' own locations, {by_size}"
    return [
        f"Risk: someone who knows the {place} of {counted(known, 'visit')} could, at worst, single "
        f"out {own[NO_TIME]} of these people, and narrow {_within(FEWEST_PEOPLE - 1, analysis)} "
        f"down to under {FEWEST_PEOPLE}. The {place} of home and work single out "
        f"{own[HOME_AND_WORK]}.",
        f"Knowing the times as well singles out {by_time}.",
        f"With no times and other sizes of place, it is {by_size}.",
    ]


def add_risk(page: "Page", analysis: Summary) -> None:
    """Add the section on risk to a report, if the risk was measured."""
    if analysis.risk is None:
        return
    page.section(
        "Who could be picked out",
        "Suppose that the records were shared without names, and that someone knew a few visits of "
        "a person in them. The fewer people match those visits, the higher the person's risk. Each "
        "person is judged by their most telling visits, and counts once.",
    )
    page.items(risk_headlines(analysis))
    if len(analysis.people) < _FEWEST_TO_SHOW:
        return
    known, unique, timezone = analysis.risk
    page.note(f"How far {counted(known, 'visit')} with no times can narrow a person down:")
    within = {
        f"{most} or fewer" if most > 1 else "1 person": _within(most, analysis) for most in _CROWDS
    }
    page.table(pd.DataFrame(within, ["Share of people"]))
    page.note("The share who could be singled out, by how finely places and times are known:")
    shown = unique.map(lambda share: _share(share, analysis))
    page.table(shown.rename(index=str.capitalize, columns=str.capitalize))
    page.note(
        f"Shares are rounded to steps of five people, and days begin at midnight in {timezone}. A "
        "low share does not make records anonymous: whoever knows more visits picks out more."
    )


def _within(most: int, analysis: Summary) -> str:
    """Write the share of people who have at most so many matches."""
    return _share(float((analysis.people["risk"] >= 1 / most).mean()), analysis)


def _share(exact: float, analysis: Summary) -> str:
    """Write a share so that no two differ by under five people."""
    share = float(stepped_shares(exact, np.ones(len(analysis.people)), 0))
    if np.isnan(share) and len(analysis.people) >= 100 * FEWEST_PEOPLE:
        share = exact  # It is within 1% of an end.
    if np.isnan(share):
        return "almost none" if exact < 0.5 else "almost all"
    if share in (0, 1):
        return "all" if share else "none"
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
