"""A line of public transport opens."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree

from geomob.compiled import Floats
from geomob.errors import InputError, TooLargeError, log
from geomob.files import AnyPath
from geomob.geo.sphere import haversine_km
from geomob.io.table import Table
from geomob.io.text.values import to_numbers
from geomob.region.transit import are_near
from geomob.roads.columns.cells import find
from geomob.scenarios.keys import as_file, as_kmh, between, key
from geomob.scenarios.kinds.with_file import WithFile
from geomob.territory.territory import Territory
from geomob.transit.drawn import DrawnLine

MOST_STOPS = 500

_ORDERS = ("stop_sequence", "stop_order", "stop_seq", "sequence", "seq", "order")
_LONGEST_HOP_KM = 1000
# A line that is so many times as long as the least that joins its stops zigzags.
_ZIGZAG = 1.6


class NewLine(WithFile):
    lacks = ("zones", "where", "share")

    stops: AnyPath | None = key(as_file)
    every_minutes: float | None = key(between(1, 720))
    kmh: float | None = key(as_kmh)

    @property
    def file(self) -> AnyPath | None:
        return self.stops

    def faults(self) -> dict[str, object]:
        return {
            "Give the line's `stops`, a GIS file of points in their order.": self.stops is None,
            "Say how often it runs, as `every_minutes`.": self.every_minutes is None,
            "Give its `kmh`, which is its mean speed with its stops.": self.kmh is None,
        }

    def sentence(self) -> str:
        return (
            f"A new line calls at the stops in {Path(self.stops or '').name}, every "
            f"{self.every_minutes:g} minutes at {self.kmh:g} km/h"
        )

    def points(self) -> gpd.GeoDataFrame:
        """Read its stops, in the order of any column for that, or else of their rows."""
        stops = self.features("stops")
        if (name := find(Table(stops), _ORDERS)) is not None:
            order = to_numbers(stops[name])
            if np.isnan(order).any() or len(set(order)) < len(order):
                raise InputError(f"Each of its `stops` needs a number of its own in '{name}'.")
            stops = stops.iloc[np.argsort(order)]
        stops = stops.explode()
        if (stops.geom_type != "Point").any() or stops.geometry.nunique() < 2:
            raise InputError("Its `stops` must be points, and at least two.")
        if len(stops) > MOST_STOPS:
            raise TooLargeError(f"A line has at most {MOST_STOPS} `stops`, not {len(stops):,}.")
        return stops

    def line(self, territory: Territory) -> DrawnLine:
        """Make its timetable."""
        assert self.every_minutes and self.kmh
        lon, lat = shapely.get_coordinates(self.points().geometry).T
        if not are_near(lon, lat, territory).any():
            raise InputError(
                "None of its `stops` is in or near the zones. Check the file's CRS, and that lon "
                "and lat are not swapped."
            )
        _check_hops(lon, lat)
        line = DrawnLine(lon, lat, self.every_minutes, self.kmh)
        log.info(f"The new line has {line}.")
        return line


def _check_hops(lon: Floats, lat: Floats) -> None:
    km = haversine_km(lon[:, None], lat[:, None], lon, lat)
    hops = np.diagonal(km, 1)
    if hops.max() > _LONGEST_HOP_KM:
        raise InputError(
            f"Its stops {hops.argmax() + 1} and {hops.argmax() + 2} are {hops.max():,.0f} km "
            "apart. Is a sign missing?"
        )
    if hops.sum() > _ZIGZAG * (least := minimum_spanning_tree(km + 1e-6).sum()):
        log.warning(
            f"The new line runs {hops.sum():,.1f} km among stops that {least:,.1f} km would join. "
            "If they are out of order, number them in a column 'order'."
        )
