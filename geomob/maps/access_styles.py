"""The styles of a map of access."""

from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from geomob.digits import significant
from geomob.maps.styles import GAINS, LOSSES, SLATE, alike, class_edges, classed, dot, fill, ring

GREENS = ("#eeeea4", "#bfe0a0", "#83cab0", "#48a9b5", "#2477a8", "#1f3f82")
NOTHING = "#d9d9d9"

_Classes = dict[str, tuple[str, str]]  # by label: a test and a colour


def reach_limits(values: pd.DataFrame) -> list[float]:
    """Return the limits between classes of what is reached, for any of some columns."""
    some = values.to_numpy().ravel()
    return class_edges(some[some > 0], (0.17, 0.33, 0.5, 0.67, 0.85))[1:-1]


def nearest_limits(within_minutes: float) -> list[float]:
    """Return those between classes of minutes, of which one is the time allowed."""
    return [significant(part * (within_minutes or 1), 3) for part in (1 / 6, 1 / 3, 2 / 3, 1, 2)]


def reached(field: str, values: pd.DataFrame, is_points: bool, unit: str) -> str:
    """Shade zones darker the more they reach, and grey if that is nothing."""
    inner = reach_limits(values)
    classes = {"nothing": (f'"{field}" = 0', NOTHING)}
    return _drawn(classes | _steps(f'"{field}"', inner, GREENS, unit), is_points, f'"{field}"')


def nearest(field: str, within_minutes: float, is_points: bool) -> str:
    """Shade zones darker the nearer they are."""
    inner = nearest_limits(within_minutes)
    classes = _steps(f'"{field}"', inner, GREENS[::-1], "minutes", ">=")
    return _drawn(classes | {"no route": (f'"{field}" IS NULL', NOTHING)}, is_points, "")


def gained(field: str, values: pd.DataFrame, is_points: bool, unit: str) -> str:
    """Shade gains red and losses blue, as a what-if does, on one scale."""
    sizes = np.abs(values.to_numpy().ravel())
    inner = class_edges(sizes[sizes > 0], (0.5, 0.85))[1:-1]
    classes = {"no change": (f'"{field}" = 0', "#e9e9e9")}
    for sign, word, colours in (("", "more", GAINS), ("-", "fewer", LOSSES)):
        classes |= _steps(f'{sign}"{field}"', inner, colours, f"{word} {unit}")
    return _drawn(classes, is_points, f'abs("{field}")')


def destinations(count: int) -> str:
    """Mark the points, smaller if there are many."""
    size = float(np.interp(np.log10(count), [1.5, 4], [2.2, 0.6]))
    return alike(ring(SLATE, "#ffffff", size, size / 8))


def _steps(
    value: str, inner: list[float], colours: tuple[str, ...], unit: str, above: str = ">"
) -> _Classes:
    """Class what is above 0, or from it, with each upper limit inside its class."""
    picks = np.linspace(len(colours) - 1, 0, len(inner) + 1).round().astype(int)[::-1]
    classes = {}
    for pick, (low, high) in zip(picks, pairwise([0, *inner, np.inf]), strict=True):
        test, label = f"{value} {'>' if low else above} {low}", f"over {low:,.10g}"
        if high < np.inf:
            test, label = f"{test} AND {value} <= {high}", f"up to {high:,.10g}"
        classes[f"{label} {unit}"] = test, colours[pick]
    return classes


def _drawn(classes: _Classes, is_points: bool, order: str) -> str:
    def symbol(colour: str) -> Element:
        return dot(colour, 2.2) if is_points else fill(colour)

    rules = {label: (test, symbol(colour)) for label, (test, colour) in classes.items()}
    return classed(rules, order)
