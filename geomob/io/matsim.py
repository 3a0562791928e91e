"""Write MATSim's population_v6 format, a batch of people at a time."""

import gzip
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from pyproj import CRS

from geomob.compiled import Array, Flags, Floats, Ints

PLAN_FORMATS = (".xml", ".xml.gz")
# In the order of MODE_NAMES. The last is for a leg with no mode, as "car" would claim to know it.
LEG_MODES = ("walk", "bike", "car", "ride", "pt", "unknown")

_JAVA_CLASSES = {str: "String", float: "Double"}
_HEADER = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE population SYSTEM "http://www.matsim.org/files/dtd/population_v6.dtd">
<population>
"""


class Plans(NamedTuple):
    """Person i's activities are ``offsets[i]`` up to ``offsets[i + 1]``, with legs between."""

    users: list[str]
    represents: Floats
    offsets: Ints
    activity: list[str]
    x: Floats
    y: Floats
    start: Ints  # in seconds from midnight
    end: Ints
    mode: Array  # of the leg that leads to each activity
    has_car: Flags | None  # by person, if that is known


@contextmanager
def population_writer(
    path: Path, crs: CRS, metadata: dict[str, str] | None = None
) -> Iterator[Callable[[Plans], object]]:
    """Give a function that appends plans to a file, which is compressed if its suffix is .gz."""
    code = crs.to_epsg()
    name = f"EPSG:{code}" if code else crs.to_wkt("WKT1_GDAL")
    attributes = _attributes({"coordinateReferenceSystem": name} | (metadata or {}))
    with gzip.open(path, "wb", 6) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(f"{_HEADER}{attributes}\n".encode())
        yield lambda plans: file.write("".join(_people(plans)).encode())
        file.write(b"</population>\n")


def _people(plans: Plans) -> Iterable[str]:
    quoted = cache(quoteattr)
    x, y, start, end = (column.tolist() for column in (plans.x, plans.y, plans.start, plans.end))
    mode = plans.mode.tolist()
    for person, (first, stop) in enumerate(pairwise(plans.offsets.tolist())):
        yield f"<person id={quoteattr(plans.users[person])}>\n"
        own: dict[str, str | float] = {"represents": float(plans.represents[person])}
        if plans.has_car is not None:
            own["carAvail"] = "always" if plans.has_car[person] else "never"
        yield f"  {_attributes(own)}\n"
        yield '  <plan selected="yes">\n'
        for row in range(first, stop):
            yield f'    <activity type={quoted(plans.activity[row])} x="{x[row]:.1f}" '
            yield f'y="{y[row]:.1f}"'
            if row > first or start[row] > 0:
                yield f' start_time="{_clock(start[row])}"'
            if row + 1 < stop:
                leaves, travels = _clock(end[row]), _clock(start[row + 1] - end[row])
                yield f' end_time="{leaves}"/>\n'
                yield f'    <leg mode="{LEG_MODES[mode[row + 1]]}" '
                yield f'dep_time="{leaves}" trav_time="{travels}"'
            yield "/>\n"
        yield "  </plan>\n</person>\n"


def _attributes(values: Mapping[str, str | float]) -> str:
    each = (
        f'<attribute name="{name}" class="java.lang.{_JAVA_CLASSES[type(value)]}">'
        f"{escape(str(value))}</attribute>"
        for name, value in values.items()
    )
    return f"<attributes>{''.join(each)}</attributes>"


def _clock(seconds: int) -> str:
    """Spell a time as MATSim does, whose hours run on past 24."""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
