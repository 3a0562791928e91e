"""One id for each point, which says nothing of where the point is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_array

from geomob.compiled import Array, Flags, Floats, Ints, kernel
from geomob.geo.sphere import squared_chords, unit_vectors
from geomob.records.ledger import Ledger
from geomob.records.locating import point_ids
from geomob.records.places import group_rows
from geomob.records.table import ROWS_PER_BATCH, Tracks, check_visits
from geomob.resources import in_threads, spans

MERGED = "Ids merged into another at the same point, as a mast's cells are: {number}."
MAST_METRES = 5
CELLS_MOVED = "cells_moved"  # in the ``attrs`` of records, if any cell went to another's point


class _Locations(NamedTuple):
    """The distinct ids of some visits, in order of first visit."""

    first_row: Ints
    ids: pd.Index
    point: Ints  # of the first row
    is_scattered: Flags  # whether other rows stand elsewhere


class Sites:
    """Remembers the id that each point first had, so batches in their order get a frame's ids."""

    def __init__(self) -> None:
        self._points, self._ids = np.empty(0, np.int64), np.empty(0, np.int64)
        self._merged: set[object] = set()

    def named(self, tracks: Tracks) -> Tracks:
        """Replace the ids that spell out their coordinates, which serve only while working."""
        found = _locations_of(tracks)
        made = np.flatnonzero(spell_their_points(found.ids, found.point))
        if not len(made):
            return tracks
        tags = self._first_ids(found.point[made], _tags(tracks, found.first_row[made]))
        return _renamed(tracks, found, made, in_place_of(found.ids[made], found.point[made], tags))

    def merged(self, tracks: Tracks) -> Tracks:
        """Give ids that stand at one point the first of them.

        An id with several points, such as everybody's "home", is no site, and stays as it is.
        """
        found = _locations_of(tracks)
        fixed = np.flatnonzero(~found.is_scattered)
        own = found.ids[fixed].to_numpy()
        first = self._first_ids(found.point[fixed], own)
        which, first = fixed[first != own], first[first != own]
        if not len(which):
            return tracks
        # An id from an earlier batch may turn out to stand for another point in this one.
        twin = found.ids.get_indexer(first)
        is_free = (twin < 0) | (found.point[twin] == found.point[which]) & ~found.is_scattered[twin]
        self._merged.update(found.ids[which[is_free]])
        return _renamed(tracks, found, which[is_free], first[is_free])

    def count_merges(self, ledger: Ledger) -> None:
        """Say how many ids were merged."""
        ledger.count(MERGED, len(self._merged), is_warning=True)

    def _first_ids(self, points: Ints, ids: Array) -> Array:
        distinct, first, of_point = np.unique(points, return_index=True, return_inverse=True)
        at = np.searchsorted(self._points, distinct)
        is_new = at == np.searchsorted(self._points, distinct, "right")
        if is_new.any():
            kind = ids.dtype if ids.dtype == self._ids.dtype or not len(self._ids) else object
            self._points = np.insert(self._points, at[is_new], distinct[is_new])
            self._ids = np.insert(
                self._ids.astype(kind, copy=False), at[is_new], ids[first[is_new]]
            )
        return self._ids[at + np.cumsum(is_new) - is_new][of_point]


