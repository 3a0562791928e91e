"""Recognise geomob's own maps, and refuse a layer that draws only part of a result."""

import warnings
from pathlib import Path

import pandas as pd
import pyogrio

from geomob.errors import InputError
from geomob.files import AnyPath, existing_file
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.layers import VERSION_KEY

# In the flows layer's metadata: how many flows there were, drawn or not.
FLOW_COUNT_KEY = "geomob_flows"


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
