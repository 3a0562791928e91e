"""Results in plain words, as the commands print them."""

from typing import TYPE_CHECKING

import numpy as np

from geomob.errors import counted
from geomob.measures.digits import in_km, in_percent
from geomob.measures.people.balance import MOST_BALANCE_K
from geomob.measures.people.dichotomy import FEWEST_TO_TEST, SIGNIFICANCE, returners_by_definition
from geomob.measures.population.analysis import Summary
from geomob.measures.resampling import effective_people
from geomob.measures.weighting import median_of, represented, share_of

if TYPE_CHECKING:
    from geomob.futures.tables import WhatIf

_FEW_PEOPLE = 100


def headlines(analysis: "Summary | WhatIf") -> list[str]:
    """Put the main results of an analysis or a what-if in plain words, as the commands do.

    Parameters
    ----------
    analysis : Analysis or WhatIf
        What ``analyze`` or ``what_if`` returned.

    Returns
    -------
    list of str
        A sentence or two for each finding.

    Examples
    --------
    >>> geomob.headlines(geomob.analyze(visits))[0]
    '100 people made 20,000 visits.'
    """
    if not isinstance(analysis, Summary):
        from geomob.report.what_if_words import what_if_headlines  # It is slow to import.

        return what_if_headlines(analysis)
    people, k = analysis.people, analysis.k
    movers = people.dropna(subset="kind")
    lines = [
        f"{counted(len(people), 'person', 'people')} made "
        f"{counted(people['visits'].sum(), 'visit')}."
    ]
    if "represents" in people:
        lines.append(f"They stand for {people['represents'].sum():,.0f} people.")
    # By dwell, somebody may move and yet have no known time at a second location.
    unweighed = (people["kind"].isna() & (people["locations"] > 1)).sum() * (
        analysis.weight == "dwell"
    )
    still = len(people) - len(movers) - unweighed
    if still == len(people):
        return [*lines, "Nobody moves, so there are no returners or explorers."]
    if still:
        verbs = "moves, and is" if still == 1 else "move, and are"
        lines.append(f"{still:,} of them never {verbs} in neither class.")
    if unweighed:
        lines.append(
            f"{unweighed:,} of them move, but have a known dwell at under two locations, and are "
            "in neither class. Weighing by visits would class them."
        )
    if len(movers) == 1:
        kind, s_k = movers.iloc[0][["kind", "s_k"]]
        return [*lines, f"The only person classed is a {k}-{kind}, with s_k = {s_k:.2f}."]
    if analysis.returner_share_interval is None:
        return lines
    seen = effective_people(represented(movers).to_numpy(np.float64))
    share, low, high, others = (
        in_percent(each, seen)
        for each in (
            analysis.returner_share,
            *analysis.returner_share_interval,
            1 - analysis.returner_share,
        )
    )
    is_split = analysis.dichotomy is not None and analysis.dichotomy.has_two_peaks
    are = "are" if is_split else "count as"
    lines += [
        f"{share} {are} returners (95% interval: {low} to {high}), whose top {k} locations explain "
        f"most of their range. {others} {are} explorers, whose top {k} do not.",
        _balance_in_words(analysis),
        _dichotomy_in_words(analysis),
        f"The median {'of those classed' if len(movers) < len(people) else 'person'} has "
        f"{median_of(movers, 'locations'):,.0f} locations and a radius of "
        f"gyration of {in_km(median_of(movers, 'rg_km'), seen)}.",
    ]
    trivial = share_of(movers, returners_by_definition(movers, k))
    if trivial > 0.02:
        timed = " with a known dwell" * (analysis.weight == "dwell")
        lines.append(
            f"{trivial:.0%} have at most {k} locations{timed}, which makes them returners by "
            "definition."
        )
    if seen < _FEW_PEOPLE:
        lines.append("With so few people, the shares are rough.")
    return lines


def _balance_in_words(analysis: Summary) -> str:
    low, high = analysis.balance_k_interval
    balance = f"k = {analysis.balance_k}" if analysis.balance_k else f"no k up to {MOST_BALANCE_K}"
    if not analysis.balance_k and analysis.method != "bisector":
        balance += f" that {analysis.method.upper()} can learn"
    if low:
        balance += f" (95% interval: {low} {f'to {high}' if high else 'or more'})"
    return f"Returners reach half of the people at {balance}. The papers' phone records have k = 4."


def _dichotomy_in_words(analysis: Summary) -> str:
    """Say whether the classes are two peaks of s_k, or only two sides of a line."""
    test, k = analysis.dichotomy, analysis.k
    if test is None:
        need = "a k of 2 or more" if k == 1 else f"{FEWEST_TO_TEST} people with over {k} locations"
        if k > 1 and "represents" in analysis.people:
            need += ", and those who represent few count for less than one"
        return f"Whether these are two distinct classes is not tested, as that needs {need}."
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.2g}"
    evidence = f"(dip test on {test.people:,} people with over {k} locations: {chance})"
    if test.has_two_peaks:
        return f"There is a dichotomy: s_k has two peaks {evidence}."
    if test.p_value < SIGNIFICANCE:
        return (
            f"No dichotomy shows: s_k is uneven {evidence}, but no clear valley parts returners "
            "from explorers."
        )
    reading = (
        "So few people could hide one."
        if test.people < _FEW_PEOPLE
        else "Read the classes as two ends of one crowd."
    )
    return f"No dichotomy shows: s_k has no significant second peak {evidence}. {reading}"
