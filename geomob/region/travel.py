"""The minutes between a region's zones: found on its roads, or given as a table."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Flags, Floats
from geomob.errors import InputError, require_between
from geomob.modes import BIKE, CAR, WALK, WALK_KMH
from geomob.notices import CREDIT
from geomob.records.trips.table import distinct_end_ids
from geomob.region.input import Input, file_name
from geomob.roads.marks import PATH_MARKS
from geomob.roads.reader import read_roads
from geomob.roads.routes import Routes, require_few_zones
from geomob.routing.router import Router
from geomob.territory.matching import keyed_for
from geomob.travel.reader import as_travel_times, read_travel_times
from geomob.travel.times import leading_minutes, matrices_of, report_missing_routes

SEA_KM = 60


class Travel(Input):
    """What roads and a table of times have in common."""

    @property
    def times_the_car(self) -> bool:
        """Whether its minutes are a driver's, by which people choose places."""
        return True

    def minutes(self, workers: int | None = None, for_doors: bool = False) -> Array:
        """Return the minutes from each zone to each, or infinity.

        ``for_doors`` says that routes from door to door will follow, so that the two share work.
        """
        raise NotImplementedError

    def _recorded(self, frame: pd.DataFrame, *content: Array) -> dict[str, object]:
        sha256 = hashlib.sha256(b"".join(own.tobytes() for own in content)).hexdigest()
        credit = {CREDIT: frame.attrs[CREDIT]} if frame.attrs.get(CREDIT) else {}
        return {self.name: file_name(frame), f"{self.name}_sha256": sha256} | credit


class ByRoad(Travel):
    """It is given as a file or as lines."""

    _minutes: Array | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"routes": self.routes}  # A cluster's worker reads no file.

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> gpd.GeoDataFrame:
        """Read the roads, unless there are too many zones for them."""
        require_few_zones(len(zones))
        if text := reading.get("speeds"):
            try:
                pairs = [entry.rsplit("=", 1) for entry in text.split(",")]
                reading["speeds"] = {name.strip(): float(kmh) for name, kmh in pairs}
            except ValueError:
                raise InputError(
                    f'`speeds` must be like "primary=70,track=15", not {text!r}.'
                ) from None
        return read_roads(file, **reading)

    @cached_property
    def routes(self) -> Routes:
        """The zones on their network."""
        return Routes(self.territory, self.given)

    def router(
        self,
        vectors: Floats,
        modes: Iterable[int] = (WALK, BIKE, CAR),
        shut: Sequence[Mapping[int, Flags]] = (),
        walk_kmh: float = WALK_KMH,
        workers: int | None = None,
        slowing: Sequence[Floats | None] = (),
    ) -> Router:
        """Prepare the routes between some unit vectors, of which rows of zeros are unused.

        ``shut`` has an entry for each state after the first. It gives, by mode, the shut links of
        ``routes.network`` for the car, or of ``routes.paths`` for walking and cycling. So has any
        ``slowing``, with factors on the car's minutes forward and backward.
        """
        return self.routes.router(vectors, modes, shut, walk_kmh, workers, slowing)

    def minutes(self, workers: int | None = None, for_doors: bool = False) -> Array:
        """Find the routes the first time."""
        if self._minutes is None:
            self._minutes = self.routes.matrix(workers=workers, for_doors=for_doors).minutes
            report_missing_routes(self.territory, self._minutes)
        return self._minutes

    @cached_property
    def record(self) -> dict[str, object]:
        """The file's name, a hash of all that routes depend on, and any credit."""
        lines = self.routes.lines
        marks = lines[["kmh", "is_ferry", "drive_direction", *PATH_MARKS]]
        hashes = pd.util.hash_pandas_object(marks, index=False).to_numpy()
        return self._recorded(lines, shapely.get_coordinates(lines.geometry), hashes)


class ByTable(Travel):
    """It is given as a file or as a frame."""

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> pd.DataFrame:
        """Read the times, unless there are too many zones for them."""
        require_few_zones(len(zones))
        return read_travel_times(file, **reading)

    @classmethod
    def keyed(cls, zones: gpd.GeoDataFrame, content: pd.DataFrame) -> gpd.GeoDataFrame:
        """Find the column of the ids that the times use."""
        return keyed_for(zones, distinct_end_ids([content]), "travel times")

    @cached_property
    def _laid_out(self) -> tuple[Array, dict[int, Array], dict[str, object]]:
        require_few_zones(len(self.territory))
        times = as_travel_times(self.given)
        by_mode = matrices_of(times, self.territory)
        modes = [] if list(by_mode) == [CAR] else [np.array(list(by_mode))]
        return leading_minutes(by_mode), by_mode, self._recorded(times, *by_mode.values(), *modes)

    @property
    def times_the_car(self) -> bool:
        """Whether the table has the car's times."""
        return CAR in self.by_mode()

    def by_mode(self) -> dict[int, Array]:
        """Return a matrix for each mode that the table times, which by default is the car."""
        return self._laid_out[1]

    def minutes(self, workers: int | None = None, for_doors: bool = False) -> Array:
        """Return the car's times or, if the table has none, those of the quickest mode."""
        return self._laid_out[0]

    @cached_property
    def record(self) -> dict[str, object]:
        """The file's name, a hash of the minutes, and any credit."""
        return self._laid_out[2]


def sea_km_of(given: float | None, travel: Travel | None) -> float:
    """Return what a sea crossing adds to a straight line."""
    if given is None:
        return SEA_KM
    if travel and travel.times_the_car:
        raise InputError(f"`sea_km` does not apply: the `{travel.name}` say what crossings take.")
    require_between("sea_km", given, 0, 1000)
    return given
