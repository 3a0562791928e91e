"""Open an OpenStreetMap extract with GDAL, as a line for each road, path and ferry."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError, FeatureError

from geomob.compiled import Floats
from geomob.errors import InputError, TooLargeError
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.text.archives import unpacked
from geomob.roads.columns import tags
from geomob.roads.columns.cells import each, words_in
from geomob.roads.columns.classes import CARRIERS
from geomob.roads.columns.shapes import SMALLER, lengths_km
from geomob.roads.columns.units import duration_hours
from geomob.scratch import scratch_folder

LARGEST_PBF_BYTES = 10**9

_SETTINGS = files("geomob.roads.formats") / "osm.ini"
_CARRIED = "route IN ('ferry', 'shuttle_train')"
_WAYS = f"highway IS NOT NULL OR man_made = 'pier' OR railway = 'platform' OR {_CARRIED}"
_OF_AREAS = ["building", "landuse"]
_DELETED = re.compile(rb"""action=["']delete["']|visible=["']false["']""")
_GDAL_ERRORS = (DataSourceError, DataLayerError, FeatureError)
# The tags after these are rare, and get a column only where some way has them.
_USUAL_TAGS = 18


def is_extract(file: Path) -> bool:
    """Say whether a file's name marks it as OpenStreetMap's own."""
    return file.name.lower().endswith((".pbf", ".osm", ".osm.gz", ".osm.bz2", ".osm.xml"))


@cache
def way_tags() -> list[str]:
    """List the tags that are read."""
    return re.findall("(?m)^attributes=(.*)$", _SETTINGS.read_text("utf-8"))[0].split(",")


def read_extract(file: Path) -> gpd.GeoDataFrame:
    """Read the ways, giving a ferry the tags of its route where it has none of its own."""
    is_pbf = file.suffix.lower() == ".pbf"
    if is_pbf and (size := file.stat().st_size) > LARGEST_PBF_BYTES:
        raise TooLargeError(
            f"{file.name} has {size / 1e9:.1f} GB, and the most is {LARGEST_PBF_BYTES / 1e9:g}. "
            + SMALLER
        )
    try:
        with unpacked(file) as content, scratch_folder(None) as folder, _spilling_to(folder):
            source = file if is_pbf else _tidied(content, folder)
            lines = _with_areas_marked(_read(source, "lines", _WAYS))
            # The routes take a second pass over the file, so they are read only if needed.
            if _have_blanks(ferries := lines[lines["route"].isin(CARRIERS)]):
                _inherit(lines, ferries, _read(source, "multilinestrings", _CARRIED))
    except _GDAL_ERRORS as error:
        reason = str(error).replace(str(file.resolve()), file.name).split("; ")[0]
        raise InputError(f"{file.name} cannot be read as OpenStreetMap data: {reason}") from None
    if lines.empty:
        raise InputError(f"{file.name} has no roads.")
    rare = [tag.replace(":", "_") for tag in way_tags()[_USUAL_TAGS:]]
    lines = lines.drop(columns=[name for name in rare if lines[name].isna().all()])
    return lines.drop(columns=_OF_AREAS, errors="ignore").astype({"osm_id": np.int64})


def _with_areas_marked(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Mark the rings that are areas without saying so, which cars do not drive around."""
    is_area = lines[_OF_AREAS].notna().any(axis=1) & lines.is_closed & lines["area"].isna()
    return (
        lines.assign(area=lines["area"].astype(object).mask(is_area, "yes"))
        if is_area.any()
        else lines
    )


@contextmanager
def _spilling_to(folder: Path) -> Iterator[None]:
    """Keep GDAL's index of a large file out of the working folder."""
    before = pyogrio.get_gdal_config_option("CPL_TMPDIR")
    pyogrio.set_gdal_config_options({"CPL_TMPDIR": before or str(folder)})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({"CPL_TMPDIR": before})


def _read(file: Path, layer: str, where: str) -> gpd.GeoDataFrame:
    with as_file(_SETTINGS) as settings:
        options = {"layer": layer, "where": where, "CONFIG_FILE": str(settings)}
        # GDAL's quick index needs ids that are positive and in order, which an editor's are not.
        # Arrow would be quicker too, but it hides the errors of a damaged file.
        if file.suffix.lower() == ".pbf":
            with suppress(*_GDAL_ERRORS):
                return pyogrio.read_dataframe(gdal_path(file), **options)
        return pyogrio.read_dataframe(gdal_path(file), USE_CUSTOM_INDEXING="NO", **options)


def _tidied(file: Path, folder: Path) -> Path:
    """Copy XML that GDAL would misread: Overpass lists nodes last, and some keep deleted ways."""
    if not file.stat().st_size:
        return file
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        is_in_order = not 0 <= text.find(b"<way ") < text.rfind(b"<node ")
        if (is_in_order and not _DELETED.search(text)) or text.rfind(b"</osm>") < 0:
            return file
        with (folder / "tidied.osm").open("wb") as copy:
            copy.write(b'<?xml version="1.0" encoding="UTF-8"?><osm version="0.6">')
            for kind in (b"node", b"way", b"relation"):
                found = re.finditer(rb"(?s)<%b\s[^>]*?(?:/>|>.*?</%b>)" % (kind, kind), text)
                copy.writelines(own[0] for own in found if not _DELETED.search(own[0]))
            copy.write(b"</osm>")
    return folder / "tidied.osm"


def _access(rows: pd.DataFrame) -> Floats:
    found = pd.DataFrame({name: tags.access_in(words_in(rows[name])) for name in tags.ACCESS})
    return found.bfill(axis=1).iloc[:, 0].to_numpy()


def _have_blanks(ferries: gpd.GeoDataFrame) -> bool:
    access = _access(ferries)
    is_used = (access != tags.BARRED) | (tags.access_in(words_in(ferries["foot"])) != tags.BARRED)
    return bool((np.isnan(access) | (is_used & ferries["duration"].isna())).any())


def _inherit(lines: gpd.GeoDataFrame, ferries: gpd.GeoDataFrame, routes: gpd.GeoDataFrame) -> None:
    """Fill ferries' blank tags from their routes. A route's duration is shared out by length."""
    parts, route = shapely.get_parts(routes.geometry.to_numpy(), return_index=True)
    members = pd.DataFrame({"shape": shapely.to_wkb(parts), "of": route}).drop_duplicates()
    own = {"shape": ferries.geometry.to_wkb(), "way": ferries.index}
    members = members.merge(pd.DataFrame(own).assign(km=lengths_km(ferries.geometry)))
    if members.empty:
        return
    given = pd.DataFrame(routes.drop(columns=["geometry", "route"]).iloc[members["of"]])
    given = given.set_axis(members["way"]).astype(object)
    share = (members["km"] / members.groupby("of")["km"].transform("sum")).to_numpy()
    minutes = 60 * share * each(words_in(given["duration"]), duration_hours)
    given["duration"] = given["duration"].mask(minutes > 0, np.char.mod("%.3f", minutes))
    # Of the routes that share a way, the quickest of those that take cars counts.
    given = given.iloc[
        np.lexsort((minutes, -np.nan_to_num(_access(given), nan=tags.FOR_PASSENGERS)))
    ]
    given = given[~given.index.duplicated()]
    given.loc[lines.loc[given.index, list(tags.ACCESS)].notna().any(axis=1), list(tags.ACCESS)] = (
        None
    )
    for name, column in given.items():
        if column.notna().any():
            lines[name] = lines[name].astype("string").fillna(column.astype("string"))
