"""Write styled layers that QGIS and GDAL's validator both accept."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from geomob.compiled import Array, Floats
from geomob.files import VERSION_MARK
from geomob.geo.projection import from_degrees
from geomob.io.gis.gdal_paths import gdal_path
from geomob.notices import Notices
from geomob.resources import spans

# GDAL cannot be interrupted, so each call is kept to about a second.
ROWS_PER_WRITE = 200_000

_TOP_TO_BOTTOM = (
    "joins", "new_points", "towns", "roads", "new_lines", "new_areas",
    "people", "commuting", "flows", "visits", "trips", "outline",
    "destinations", "zones", "residuals", "scores", "totals", "run", "layer_styles",
)  # fmt: skip


class GeoPackage:
    """A new GeoPackage in one CRS. Add rows to layers, then ``finish``."""

    def __init__(self, path: Path, crs: CRS) -> None:
        self.path = path
        self.crs = crs
        self.notices = Notices()
        self._address = gdal_path(path)
        self._layers: set[str] = set()
        self._styles: dict[str, str] = {}
        self._other_styles: list[tuple[str, str, str]] = []
        self._descriptions: dict[str, str] = {}

    def add(
        self,
        layer: str,
        table: pd.DataFrame,
        geometry: Array | None = None,
        kind: str = "Point",
        metadata: dict[str, str] | None = None,
    ) -> None:
        """Create a layer or append to it. Without geometry it is a plain table."""
        table = storable(table)
        of_file = VERSION_MARK | self.notices.metadata()
        if geometry is not None:
            table = gpd.GeoDataFrame(table, geometry=gpd.array.from_shapely(geometry, crs=self.crs))
        for rows in spans(max(len(table), 1), ROWS_PER_WRITE):
            with _writing(self.path):
                pyogrio.write_dataframe(
                    table.iloc[rows],
                    self._address,
                    layer=layer,
                    driver="GPKG",
                    append=layer in self._layers,
                    geometry_type=None if geometry is None else kind,
                    promote_to_multi=kind.startswith("Multi"),
                    use_arrow=True,
                    # Version 1.4 makes the GDAL of older QGIS releases warn.
                    dataset_options={"VERSION": "1.3"},
                    dataset_metadata=None if layer in self._layers else of_file,
                    layer_metadata=None if layer in self._layers else metadata,
                )
            self._layers.add(layer)

    def mark(self, attrs: Mapping[Any, Any]) -> None:
        """Take on the warning or the credit in the ``attrs`` of something that is drawn."""
        self.notices = self.notices.including(attrs)

    def add_run(self, record: Mapping[str, object], description: str) -> None:
        """Write the record of what made the file, after the layers that it tells of."""
        self.mark(record)
        self.add("run", pd.DataFrame([{**record, **self.notices.fields()}]))
        self.describe("run", description)

    def describe(self, layer: str, description: str, style: str | None = None) -> None:
        """Give a layer its description and its default style."""
        self._descriptions[layer] = description
        if style:
            self._styles[layer] = style

    def offer_style(self, layer: str, name: str, style: str) -> None:
        """Store one more style, which QGIS lists under Load Style."""
        self._other_styles.append((layer, name, style))

    def restyle(self, change: Callable[[str], str]) -> None:
        """Change the styles that were given so far."""
        self._styles = {name: change(style) for name, style in self._styles.items()}

    def finish(self, extent: Floats | None = None) -> list[str]:
        """Store the styles, descriptions and notices, and return the notices for the user.

        ``extent`` is where QGIS first zooms to.
        """
        rows = [(layer, layer, style) for layer, style in self._styles.items()] + self._other_styles
        styles = {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": [layer for layer, _, _ in rows],
            "f_geometry_column": "geom",
            "styleName": [name for _, name, _ in rows],
            "styleQML": [style for _, _, style in rows],
            "styleSLD": "",
            "useAsDefault": np.arange(len(rows)) < len(self._styles),
            "description": "geomob's default style",
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC").floor("s"),
        }
        self.add("layer_styles", pd.DataFrame(styles))
        with _writing(self.path), closing(sqlite3.connect(self.path)) as database, database:
            # GDAL builds a spatial index while closing the file, and a failure then goes unsaid.
            spatial = database.execute("SELECT table_name FROM gpkg_geometry_columns").fetchall()
            for (layer,) in spatial:
                database.execute(f'SELECT 1 FROM "rtree_{layer}_geom" LIMIT 1')
            for layer, text in self._descriptions.items():
                _describe(database, layer, text, self.notices)
            # GDAL lists layers in the order of these rows, and QGIS draws the first on top.
            for table in ("gpkg_contents", "gpkg_geometry_columns"):
                database.executemany(
                    f"UPDATE {table} SET rowid = ? WHERE table_name = ?",
                    enumerate(_TOP_TO_BOTTOM, start=1000),
                )
            if extent is not None:
                database.execute(
                    "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? "
                    "WHERE data_type = 'features'",
                    extent.tolist(),
                )
        return self.notices.sentences()

    def points(self, lon: Floats, lat: Floats) -> Array:
        """Make points in the package's CRS. One that the CRS cannot show has no geometry."""
        x, y = from_degrees(lon, lat, self.crs)
        return np.where(np.isnan(x), np.array(None), shapely.points(x, y))

    def lines(self, lon1: Floats, lat1: Floats, lon2: Floats, lat2: Floats) -> Array:
        """Make straight lines. On a map that ends at 180°, those that cross it come in two."""
        ends = [from_degrees(lon1, lat1, self.crs), from_degrees(lon2, lat2, self.crs)]
        ends_xy = np.array(ends).transpose(2, 0, 1)
        shown = ~np.isnan(ends_xy).any(axis=(1, 2))
        lines = np.full(len(lon1), None)
        lines[shown] = shapely.linestrings(ends_xy[shown])
        if self.crs.is_geographic:
            crosses = np.abs(ends_xy[:, 0, 0] - ends_xy[:, 1, 0]) > 180
            lines[crosses] = _split_at_180(ends_xy[crosses])
        return lines


