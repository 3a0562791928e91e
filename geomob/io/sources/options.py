"""The options of reading records and trips."""

from dataclasses import dataclass
from typing import Any

from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.io.text.tables import Column


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of ``read_visits`` and ``read_trips``."""

    user: Column | None = None
    time: Column | None = None
    date: Column | None = None
    departure: Column | None = None
    lon: Column | None = None
    lat: Column | None = None
    location: Column | None = None
    locations: AnyPath | None = None
    location_id: Column | None = None
    coordinates: Column | None = None
    origin: Column | None = None
    destination: Column | None = None
    order: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    crs: Any = None
    encoding: str | None = None
    layer: str | None = None

    def refuse(self, names: str, why: str) -> None:
        """Refuse the first of some options that was given, where it could have no effect."""
        for name in names.split():
            if getattr(self, name) is not None:
                raise InputError(f"`{name}` does not apply: {why}.")
