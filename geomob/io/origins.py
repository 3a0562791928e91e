"""Tell whether a file holds real people or simulated ones, and keep real places out of runs."""

import json
from pathlib import Path
from typing import Any

import geopandas as gpd
import pyogrio

from geomob.errors import InputError
from geomob.files import MANIFEST
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.layers import parquet_metadata
from geomob.io.gis.own_maps import is_own_map
from geomob.io.table import Table
from geomob.io.table_writers import RUN_KEY
from geomob.notices import CREDIT, IS_REAL, WARNING_KEY
from geomob.privacy import FEWEST_PEOPLE
from geomob.records.column_names import TIME_NAMES, USER_NAMES

_REMEDY = (
    "and agents would repeat their homes. Make places that hide them with visited_places, or with "
    "geomob fit --places."
)


def marks_of(file: Path) -> dict[Any, Any]:
    """Return the ``attrs`` for what geomob recorded in a file: whose people, and any credit."""
    metadata, run = _records_in(file)
    marks = {CREDIT: metadata.get(f"geomob_{CREDIT}") or run.get(CREDIT)}
    if WARNING_KEY in metadata or run.get("model") or run.get("taken_from"):
        marks[IS_REAL] = WARNING_KEY in metadata
    return {name: value for name, value in marks.items() if value is not None}


def _records_in(file: Path) -> tuple[dict[str, str], dict[str, Any]]:
    """Return a file's metadata and the record of its run."""
    if file.is_dir():
        return {}, json.loads((file / MANIFEST).read_bytes()) if (file / MANIFEST).is_file() else {}
    if file.suffix.lower() == ".parquet":
        metadata = parquet_metadata(file)
        attrs = json.loads(metadata.get("PANDAS_ATTRS", "{}"))
        return attrs | metadata, json.loads(metadata.get(RUN_KEY, "{}"))
    if not is_own_map(file):
        return {}, {}
    address = gdal_path(file)
    metadata = pyogrio.read_info(address, layer=0)["dataset_metadata"]
    if "run" not in pyogrio.list_layers(address)[:, 0]:
        return metadata, {}
    return metadata, pyogrio.read_dataframe(address, layer="run").iloc[0].dropna().to_dict()


def refuse_real_places(points: gpd.GeoDataFrame, file: Path) -> None:
    """Refuse, as the places of a run, people's records or the places of a map of them."""
    table = Table(points)
    users, times = table.named(USER_NAMES), table.named(TIME_NAMES)
    if users and times and points[users[0]].duplicated().any():
        raise InputError(
            f"{file.name} holds people's records, {_REMEDY} If these are public places, remove the "
            f"column '{users[0]}'."
        )
    # Without a relevance they can only be totalled by.
    is_for_runs = {"relevance", "visitors"} <= set(points)
    if is_for_runs and marks_of(file).get(IS_REAL) and points["visitors"].min() < FEWEST_PEOPLE:
        raise InputError(f"{file.name} holds the places of real people, {_REMEDY}")
