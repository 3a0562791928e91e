"""Results in plain words, as the commands print them."""

import numpy as np

from geomob.engine.model import Model
from geomob.errors import counted
from geomob.futures.tables import WhatIf
from geomob.measures.population.analysis import MOST_BALANCE_K, Analysis
from geomob.measures.weighting import median_of, returner_share, share_of
from geomob.models.daily import DailyEPR
from geomob.models.daily.week import DAYS, week_of
from geomob.report.what_if_words import what_if_headlines

_FEW_PEOPLE = 100


def headlines(analysis: Analysis | WhatIf) -> list[str]:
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
    if isinstance(analysis, WhatIf):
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
        lines.append(f"{still:,} of them never move, and are in neither class.")
    if unweighed:
        lines.append(
            f"{unweighed:,} of them move, but have a known dwell at under two locations, and are "
            "in neither class. Weighing by visits would class them."
        )
    if movers.empty:
        return lines
    share = round(returner_share(movers), 3)
    balance = f"k = {analysis.balance_k}" if analysis.balance_k else f"no k up to {MOST_BALANCE_K}"
    if not analysis.balance_k and analysis.method != "bisector":
        balance += f" that {analysis.method.upper()} can learn"
    lines += [
        f"{share:.1%} are returners, whose top {k} locations explain most of their range. "
        f"{1 - share:.1%} are explorers, whose top {k} do not.",
        f"Returners reach half of the people at {balance}. The papers' phone records have k = 4.",
        f"The median person has {median_of(movers, 'locations'):,.0f} locations and a radius of "
        f"gyration of {median_of(movers, 'rg_km'):,.1f} km.",
    ]
    trivial = share_of(movers, movers["locations"] <= k)
    if trivial > 0.02:
        lines.append(
            f"{trivial:.0%} have at most {k} locations, which makes them returners by definition."
        )
    if len(movers) < _FEW_PEOPLE:
        lines.append("With so few people, the shares are rough.")
    return lines


def describe_model(model: Model) -> str:
    """List a model's parameters, with any intervals from ``fit``, as ``geomob fit`` prints them.

    Parameters
    ----------
    model : Model
        Any model, fitted or not.

    Returns
    -------
    str
        Its name, and a line for each parameter. The daily model's week takes a few sentences.

    Examples
    --------
    >>> print(geomob.describe_model(geomob.fit(visits, zones, model="d-epr")))
    Fitted d-epr:
      rho                 0...  (95%: 0... to 0...)
      ...
      explore             any
    """
    intervals = model.intervals or {}
    lines = [f"{model.name}:" if model.intervals is None else f"Fitted {model.name}:"]
    parameters = model.parameters()
    if isinstance(model, DailyEPR):
        lines += [f"  {line}" for line in _week_in_words(model)]
        parameters = {name: parameters[name] for name in model.declared()}
    for name, value in parameters.items():
        if value is None:
            continue
        line = f"  {name:<20}{value:.4g}" if isinstance(value, float) else f"  {name:<20}{value}"
        if name in intervals:
            line += "  (95%: {:.4g} to {:.4g})".format(*intervals[name])
        lines.append(line)
    return "\n".join(lines)


def _week_in_words(model: DailyEPR) -> list[str]:
    week = week_of(model.week)
    lines = [
        f"In {'the default' if model.week is None else 'its own'} week:",
        *(
            f"  On a {day if day == 'weekday' else day.title()}, {work:.0%} go to work and "
            f"{school:.0%} to school."
            for day, (work, school) in zip(DAYS, week.plan_shares, strict=True)
        ),
    ]
    short, long = week.pace.minutes * np.array([1, 10]) ** week.pace.power
    return [
        *lines,
        f"  A trip of 1 km takes about {short:.0f} minutes, and one of 10 km {long:.0f}.",
    ]
