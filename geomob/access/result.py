"""The frame that ``accessibility`` returns: what its ``attrs`` hold, and how that is read back."""

import json
from typing import Any, NamedTuple, Self

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError

KEY = "access"


class Asked(NamedTuple):
    """What was counted. It is kept as text, since pandas copies, compares and saves ``attrs``."""

    record: dict[str, Any]  # the options, the inputs and the versions
    columns: list[str]
    unit: str | None
    totals: list[float]  # of all destinations: in the baseline, and with the scenario
    hours: list[int]
    is_estimated: bool  # of the people
    meets_traffic: bool
    changes: list[str] | None  # those in force, in words, if there is a scenario
    left_out: list[str]  # its other changes
    title: str | None  # its name
    sources: list[str]  # the files that no output may replace
    points: gpd.GeoDataFrame | None
    built: gpd.GeoDataFrame | None

    def as_text(self) -> str:
        """Spell it as JSON."""
        layers = {name: getattr(self, name) for name in ("points", "built")}
        shapes = {name: own.to_geo_dict() for name, own in layers.items() if own is not None}
        return json.dumps(self._asdict() | shapes, default=str)

    @classmethod
    def of(cls, access: pd.DataFrame) -> Self:
        """Read it from a result."""
        stored = json.loads(access.attrs[KEY]) if is_access(access) else {}
        if not (stored and isinstance(access, gpd.GeoDataFrame)) or {*stored["columns"]} - {
            *access
        }:
            raise InputError("Give the frame that accessibility returned, with all its columns.")
        for name in ("points", "built"):
            stored[name] = stored[name] and gpd.GeoDataFrame.from_features(stored[name], crs=4326)
        return cls(**stored)


def is_access(result: object) -> bool:
    """Say whether something came from ``accessibility``."""
    return isinstance(result, pd.DataFrame) and KEY in result.attrs


def at_hour(hour: int) -> str:
    """Name the column of what is reached at one of the `hourly` departures."""
    return f"reachable_at_{hour:02}"
