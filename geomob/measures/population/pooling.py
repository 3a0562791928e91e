"""Make places for a simulation out of people's records, so that none points to one person."""

from collections.abc import Iterator
from itertools import count, islice

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, counted, log
from geomob.geo.index import SpatialIndex
from geomob.geo.projection import WGS84
from geomob.records.batches import Batches
from geomob.records.places import coordinates_of, person_of_place, rank_places
from geomob.records.table import Tracks

# People who disagree on where a location is have each been to a point of their own.
_PLACE = ["location", "lon", "lat"]
# A cell's side is 360° over a power of two: from 300 m, and seldom past 150 km.
_FINEST, _COARSEST = 17, 8


def own_places(tracks: Tracks) -> pd.DataFrame:
    """Return a row for each place of each person, with the visits that it stands for."""
    places = rank_places(tracks)
    lon, lat = coordinates_of(places, tracks)
    ids, person = tracks.values_at("location", places.first_row), person_of_place(places)
    visits = places.visits * (1 if tracks.represents is None else tracks.represents[person])
    return pd.DataFrame(
        {"location": ids, "lon": lon, "lat": lat, "person": person, "relevance": visits}
    )


def pooled_places(batches: Batches, min_people: int) -> gpd.GeoDataFrame:
    """Return points that each stand for the visits of at least ``min_people``."""
    seen = _visitors(batches, min_people)
    if (people := seen["person"].nunique()) < min_people:
        raise InputError(
            f"The visits are by {counted(people, 'person', 'people')}, and it takes {min_people} "
            "to hide each other's places. For the real places, which nobody else should see, set "
            "`min_people` to 1."
        )
    is_common = seen.groupby(_PLACE)["person"].transform("size") >= min_people
    common = seen[is_common].sort_values(["location", "lat", "lon"]).groupby("location")
    common = common.agg({"lon": "first", "lat": "first", "relevance": "sum"})
    rare = seen[~is_common]
    places = common if rare.empty else _with_cells(common, rare, min_people)
    points = gpd.points_from_xy(places["lon"], places["lat"])
    zones = gpd.GeoDataFrame(places[["relevance"]].astype(np.float64), geometry=points, crs=WGS84)
    return zones.rename_axis("location")


def _visitors(batches: Batches, most: int) -> pd.DataFrame:
    """Return rows for up to ``most`` visitors of each place, which share all its relevance."""

    def own(tracks: Tracks) -> tuple[pd.DataFrame, int]:
        return _first_visitors(own_places(tracks), most), len(tracks)

    tables: list[pd.DataFrame] = []
    people = 0
    for table, own_people in batches.map(own):
        tables.append(table.assign(person=table["person"] + people))
        people += own_people
        if sum(map(len, tables)) > 2 * len(tables[0]) + 10**6:
            tables = [_first_visitors(pd.concat(tables, ignore_index=True), most)]
    return _first_visitors(pd.concat(tables, ignore_index=True), most)


def _first_visitors(table: pd.DataFrame, most: int) -> pd.DataFrame:
    # Categories would carry every id along, the rare ones too.
    table = table.assign(location=np.asarray(table["location"]))
    by_place = table.groupby(_PLACE, sort=False)["relevance"]
    turn = by_place.cumcount()
    return table.assign(relevance=by_place.transform("sum") * (turn == 0))[turn < most]


def _with_cells(common: pd.DataFrame, rare: pd.DataFrame, min_people: int) -> pd.DataFrame:
    """Add the cells that pool the rare places. What no cell takes joins the nearest point."""
    cells, left = _pooled(rare, min_people, has_other_places=len(common) > 0)
    log.info(
        f"Kept {counted(len(common), 'place')}, and pooled {len(rare.drop_duplicates(_PLACE)):,} "
        f"that under {min_people} people visit. That adds {counted(len(cells), 'cell')}."
    )
    ids = _with_ids_for_cells(common.index, len(cells), rare["location"])
    return _joined_by(pd.concat([common, cells]).set_axis(ids), left)


def _pooled(
    rare: pd.DataFrame, min_people: int, has_other_places: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the middles of the cells that enough people visit, and the rows that are in none."""
    cells = rare[["lon", "lat", "relevance"]][:0]
    for level in range(_FINEST, -1, -1):
        if level < _COARSEST and (has_other_places or len(cells)):
            break
        cell = _cells_of(rare, level)
        totals = rare.groupby(cell).agg({"person": "nunique", "relevance": "sum"})
        full = totals[totals["person"] >= min_people]
        lon, lat = _middles(full.index.to_numpy(), level)
        cells = pd.concat([cells, full[["relevance"]].assign(lon=lon, lat=lat)])
        # Beside a finished cell, a place would go far before it met enough others that are left.
        is_left = ~np.isin(cell, full.index)
        is_beside = is_left & np.isin(cell, _cells_of(cells, level))
        cells, rare = _joined_by(cells, rare[is_beside]), rare[is_left & ~is_beside]
    return cells, rare


def _joined_by(places: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Add the relevance of each of the others to the nearest place."""
    if others.empty:
        return places
    index = SpatialIndex(shapely.points(places[["lon", "lat"]]), np.arange(len(places)))
    nearest = index.find(others["lon"].to_numpy(), others["lat"].to_numpy())
    gained = np.bincount(nearest, others["relevance"], len(places))
    return places.assign(relevance=places["relevance"] + gained)


def _cells_of(points: pd.DataFrame, level: int) -> Ints:
    """Number the cells. Each grid is set off by a third, so no line parts neighbours for long."""
    column, row = np.floor(points[["lon", "lat"]].to_numpy().T * 2**level / 360 + 1 / 3)
    return (row * 2**level + column % 2**level).astype(np.int64)


def _middles(cells: Ints, level: int) -> tuple[Floats, Floats]:
    lat, lon = (np.array(np.divmod(cells, 2**level)) + 1 / 6) * 360 / 2**level
    return (lon + 180) % 360 - 180, lat.clip(-90, 90)


def _with_ids_for_cells(kept: pd.Index, cells: int, hidden: pd.Series) -> pd.Index:
    """Follow the ids that are kept with new ones, which no real location has."""
    fresh: Iterator[int | str] = count(-1, -1)
    if hidden.dtype.kind not in "if":
        kept, fresh = kept.astype(str), (f"cell {number}" for number in count(1))
    taken = {*kept, *hidden.unique()}
    return pd.Index([*kept, *islice((own for own in fresh if own not in taken), cells)])
