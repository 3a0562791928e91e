"""Look up where each row is in a second table, of towers, venues or stations."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.files import existing_file
from geomob.frames import as_pandas
from geomob.geo.index import NOWHERE
from geomob.io.columns import keys
from geomob.io.columns.keys import Key
from geomob.io.columns.positions import Positions, Screen, from_columns
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.options import Reading
from geomob.io.table import Table
from geomob.io.text.tables import is_table
from geomob.records.column_names import LAT_NAMES, LOCATION_NAMES, LON_NAMES
from geomob.territory.matching import matching_rows
from geomob.territory.territory import Territory


class _Places(NamedTuple):
    """The table of ``locations``. Any of the ``others``, which are no coordinates, may be ids."""

    name: str
    table: Table
    lon: Floats
    lat: Floats
    others: list[str]


def find_looked_up_ends(head: Table, ends: tuple[str, str], options: Reading) -> list[Positions]:
    """Match the ids at the two ends of trips with those of their table of ``locations``."""
    places = _read_places(options)
    theirs = _id_column(places, head, ends[1], options)
    remedy = (
        "Choose another `location_id`. If an id takes several columns, join them into one in both "
        "tables."
    )
    return _lookups(places, (theirs,), [(end,) for end in ends], lambda _: remedy)


def find_looked_up(head: Table, options: Reading) -> tuple[Positions, Key]:
    """Match the records' columns of ids with those of their table of ``locations``."""
    places = _read_places(options)
    ours, theirs = _keys(head, places, options)

    def remedy(rows: Table) -> str:
        differing = [name for name in places.others if rows[name].astype(str).nunique() > 1]
        shared = {name: own for name in differing if (own := keys.counterpart(name, head))}
        shared = {name: own for name, own in shared.items() if own not in ours}
        if shared:
            return (
                f"Set `location` to {','.join([*shared.values(), *ours])} and `location_id` to "
                f"{','.join([*shared, *theirs])}, if those columns together name a place."
            )
        return (
            f"Other columns that differ there: {listing(differing, 5)}. If an id takes "
            "several columns, give them in one order as `location` and as `location_id`, each "
            "like lac,cell. If the records do not say which row is meant, remove every row of "
            "such an id, and its records will be left out and counted."
        )

    return _lookups(places, theirs, [ours], remedy)[0], ours


def _keys(head: Table, places: _Places, options: Reading) -> tuple[Key, Key]:
    """Return the columns of ids in the records, and in the same order those of the places."""
    table, ours, theirs = places.table, Key(), Key()
    if options["location"] is not None:
        ours = keys.chosen_key(head, "location", options["location"])
    if options["location_id"] is not None:
        theirs = keys.chosen_key(table, "location_id", options["location_id"])
    if len(ours) > 1 and not theirs:
        theirs = tuple(filter(None, (keys.counterpart(name, table) for name in ours)))
    elif len(theirs) > 1 and not ours:
        ours = tuple(filter(None, (keys.counterpart(name, head) for name in theirs)))
    elif not (ours and theirs):
        own = ours[0] if ours else keys.usual_location(head) or head.require("location")
        other = _id_column(places, head, own, options)
        ours, theirs = keys.with_areas(own, head, table), keys.with_areas(other, table, head)
        return (ours, theirs) if len(ours) == len(theirs) else ((own,), (other,))
    if len(ours) != len(theirs):
        raise InputError(
            "Give `location` and `location_id` the same number of columns, in one order. The "
            f"records have {listing(head)}, and {places.name} has {listing(places.others)}."
        )
    return ours, theirs


def _id_column(places: _Places, head: Table, key: str, options: Reading) -> str:
    table, others = places.table, places.others
    name = table.find("location_id", options["location_id"]) or keys.counterpart(key, table)
    if name or len(others) == 1:
        return name or others[0]
    usual = (*LOCATION_NAMES, "station", "station_id", "stop_id", "zone_id")
    name = table.find("location_id", usual=usual)
    name = name or table.require("location_id", usual=("id", "zone"))
    _refuse_rival(places, name, key, head.ids(key).unique().to_pandas())
    return name


