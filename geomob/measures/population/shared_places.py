"""Make places for a simulation out of people's records, so that none points to one person."""

from collections.abc import Callable, Iterable
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pandas.util import hash_array

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, counted, log
from geomob.geo.index import SpatialIndex
from geomob.geo.projection import WGS84
from geomob.records.batches import Batches
from geomob.records.places import coordinates_of, person_of_place, rank_places
from geomob.records.table import Tracks

MOST_TIMES_THE_FIFTH = 3
# A copy of the relevance, which shows even in a file that it is no census.
POOLED_VISITS = "pooled_visits"

# Ids play no part. People who disagree on where a location is have each a point of their own.
_POINT = ["lat", "lon"]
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


def folded(
    parts: Iterable[pd.DataFrame], shorten: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """Join tables and shorten the whole, also along the way, so that memory stays bounded."""
    tables: list[pd.DataFrame] = []
    for table in parts:
        tables.append(table)
        if sum(map(len, tables)) > 2 * len(tables[0]) + 10**6:
            tables = [shorten(pd.concat(tables))]
    return shorten(pd.concat(tables))


def pooled_places(batches: Batches, min_people: int) -> gpd.GeoDataFrame:
    """Return points that each stand for the visits of at least ``min_people``."""
    seen = _visitors(batches, min_people)
    if (people := seen["person"].nunique()) < min_people:
        raise InputError(
            f"The visits are by {counted(people, 'person', 'people')}, and it takes {min_people} "
            "to hide each other's places. For the real places, which nobody else should see, set "
            "`min_people` to 1."
        )
    is_common = seen.groupby(_POINT)["person"].transform("size") >= min_people
    if not is_common.all():
        seen = _with_cells(seen[is_common], seen[~is_common], min_people)
    # The places are numbered from south to north, which tells nothing that their points do not.
    places = _capped_totals(seen, min_people).reset_index(name="relevance")
    places[POOLED_VISITS] = places["relevance"]
    points = gpd.points_from_xy(places.pop("lon"), places.pop("lat"))
    zones = gpd.GeoDataFrame(places, geometry=points, crs=WGS84)
    return zones.set_axis(-1 - zones.index).rename_axis("location")


def _visitors(batches: Batches, most: int) -> pd.DataFrame:
    """Return rows for the ``most`` heaviest visitors of each point."""

    def own(tracks: Tracks) -> pd.DataFrame:
        table = own_places(tracks).query("relevance > 0")
        # Unlike a count, a hash settles ties alike in any order of batches.
        person = hash_array(tracks.users.to_numpy())[table["person"]]
        return _heaviest(table.assign(person=person, others=0.0), most)

    return folded(batches.map(own), partial(_heaviest, most=most))


def _heaviest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """Keep each point's heaviest visitors. The first has the visits of the rest, as ``others``."""
    table = table.groupby([*_POINT, "person"], as_index=False, sort=False)[["relevance", "others"]]
    table = table.sum().sort_values(["relevance", "person"], ascending=False, ignore_index=True)
    by_point = table.groupby(_POINT, sort=False)
    point, turn = by_point.ngroup().to_numpy(), by_point.cumcount()
    others = np.bincount(point, table["others"] + table["relevance"] * (turn >= most))
    return table.assign(others=others[point] * (turn == 0))[turn < most]


def _capped_totals(seen: pd.DataFrame, min_people: int) -> pd.Series:
    """Total each point's visits, so that a crowd is no mere cover for one extreme person."""
    top = _heaviest(seen, min_people)
    cap = MOST_TIMES_THE_FIFTH * top.groupby(_POINT)["relevance"].transform("min")
    top["total"] = np.minimum(top["relevance"], cap) + top["others"]
    return top.groupby(_POINT)["total"].sum()


def _with_cells(common: pd.DataFrame, rare: pd.DataFrame, min_people: int) -> pd.DataFrame:
    """Move the rare places to the cells that pool them, or else to the nearest point."""
    pooled, left = _pooled(rare, min_people, has_other_places=len(common) > 0)
    kept, hidden, cells = (len(rows.drop_duplicates(_POINT)) for rows in (common, rare, pooled))
    log.info(
        f"Kept {counted(kept, 'place')}, and pooled {hidden:,} "
        f"that under {min_people} people visit. That adds {counted(cells, 'cell')}."
    )
    return _joined_by(pd.concat([common, pooled]), left)


def _pooled(
    rare: pd.DataFrame, min_people: int, has_other_places: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that are moved to the middles of cells with enough people, and the rest."""
    pooled = rare[:0]
    for level in range(_FINEST, -1, -1):
        if level < _COARSEST and (has_other_places or len(pooled)):
            break
        cell = _cells_of(rare, level)
        is_full = rare.groupby(cell)["person"].transform("nunique").to_numpy() >= min_people
        lon, lat = _middles(cell[is_full], level)
        pooled = pd.concat([pooled, rare[is_full].assign(lon=lon, lat=lat)])
        # Beside a finished cell, a place would go far before it met enough others that are left.
        is_beside = ~is_full & np.isin(cell, _cells_of(pooled, level))
        pooled, rare = _joined_by(pooled, rare[is_beside]), rare[~is_full & ~is_beside]
    return pooled, rare


def _joined_by(rows: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Add the others to the rows, each at the nearest of the rows' points."""
    if others.empty:
        return rows
    points = rows[["lon", "lat"]].drop_duplicates().sort_values(_POINT).to_numpy()
    index = SpatialIndex(shapely.points(points), np.arange(len(points)))
    lon, lat = points[index.find(others["lon"].to_numpy(), others["lat"].to_numpy())].T
    return pd.concat([rows, others.assign(lon=lon, lat=lat)])


def _cells_of(points: pd.DataFrame, level: int) -> Ints:
    """Number the cells. Each grid is set off by a third, so no line parts neighbours for long."""
    column, row = np.floor(points[["lon", "lat"]].to_numpy().T * 2**level / 360 + 1 / 3)
    return (row * 2**level + column % 2**level).astype(np.int64)


def _middles(cells: Ints, level: int) -> tuple[Floats, Floats]:
    lat, lon = (np.array(np.divmod(cells, 2**level)) + 1 / 6) * 360 / 2**level
    return (lon + 180) % 360 - 180, lat.clip(-90, 90)
