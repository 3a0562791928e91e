"""The options of reading records and trips."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.options import Column, Option

if TYPE_CHECKING:
    import pandas as pd

    from geomob.files import AnyPath
    from geomob.geo.projection import CrsLike


class _Rows(TypedDict, total=False):
    """What records and trips have in common."""

    user: Annotated[
        Column | None, Option("The person's id, or 'none' if all rows are one person's.", Column)
    ]
    time: Annotated[
        Column | None,
        Option(
            "When a visit begins, or a trip arrives.",
            Column,
            more='For a table of trips, "none" reads no times.',
        ),
    ]
    date: Annotated[Column | None, Option("The date, if `time` holds only the clock.", Column)]
    departure: Annotated[
        Column | None, Option("When a visit ends or a trip leaves, or 'none'.", Column)
    ]
    lon: Annotated[Column | None, Option("Longitude, in `locations` if given.", Column)]
    lat: Annotated[Column | None, Option("Latitude, in `locations` if given.", Column)]
    locations: Annotated[
        "AnyPath | pd.DataFrame | None",
        Option(
            "A second table, with the coordinates of the locations' or the ends' ids.",
            Path,
            takes="path or DataFrame",
        ),
    ]
    location_id: Annotated[
        Column | None, Option("The ids in `locations`, in the records' form.", Column)
    ]
    coordinates: Annotated[
        Column | None, Option("A column with both coordinates, or a trip's path.", Column)
    ]
    origin: Annotated[
        Column | None,
        Option("Where a trip begins: a column of ids or of pairs, or two as LON,LAT.", Column),
    ]
    destination: Annotated[Column | None, Option("Where a trip ends, in the same forms.", Column)]
    order: Annotated[
        str | None,
        Option("The order within a pair, if both would do.", choices=("lonlat", "latlon")),
    ]
    time_format: Annotated[
        str | None,
        Option(
            "dayfirst, monthfirst, yearfirst, or like %d/%m/%Y %H:%M. "
            "For numbers: s, ms, us, ns or excel."
        ),
    ]
    timezone: Annotated[
        str | None, Option("The zone of times that state none, such as Europe/Rome. Default: UTC.")
    ]
    crs: Annotated[
        "CrsLike | None",
        Option("The CRS, if not degrees, such as EPSG:32632.", more="See `read_tessellation`."),
    ]
    encoding: Annotated[
        str | None, Option("The text's encoding, such as cp1251.", more="See `read_tessellation`.")
    ]
    layer: Annotated[str | None, Option("The layer, or a workbook's sheet.")]


class Reading(_Rows, total=False):
    """How to read records. The readers take it with every option present."""

    location: Annotated[
        Column | None,
        Option(
            "The tower's or venue's id, or columns like lac,cell.",
            Column,
            more='"none" ignores that column.',
        ),
    ]


class TripReading(_Rows, total=False):
    """How to read trips."""

    flow: Annotated[
        Column | None, Option("Each row's number of trips, or 'none' if each is one.", Column)
    ]
    where: Annotated[
        str | None,
        Option(
            "The rows of flows to use, in SQL: \"mode = 'All'\", or all.",
            more="It is needed where a pair's flow is split under a column of categories, as one "
            'may be a total. "all" adds up every row.',
        ),
    ]
