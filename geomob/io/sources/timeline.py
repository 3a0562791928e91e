"""One person's Google Timeline, as exported from iOS, from Android or by Takeout."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geomob.errors import InputError
from geomob.io.table import Table
from geomob.io.text.layout import EmptyTableError

FAULT = "fault"

_MARKS = re.compile(rb'"(semanticSegments|timelineObjects|topCandidate|timelinePath|latitudeE7)"')
_COLUMNS = ["time", "departure", "location", "lat", "lon", FAULT]
_NO_VISIT = "of the timeline that are movements or memories, not visits"

Entry = dict[str, Any]


def is_timeline(file: Path) -> bool:
    """Say whether a JSON file begins as a timeline does."""
    with file.open("rb") as stream:
        start = stream.read(2**16)
    return b"FeatureCollection" not in start and bool(_MARKS.search(start))


def read_timeline(file: Path, user: str) -> Iterator[Table]:
    """Yield a row for each entry. One that is no record has its reason in the column ``FAULT``."""
    try:
        stored = json.loads(file.read_bytes())
        if isinstance(stored, list) or "semanticSegments" in stored:
            segments = stored if isinstance(stored, list) else stored["semanticSegments"]
            table = pd.DataFrame(map(_segment, segments), columns=_COLUMNS)
        elif "timelineObjects" in stored:
            table = pd.DataFrame(map(_place_visit, stored["timelineObjects"]), columns=_COLUMNS)
        else:
            table = pd.DataFrame(map(_fix, stored["locations"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{file.name} is not a whole Google Timeline. Export it again.") from None
    if table.empty:
        raise EmptyTableError(f"{file.name} is an empty timeline.")
    yield Table(table.assign(user=user))


def _segment(entry: Entry) -> Entry:
    if "visit" not in entry:
        return {FAULT: _NO_VISIT}
    if int(entry["visit"].get("hierarchyLevel", 0)) > 0:
        return {FAULT: "of the timeline that lie within another visit, as a shop in a mall"}
    place = entry["visit"].get("topCandidate", {})
    point = place.get("placeLocation", "")
    # iOS writes "geo:43.05,10.05", and Android {"latLng": "43.05°, 10.05°"}.
    degrees = re.findall(r"-?\d+\.?\d*", point if isinstance(point, str) else point["latLng"])
    lat, lon = map(float, degrees[:2] or (np.nan, np.nan))
    times = {"time": entry.get("startTime"), "departure": entry.get("endTime")}
    return times | {"location": place.get("placeID", place.get("placeId")), "lat": lat, "lon": lon}


def _place_visit(entry: Entry) -> Entry:
    if "placeVisit" not in entry:
        return {FAULT: _NO_VISIT}
    place, span = entry["placeVisit"].get("location", {}), entry["placeVisit"]["duration"]
    times = {"time": _time(span, "startTimestamp"), "departure": _time(span, "endTimestamp")}
    return times | {"location": place.get("placeId")} | _degrees(place)


def _fix(entry: Entry) -> Entry:
    return {"time": _time(entry, "timestamp"), FAULT: None} | _degrees(entry)


def _time(entry: Entry, key: str) -> str | None:
    if f"{key}Ms" in entry:
        return pd.Timestamp(int(entry[f"{key}Ms"]), unit="ms", tz="UTC").isoformat()
    return entry.get(key)


def _degrees(entry: Entry) -> Entry:
    stored = (entry.get(f"{axis}E7", np.nan) for axis in ("latitude", "longitude"))
    # Some exports write a negative number as the unsigned one with the same 32 bits.
    lat, lon = ((number - 2**32 * (number >= 2**31)) / 1e7 for number in stored)
    return {"lat": lat, "lon": lon}
