"""A model's parameters in plain words, as ``geomob fit`` prints them."""

from collections.abc import Sequence

import numpy as np

from geomob.engine.model import Model
from geomob.models.daily import DailyEPR
from geomob.models.daily.week import DAYS, week_of
from geomob.modes import MODE_NAMES
from geomob.records.calendar import DAY_NAMES, HOURS_A_WEEK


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
        if isinstance(value, list | tuple) and len(value) == HOURS_A_WEEK:
            value = _rhythm_in_words(value)
        line = f"  {name:<20}{value:.4g}" if isinstance(value, float) else f"  {name:<20}{value}"
        if name in intervals:
            line += "  (95%: {:.4g} to {:.4g})".format(*intervals[name])
        lines.append(line)
    return "\n".join(lines)


def _rhythm_in_words(by_hour: Sequence[float]) -> str:
    if min(by_hour) == max(by_hour):
        return "the same at every hour of the week"
    busiest, quietest = (
        f"{DAY_NAMES[hour // 24]} at {hour % 24:02}:00"
        for hour in (np.argmax(by_hour), np.argmin(by_hour))
    )
    return f"busiest on {busiest}, quietest on {quietest}"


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
    by_mode = zip(MODE_NAMES, week.habits.paces, strict=True)
    minutes = ", ".join(f"{name} {pace.at(np.array(3.0)):.0f}" for name, pace in by_mode)
    short, long = week.pace.at(np.array([1.0, 10.0]))
    return [
        *lines,
        f"  A trip of 1 km takes about {short:.0f} minutes, and one of 10 km {long:.0f}.",
        f"  By mode, the minutes for 3 km are: {minutes}.",
        f"  People choose modes as they did with {week.habits.cars_per_person:.2f} cars a person.",
    ]
