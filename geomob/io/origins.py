"""Recognise geomob's own files: whether their people are real, and whether a map is whole."""

import json
import re
import sqlite3
import warnings
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

import geopandas as gpd
import pandas as pd
import pyogrio

from geomob.errors import InputError
from geomob.files import MANIFEST, VERSION_KEY, AnyPath, existing_file
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.parquet import parquet_metadata
from geomob.io.table import Table
from geomob.io.table_writers import RUN_KEY
from geomob.notices import CREDIT, IS_REAL, NOT_PEOPLE, WARNING_KEY
from geomob.records.column_names import TIME_NAMES, USER_NAMES

# In the flows layer's metadata: how many flows there were, drawn or not.
FLOW_COUNT_KEY = "geomob_flows"

_CREDIT_MEMBER = re.compile(rb'"geomob_credit": ("(?:[^"\\]|\\.)*")')

# Of a map of people, of residuals and of flows. Places that were saved on purpose have none.
_TOTALS = ("visitors", "observed_visits", "outflow")
_REMEDY = (
    "and agents would repeat their homes. Make places that hide them with visited_places, or with "
    "geomob fit --places."
)


def is_own_map(file: Path) -> bool:
    """Say whether geomob wrote this GeoPackage."""
    if file.suffix.lower() != ".gpkg":
        return False
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Measured \(M\) geometry", UserWarning)
        info = pyogrio.read_info(gdal_path(file), layer=0)
    return VERSION_KEY in (info["dataset_metadata"] or {})


def own_layer_of(path: AnyPath) -> str:
    """Return the layer that holds a map's movements: its visits, or else its flows."""
    file = existing_file(path)
    has_visits = is_own_map(file) and "visits" in pyogrio.list_layers(gdal_path(file))[:, 0]
    return "visits" if has_visits else "flows"


def require_whole_layer(file: Path, layer: str, rows: pd.DataFrame) -> None:
    """Refuse the tracks of only some people, or only the busiest flows."""
    address = gdal_path(file)
    layers = pyogrio.list_layers(address)[:, 0]
    if layer in ("flows", "commuting") and layer in layers:
        metadata = pyogrio.read_info(address, layer=layer)["layer_metadata"] or {}
        if FLOW_COUNT_KEY in metadata:
            is_whole = len(rows) >= int(metadata[FLOW_COUNT_KEY])
        else:
            # The first release's maps say it only in their description.
            is_whole = metadata.get("DESCRIPTION", "").startswith(f"All {len(rows):,} flow")
        if not is_whole:
            raise InputError(
                f"{file.name} draws only its busiest flows. Write it with all `flow_lines`, or as "
                f"a table."
            )
    if layer in ("visits", "trips") and {"visits", "people"} <= set(layers):
        users = pyogrio.read_dataframe(
            address, layer="visits", columns=["user"], read_geometry=False
        )
        drawn, people = users["user"].nunique(), pyogrio.read_info(address, layer="people")
        if drawn < people["features"]:
            raise InputError(
                f"{file.name} holds the visits of only {drawn:,} of its {people['features']:,} "
                "people. Write it as .parquet, or with all `tracks`."
            )


def marks_of(file: Path) -> dict[Any, Any]:
    """Return the ``attrs`` for what geomob recorded in a file: whose people, and any credit."""
    metadata, run = _records_in(file)
    marks = {CREDIT: metadata.get(f"geomob_{CREDIT}") or run.get(CREDIT)}
    if WARNING_KEY in metadata or run.get("model") or run.get("taken_from"):
        marks[IS_REAL] = WARNING_KEY in metadata
    if WARNING_KEY in metadata and (run.get("model") or run.get("taken_from")):
        marks[NOT_PEOPLE] = True
    return {name: value for name, value in marks.items() if value is not None}


def _records_in(file: Path) -> tuple[dict[str, str], dict[str, Any]]:
    """Return a file's metadata and the record of its run."""
    if file.is_dir():
        return {}, json.loads((file / MANIFEST).read_bytes()) if (file / MANIFEST).is_file() else {}
    if file.suffix.lower() == ".parquet":
        metadata = parquet_metadata(file)
        attrs = json.loads(metadata.get("PANDAS_ATTRS", "{}"))
        return attrs | metadata, json.loads(metadata.get(RUN_KEY, "{}"))
    if file.suffix.lower() == ".geojson":
        with file.open("rb") as text:  # geomob writes its own members before the features.
            found = _CREDIT_MEMBER.search(text.read(4096).partition(b'"features"')[0])
        return {f"geomob_{CREDIT}": json.loads(found[1])} if found else {}, {}
    if not is_own_map(file):
        return {}, {}
    # GDAL would answer from an .aux.xml that it left beside an earlier map of this name.
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        stored = database.execute(
            "SELECT metadata FROM gpkg_metadata WHERE md_standard_uri = 'http://gdal.org'"
        )
        items = [item for (xml,) in stored for item in fromstring(xml).iter("MDI")]
        has_run = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'run'").fetchone()
        run = has_run and database.execute("SELECT * FROM run").fetchone()
    return {item.get("key", ""): item.text or "" for item in items}, dict(run or {})


def refuse_real_places(points: gpd.GeoDataFrame, file: Path) -> None:
    """Refuse, as the places of a run, people's records or the places of a map of them."""
    table = Table(points)
    users, times = table.named(USER_NAMES), table.named(TIME_NAMES)
    if users and times and points[users[0]].duplicated().any():
        raise InputError(
            f"{file.name} holds people's records, {_REMEDY} If these are public places, remove the "
            f"column '{users[0]}'."
        )
    if table.named(_TOTALS):
        refuse_real_totals(points, marks_of(file), file.name)


def refuse_real_totals(points: gpd.GeoDataFrame, marks: Mapping[Any, Any], name: str) -> None:
    """Refuse the points of a result that was measured on real people."""
    if marks.get(IS_REAL) and Table(points).named(_TOTALS):
        raise InputError(
            f"{name} maps real people's places, {_REMEDY} To total records by their own places, "
            "give no zones."
        )