class Masts:
    """Moves each cell to the first that was seen within a few metres, so that they share a site."""

    def __init__(self) -> None:
        self._points = pd.Index([], np.complex128)
        self._mast = np.empty(0, np.int64)

    def __call__(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        """Return the points of the masts. What is no point on Earth stays as it is."""
        is_point = (np.abs(lon) <= 360) & (np.abs(lat) <= 90)
        of_row, distinct = pd.factorize(lon[is_point] + 1j * lat[is_point])
        if len(new := distinct[self._points.get_indexer(distinct) < 0]):
            self._add(new)
        masts = self._points.to_numpy()[self._mast[self._points.get_indexer(distinct)]]
        lon, lat = lon.copy(), lat.copy()
        lon[is_point], lat[is_point] = masts.real[of_row], masts.imag[of_row]
        return lon, lat

    @property
    def has_moved_any(self) -> bool:
        """Whether any cell has gone to another's point."""
        return bool((self._mast != np.arange(len(self._mast))).any())

    def _add(self, new: Array) -> None:
        from scipy.spatial import KDTree

        known, points = len(self._points), np.append(self._points, new)
        self._points = pd.Index(points)
        self._mast = mast = np.append(self._mast, np.arange(known, len(points)))
        tree = KDTree(unit_vectors(points.real.copy(), points.imag.copy()), balanced_tree=False)
        pairs = tree.query_pairs(squared_chords(MAST_METRES / 1000) ** 0.5, output_type="ndarray")
        for earlier, later in sorted(pairs[pairs[:, 1] >= known].tolist()):
            if mast[earlier] == earlier and mast[later] == later:  # Cells form no chains.
                mast[later] = earlier


def spell_their_points(ids: pd.Index, points: Ints) -> Flags:
    """Mark the ids from ``point_ids``. Among a file's own ids, those are below zero."""
    if pd.api.types.is_signed_integer_dtype(ids):
        return np.asarray((ids == points) | (ids == -1 - points), np.bool_)
    spells = np.zeros(len(ids), np.bool_)
    if pd.api.types.is_string_dtype(ids):
        rows = np.flatnonzero(ids.str.startswith("-"))
        spells[rows] = ids[rows] == (-1 - points[rows]).astype(str)
    return spells


def in_place_of(spelled: pd.Index, points: Ints, numbers: Ints) -> Array:
    """Give numbers the sign and the type of the ids that they replace."""
    if pd.api.types.is_signed_integer_dtype(spelled):
        return np.where(spelled == points, numbers, -1 - numbers)
    return (-1 - numbers).astype(str)


def _tags(tracks: Tracks, rows: Ints) -> Ints:
    """Give visits numbers in which no coordinate has any part.

    A hash of coordinates is undone by trying them all, and a count from 0 would give two tables
    the same ids for different places. All of a person's times go in, so that nobody can try those.
    """
    histories = np.add.reduceat(hash_array(tracks.time), tracks.offsets[:-1])
    person = np.searchsorted(tracks.offsets, rows, "right") - 1
    # Adding the visit's number sets tied times apart.
    moments = hash_array(tracks.time[rows] + rows - tracks.offsets[person])
    people = hash_array(tracks.users.to_numpy()) + histories
    return (hash_array(people[person] + moments) >> np.uint64(1)).astype(np.int64)


def _renamed(tracks: Tracks, found: _Locations, which: Ints, ids: Array) -> Tracks:
    names = found.ids.to_numpy()
    names = names.astype(names.dtype if names.dtype == ids.dtype else object)
    names[which] = ids
    of_row = pd.Index(tracks.location[found.first_row]).get_indexer(tracks.location)
    # A batch of whole numbers may take an id from an earlier batch of text.
    is_mixed = ids.dtype == object and pd.api.types.is_numeric_dtype(found.ids)
    column = pd.Index(names, object if is_mixed else found.ids.dtype)
    if isinstance(tracks.frame["location"].dtype, pd.CategoricalDtype):
        column = column.astype("category")
    return check_visits(tracks.frame.assign(location=column.array.take(of_row)))


def _locations_of(tracks: Tracks) -> _Locations:
    def survey(rows: slice) -> tuple[Ints, Flags]:
        size = rows.stop - rows.start
        first_row, of_row = np.empty((2, size), np.int32)
        table, is_scattered = np.empty(4 * size + 2, np.int32), np.zeros(size, np.bool_)
        columns = tracks.location[rows], tracks.lon[rows], tracks.lat[rows]
        count = _survey(*columns, table, first_row, of_row, is_scattered)
        return first_row[:count].astype(np.int64) + rows.start, is_scattered[:count].copy()

    parts = list(spans(len(tracks.time), 4 * ROWS_PER_BATCH)) or [slice(0, 0)]
    surveys = in_threads(survey, parts, None if len(parts) > 1 else 1)
    rows, is_scattered = map(np.concatenate, zip(*surveys, strict=True))
    points = point_ids(tracks.lon[rows], tracks.lat[rows])
    if len(parts) > 1:
        location = pd.factorize(tracks.location[rows])[0]
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(location), prepend=-1))
        is_scattered = (
            np.bincount(location, is_scattered | (points != points[firsts][location])) > 0
        )
        rows, points = rows[firsts], points[firsts]
    return _Locations(rows, pd.Index(tracks.values_at("location", rows)), points, is_scattered)


@kernel
def _survey(
    location: Ints,
    lon: Floats,
    lat: Floats,
    table: Array,
    first_row: Array,
    of_row: Array,
    is_scattered: Flags,
) -> int:
    count = group_rows(0, len(location), location, table, first_row, of_row)
    for row in range(len(location)):
        first = first_row[of_row[row]]
        if (lon[row] != lon[first]) | (lat[row] != lat[first]):
            is_scattered[of_row[row]] = True
    return count