def _describe(database: sqlite3.Connection, layer: str, text: str, notices: Notices) -> None:
    """Store a layer's description, and any notices also as the layer's metadata in QGIS."""
    text = " ".join([text, *notices.sentences()])
    database.execute("UPDATE gpkg_contents SET description = ? WHERE table_name = ?", (text, layer))
    if not notices.fields():
        return
    root = Element("qgis", version="3.22.0")
    SubElement(root, "identifier").text = layer
    SubElement(root, "abstract").text = text
    for credit in notices.credits:
        SubElement(root, "rights").text = credit
    if verdict := notices.fields().get("warning") or notices.fields().get("sharing"):
        SubElement(root, "constraints", type="Access").text = verdict
    stored = database.execute(
        "INSERT INTO gpkg_metadata (md_scope, md_standard_uri, mime_type, metadata) "
        "VALUES ('dataset', 'http://mrcc.com/qgis.dtd', 'text/xml', ?)",
        (tostring(root, encoding="unicode"),),
    )
    database.execute(
        "INSERT INTO gpkg_metadata_reference (reference_scope, table_name, md_file_id) "
        "VALUES ('table', ?, ?)",
        (layer, stored.lastrowid),
    )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Explain a failed write, which GDAL may report as no more than a missing table."""
    try:
        yield
    except (DataSourceError, DataLayerError, sqlite3.Error) as error:
        free = shutil.disk_usage(path.parent).free
        raise OSError(
            f"The GeoPackage could not be written. Its disk, with {free / 1e6:,.0f} MB free, may "
            f"be full or limit the size of your files. Make room, or write elsewhere. "
            f"({str(error)[-150:]})"
        ) from error


def _split_at_180(ends: Floats) -> Array:
    (x1, y1), (x2, y2) = ends.transpose(1, 2, 0)
    edge = np.copysign(180, x1)
    y = y1 + (y2 - y1) * np.abs(edge - x1) / np.maximum(360 - np.abs(x2 - x1), 1e-12)
    halves = np.array([[[x1, y1], [edge, y]], [[-edge, y], [x2, y2]]]).transpose(3, 0, 1, 2)
    return shapely.multilinestrings(shapely.linestrings(halves))


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """Give columns names and types that a GeoPackage keeps. Of two alike, the first wins."""
    taken = {"fid", "geom", "geometry"}
    columns = {}
    for position, original in enumerate(table.columns):
        name = str(original)
        while name.lower() in taken:
            name += "_input"
        taken.add(name.lower())
        columns[name] = _storable_column(table.iloc[:, position].reset_index(drop=True))
    return pd.DataFrame(columns, copy=False)


def _storable_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        whole = pd.api.types.is_integer_dtype(column.cat.categories)
        column = column.astype("Int64" if whole else object)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert("UTC").dt.as_unit("ms")
    if pd.api.types.is_unsigned_integer_dtype(column):
        return column.astype("string" if (column >= 2**63).any() else "Int64")
    if column.dtype.kind in "ifb":
        return column
    return pd.Series(column.to_numpy(object)).map(str, na_action="ignore").astype("string")
