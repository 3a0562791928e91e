"""The options of reading records and trips. The command line makes its flags of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Self

from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.options import Column

if TYPE_CHECKING:
    from geomob.geo.projection import CrsLike


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of ``read_visits`` and ``read_trips``, each with its line of help."""

    user: Annotated[Column | None, "The person's id, or 'none' if all rows are one person's."] = (
        None
    )
    time: Annotated[Column | None, "When a visit begins, or a trip arrives."] = None
    date: Annotated[Column | None, "The date, if it has a column of its own."] = None
    departure: Annotated[Column | None, "When a visit ends, or a trip leaves."] = None
    lon: Annotated[Column | None, "Longitude, in --locations if given."] = None
    lat: Annotated[Column | None, "Latitude, in --locations if given."] = None
    location: Annotated[Column | None, "The tower's or venue's id, or columns like lac,cell."] = (
        None
    )
    locations: Annotated[AnyPath | None, "A table of the locations' coordinates."] = None
    location_id: Annotated[Column | None, "The ids in --locations, in the same form."] = None
    coordinates: Annotated[Column | None, "A column with both coordinates, or a trip's path."] = (
        None
    )
    origin: Annotated[Column | None, "Where a trip begins: ids, pairs, or LON,LAT."] = None
    destination: Annotated[Column | None, "Where a trip ends, in the same forms."] = None
    order: Annotated[str | None, "The order within a pair: lonlat or latlon."] = None
    time_format: Annotated[str | None, "dayfirst, monthfirst, s, ms, or like %d/%m/%Y."] = None
    timezone: Annotated[str | None, "The time zone of times that state none. Default: UTC."] = None
    crs: Annotated["CrsLike | None", "The CRS, if not degrees, such as EPSG:32632."] = None
    encoding: Annotated[str | None, "The text's encoding, such as cp1251."] = None
    layer: Annotated[str | None, "The layer or sheet."] = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick these options out of a function's arguments."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def given(self, names: str) -> list[str]:
        """Return those of some options that the user has set."""
        return [name for name in names.split() if getattr(self, name) is not None]

    def refuse(self, names: str, why: str) -> None:
        """Refuse the first of some options that was given, where it could have no effect."""
        for name in self.given(names):
            raise InputError(f"`{name}` does not apply: {why}.")
