"""What a map is shaded by: the values, and their classes of colour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geomob.compiled import Flags, Floats, Ints
from geomob.digits import significant
from geomob.maps.styles import GAINS, LOSSES, class_edges

HOURS = 24

_AMOUNTS = ("#fff7d6", "#fee39a", "#fdc265", "#f9973f", "#e8642c", "#bf3430", "#7d1236")
_ON_ROADS = ("#a9c5b8", "#6db3a8", "#3a93ae", "#3468ad", "#55399b", "#7a1670", "#3d0a2e")
_BLANK, _BLANK_ROAD = "#e4e4e4", "#c4c4c4"
_QUANTILES, _PARTS_OF_LARGEST = (0.2, 0.4, 0.6, 0.78, 0.9, 0.97), (15, 3)
_DIGITS, _MOST_DECIMALS = 3, 6


@dataclass(frozen=True)
class Measure:
    """One way to shade the zones or the roads.

    The ``values`` are one for each row, or 24 such arrays for the hours from midnight. Any that
    is not finite is grey, and is called ``blank``. So is a change that is 0, or not ``clear``.
    """

    title: str
    values: ArrayLike
    unit: str = ""  # follows each value under the pointer
    is_change: bool = False  # more is red and fewer is blue
    clear: ArrayLike | None = None
    # More numbers to show under the pointer, by their titles. They too may be by hour.
    details: Mapping[str, ArrayLike] = field(default_factory=dict)
    breaks: Sequence[float] | None = None  # up to six limits between the classes of an amount
    blank: str | None = None
    hour: int = 12  # at which the slider starts


class _Class(NamedTuple):
    label: str
    colour: str
    strength: float  # from 0 to 1, which sets the width of a road


def shading(measure: Measure, count: int, on_roads: bool) -> dict[str, Any]:
    """Lay a measure of so many rows out for the script. Class 0 is the blank one."""
    values = _by_hour(measure.values, count)
    shown = np.isfinite(values)
    if measure.is_change:
        shown &= (values != 0) & np.asarray(True if measure.clear is None else measure.clear)
        blank = "no change" if measure.clear is None else "no clear change"
        numbers, classes = _changes(values, shown)
    else:
        blank = "no value"
        numbers, classes = _amounts(values, measure.breaks, _ON_ROADS if on_roads else _AMOUNTS)
    grey = _Class(measure.blank or blank, _BLANK_ROAD if on_roads else _BLANK, 0)
    return {
        "title": measure.title,
        "unit": measure.unit,
        "is_change": measure.is_change,
        "on_roads": on_roads,
        "hour": measure.hour,
        "values": _listed(values),
        "class_of": np.where(shown, numbers + 1, 0).tolist(),
        "classes": [own._asdict() for own in (grey, *classes)],
        "details": [[name, _listed(_by_hour(own, count))] for name, own in measure.details.items()],
    }


def _by_hour(values: ArrayLike, count: int) -> Floats:
    rows = np.atleast_2d(np.asarray(values, np.float64))
    if rows.shape not in ((1, count), (HOURS, count)):
        raise ValueError(f"A measure needs {count} values, or {HOURS} rows of them: {rows.shape}.")
    return rows


def _amounts(
    values: Floats, breaks: Sequence[float] | None, colours: Sequence[str]
) -> tuple[Ints, list[_Class]]:
    """A class takes in its upper limit. The limits hold for all hours, so that those compare."""
    if breaks is None:
        breaks = class_edges(values[values != 0], _QUANTILES)[1:-1]
    limits = [f"{limit:,.10g}" for limit in breaks]
    labels = [f"{low} to {high}" for low, high in pairwise(limits)]
    labels = [f"up to {limits[0]}", *labels, f"over {limits[-1]}"] if limits else ["all"]
    steps = np.linspace(0, 1, len(labels)) if limits else np.array([0.3])
    return np.searchsorted(breaks, values), [
        _Class(label, colours[round(step * (len(colours) - 1))], step**2)
        for label, step in zip(labels, steps.tolist(), strict=True)
    ]


def _changes(values: Floats, shown: Flags) -> tuple[Ints, list[_Class]]:
    """Class gains and losses alike, from the largest loss to the largest gain."""
    largest = np.abs(values[shown]).max(initial=0)
    low, high = (significant(largest / part, 1) for part in _PARTS_OF_LARGEST)
    sizes = (f"up to {low:,.10g}", f"{low:,.10g} to {high:,.10g}", f"over {high:,.10g}")
    fewer, more = (
        [_Class(f"{sizes[rank]} {word}", shades[rank], (0.2, 0.5, 1)[rank]) for rank in range(3)]
        for word, shades in (("fewer", LOSSES), ("more", GAINS))
    )
    rank = np.searchsorted([low, high], np.abs(values))
    return np.where(values > 0, 3 + rank, 2 - rank), [*fewer[::-1], *more]


def _listed(values: Floats) -> list[list[float | None]]:
    """Keep no more digits than a simulation can stand behind, which also keeps the file small."""
    known = np.isfinite(values)
    plain = np.where(known, values, 0)
    decimals = (_DIGITS - 1 - np.floor(np.log10(np.abs(plain).clip(1e-9)))).clip(max=_MOST_DECIMALS)
    up, down = 10 ** decimals.clip(0), 10 ** (-decimals).clip(0)
    short = (np.rint(plain * up / down) * down / up + 0).astype(object)
    short[~known] = None
    return short.tolist()