def _refuse_rival(places: _Places, name: str, key: str, used: pd.Series) -> None:
    """Ask if another column holds the ids as well. One called 'id' may only count the rows."""
    columns = {other: pd.Index(places.table[other].astype(str)) for other in places.others}
    found = {other: matching_rows(ids, used) for other, ids in columns.items() if ids.is_unique}
    for other, rows in found.items():
        own = found.get(name, rows)
        if np.sum(rows != NOWHERE) >= np.sum(own != NOWHERE) and (rows != own).any():
            raise InputError(
                f"'{name}' is named like the ids of {places.name}, but '{other}' matches '{key}' "
                "at least as well. Choose with `location_id`."
            )


def _lookups(
    places: _Places, key: Key, wanted: list[Key], remedy: Callable[[Table], str]
) -> list[Positions]:
    """Give each ``wanted`` key of the records the points that its ids have under ``key``."""
    ids = keys.key_ids(places.table, key).to_pandas()
    points = pd.DataFrame({"id": ids, "lon": places.lon, "lat": places.lat})
    points = points[points["id"] != ""].dropna().drop_duplicates()
    points["is_shared"] = points["id"].duplicated(keep=False)
    points = points.drop_duplicates("id").set_index("id")
    lon, lat = (np.append(points[axis], np.nan) for axis in ("lon", "lat"))
    is_shared = np.append(points["is_shared"], False)

    def refusal(row: int) -> InputError:
        rows = places.table.rows[(ids == points.index[row]).to_numpy()]
        return InputError(
            f"{places.name} puts '{','.join(key)}' {points.index[row]} at more than one point. "
            f"{remedy(places.table.with_rows(rows))}"
        )

    # One column that repeats is only part of an id, so even its other values may match wrongly.
    if len(key) == 1 and is_shared.any():
        raise refusal(int(is_shared.argmax()))

    def read(own: Key, chunk: Table) -> tuple[Floats, Floats]:
        rows = matching_rows(points.index, keys.key_ids(chunk, own).to_pandas())
        if len(key) > 1 and (unclear := is_shared[rows]).any():
            raise refusal(rows[unclear.argmax()])
        return lon[rows], lat[rows]

    why = "whose '{}' has no coordinates in `locations`"
    return [
        Positions(partial(read, own), "the second table", why.format(",".join(own)))
        for own in wanted
    ]


def _read_places(options: Reading) -> _Places:
    if isinstance(given := as_pandas(options["locations"]), pd.DataFrame):
        file, table = Path("`locations`"), Table.of(given)
        is_plain = not isinstance(table.rows, gpd.GeoDataFrame)
    else:
        file = existing_file(given)
        is_plain = is_table(file)
        is_text = is_plain and file.suffix.lower() != ".xlsx"
        encoding = options["encoding"] if is_text or file.suffix.lower() == ".shp" else None
        table = read_rows(file, None, encoding, asked=str(options["location_id"]))
        table = keys.with_opencellid_names(table)
    if is_plain and table.find("lon", options["lon"], LON_NAMES):
        axes = (
            table.require("lon", options["lon"], LON_NAMES),
            table.require("lat", options["lat"], LAT_NAMES),
        )
        screen = Screen()
        x, y, _ = screen(*from_columns(*axes, options["crs"]).read(table))
        screen.require_rare()
        return _Places(file.name, table, x, y, [name for name in table if name not in axes])
    chosen = options["location_id"]
    last = None if chosen is None else keys.chosen_key(table, "location_id", chosen)[-1]
    features = as_features(table, file, {**options, "id": last, "where": None})
    table = Table(features[~(features.geometry.isna() | features.is_empty)])
    x, y = Territory(table.rows[["geometry"]]).anchors
    return _Places(file.name, table, x, y, [name for name in table if name != "geometry"])
