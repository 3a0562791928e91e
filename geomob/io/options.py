"""The options of reading records and trips."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.options import Column, Option

if TYPE_CHECKING:
    import geopandas as gpd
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
        Option(
            "The order within a pair, if both would do.",
            choices=("lonlat", "latlon"),
            is_spelt_freely=True,
        ),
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
        Option(
            "The CRS, if not degrees: EPSG:32632.", more="See `read_tessellation`.", takes="CRS"
        ),
    ]
    encoding: Annotated[
        str | None, Option("The text's encoding, such as cp1251.", more="See `read_tessellation`.")
    ]
    layer: Annotated[str | None, Option("The layer, or a workbook's sheet.")]


class Reading(_Rows, total=False):
    """How to read records."""

    location: Annotated[
        Column | None,
        Option(
            "The tower's or venue's id, or columns like lac,cell.",
            Column,
            more='"none" ignores that column.',
        ),
    ]
    cells_apart: Annotated[
        bool, Option("Leave each cell at its own point, however near another.", bool, False)
    ]


class _OfZones(TypedDict, total=False):
    """What a reader of flows needs to know of their zones."""

    zones: Annotated[
        "gpd.GeoDataFrame | None",
        Option("The flows' zones, so that one with a name like Total is not left out.", None),
    ]


class TripReading(_Rows, _OfZones, total=False):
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


class AnyReading(Reading, TripReading, total=False):
    """What the readers go by, whichever kind the rows turn out to be."""


class FlowReading(_OfZones, total=False):
    """How to read a table of flows."""

    origin: Annotated[Column | None, Option("The flows' origins, or their lookup in OMX.", Column)]
    destination: Annotated[
        Column | None,
        Option("Their destinations. In a matrix, 0 says that those are down the side.", Column),
    ]
    flow: Annotated[
        Column | None,
        Option("Their number of trips, or its matrix in OMX. With none, each row is one.", Column),
    ]
    where: Annotated[
        str | None,
        Option(
            "The flows' rows to use: \"mode = 'All'\", or all.",
            more="Those of one pair are added up.",
        ),
    ]
    layer: Annotated[str | None, Option("The flows' layer or sheet.")]
    encoding: Annotated[str | None, Option("The encoding of the flows' text.")]


class Features(TypedDict, total=False):
    """How to read any layer, or a table of points."""

    layer: Annotated[str | None, Option("The layer or sheet, if the file has several.")]
    where: Annotated[str | None, Option("Pick rows in SQL: \"name = 'Toscana'\".")]
    crs: Annotated[
        "CrsLike | None",
        Option(
            "The CRS, if the file states none or a wrong one: EPSG:32632.",
            more="Tables default to degrees. A stated CRS that cannot fit the coordinates is "
            "refused.",
            takes="CRS",
        ),
    ]
    encoding: Annotated[
        str | None,
        Option(
            "The text's encoding, such as cp1251.",
            more="It is needed if it is neither declared, Unicode nor Windows-1252.",
        ),
    ]
    lon: Annotated[
        Column | None, Option("Longitude in a table of points, if its name is unusual.", Column)
    ]
    lat: Annotated[Column | None, Option("Latitude, likewise.", Column)]


class ZoneReading(Features, total=False):
    """How to read zones or places."""

    id: Annotated[
        Column | None,
        Option(
            "The zones' unique ids.",
            Column,
            more="By default a column named `zone`, `id` or `tile_id`, or else row numbers, which "
            'no code from another file matches. `"fid"` is the file\'s own key, and `"row_number"` '
            "makes the row numbers real ids.",
        ),
    ]


class _Counts(TypedDict, total=False):
    column: Annotated[
        Column | None,
        Option(
            "The population's column of counts, or its raster's band from 1.",
            Column,
            more="By default one named `relevance`, or like `population` or `POP2020`. Points "
            "with no such column count 1 each.",
        ),
    ]
    code: Annotated[
        Column | None,
        Option(
            "A table's column of the zones' codes, or their parts: STATE,COUNTY.",
            Column,
            more="It is needed where the columns could be matched to the zones in more than one "
            "way.",
        ),
    ]
    nodata: Annotated[
        float | str | None,
        Option("A raster's undeclared mark for no data, or none.", takes='float or "none"'),
    ]
    per: Annotated[
        str | None,
        Option("What a raster counts people in. Default: pixel.", choices=("pixel", "km2", "ha")),
    ]
    decimal: Annotated[
        str | None,
        Option(
            "The decimal mark in a table of codes, if either would do.", choices=("comma", "point")
        ),
    ]


class CountReading(_Counts, Features, total=False):
    """How to read a population, or any other count."""
