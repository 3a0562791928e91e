"""What makes the map of a mere outline worth reading: cells to total by, and its towns' names."""

from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.digits import significant
from geomob.errors import InputError, counted
from geomob.geo.projection import polygons_from_degrees
from geomob.geo.sphere import haversine_km
from geomob.maps import styles
from geomob.maps.layers import MapFile, zone_table
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.population.totals import Zoned
from geomob.notices import CREDIT, with_credits
from geomob.records.places import coordinates_of
from geomob.region.population import FEWEST_ZONES
from geomob.region.region import Region
from geomob.settlement.cells import largest_towns
from geomob.settlement.towns import GEONAMES, named_within, town_names, towns
from geomob.territory.territory import Territory, as_boundary
from geomob.territory.tiling import round_size_km, tiles_of

_MOST_TOWNS, _FEW_AGENTS = 1500, 5
# As in the finest census grids. A smaller cell holds a house or two, and shows only chance.
_LEAST_CELL_KM = 0.1


def outline_of(region: Region) -> Territory | None:
    """Return the polygons that were given, if they are only one, or a few with no counts."""
    given = region.given_zones
    has_counts = region.territory.has_relevance and not region.is_estimated
    is_outline = len(given) == 1 or (len(given) < FEWEST_ZONES and not has_counts)
    return given if is_outline and not given.is_points else None


class Cells(NamedTuple):
    """Hexagons over a region, each with the name of its largest ``town``."""

    territory: Territory
    size_km: float

    @classmethod
    def of(cls, region: Region) -> Self | None:
        """Cut a region up, unless it goes so far round the globe that no plane holds it."""
        land = as_boundary(region.territory.frame)
        size_km = max(round_size_km(land), _LEAST_CELL_KM)
        try:
            table, shapes = tiles_of(land, "hexagon", size_km, None)
        except InputError:
            return None
        # Not bare numbers, which would join by mistake to the visits' own zones.
        ids = pd.Index([f"cell {number}" for number in range(len(table))], name="zone")
        geometry = polygons_from_degrees(shapes, land.crs)
        frame = gpd.GeoDataFrame(table.set_axis(ids), geometry=geometry, crs=land.crs)
        cells = Territory(frame)
        frame["town"] = largest_towns(cells.index, shapes)
        is_named = frame["town"].notna().any()
        frame.attrs = with_credits(region.attrs, GEONAMES if is_named else None)
        return cls(cells, size_km)

    def clocks(self, region: Region) -> Clocks:
        """Give each cell the clock that its residents keep."""
        anchors = self.territory.anchors
        return Clocks(*region.clocks_at(*anchors, region.territory.index.find(*anchors).clip(0)))

    def holding(self, batch: Zoned) -> Zoned:
        """Put a batch's places in the cells."""
        cells = self.territory.index.find(*coordinates_of(batch.places, batch.tracks))
        return batch._replace(zone_of_place=cells, zone_count=len(self.territory))

    def __str__(self) -> str:
        return f"{counted(len(self.territory), 'hexagon')} of {self.size_km:g} km"


def shade_by_people(package: MapFile, cells: pd.DataFrame, text: str, agents: int) -> None:
    """Show where people sleep, which makes a country known again, and offer midday beside it."""
    night, midday, gain = (
        cells[name].to_numpy() for name in ("people_night", "people_midday", "midday_gain")
    )
    both, noise = np.append(night, midday), _FEW_AGENTS * np.nansum(night) / agents
    package.describe("zones", text, styles.crowds("people_night", both))
    package.offer_style("zones", "midday", styles.crowds("people_midday", both))
    package.offer_style("zones", "midday gain", styles.gains("midday_gain", gain, False, noise))


def towns_in(land: Territory, most: int) -> pd.DataFrame:
    """Return the largest towns in some polygons, largest first, as GeoNames lists them."""
    world, (west, south, east, north) = towns(), gpd.GeoSeries(land.shapes).total_bounds
    rows = named_within(west, south, east, north)
    # A country's coarse outline leaves many a port in the sea, so a few kilometres more count too.
    steps = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]) * min(0.04, (north - south) / 200)
    inside = np.array([land.index.find(world.lon[rows] + x, world.lat[rows] + y) for x, y in steps])
    counts = np.bincount(world.country[rows[inside[0] >= 0]], minlength=world.country.max() + 1)
    # It also takes in a few of the neighbours' towns.
    is_own = (counts >= min(0.02 * counts.sum(), 30))[world.country[rows]]
    is_whole = 2 * counts > np.bincount(world.country[town_names() != ""], None, len(counts))
    is_beside = (inside >= 0).any(axis=0) & is_whole[world.country[rows]]
    rows = rows[((inside[0] >= 0) & is_own) | is_beside]
    rows = rows[np.argsort(-world.listed[rows], kind="stable")[:most]]
    people = [int(significant(count, 2)) for count in world.listed[rows]]  # as exact as is stored
    table = {"name": town_names()[rows], "people": np.array(people, np.int64)}
    return pd.DataFrame(table | {"lon": world.lon[rows], "lat": world.lat[rows]})


def add_outline(package: MapFile, outline: Territory) -> None:
    """Draw the polygons that were given, and name the larger towns in them."""
    shapes = outline.frame.geometry.force_2d().to_numpy()
    package.add("outline", zone_table(outline, None), shapes, "MultiPolygon")
    package.describe("outline", "The polygons that were given.", styles.border())
    table = towns_in(outline, _MOST_TOWNS)
    if table.empty:
        return
    lon, lat = (table.pop(name).to_numpy() for name in ("lon", "lat"))
    # A name is shown once the map's scale parts it from every larger town.
    table["apart_km"] = [
        haversine_km(lon[row], lat[row], lon[:row], lat[:row]).min(initial=20_000).round(1)
        for row in range(len(table))
    ]
    package.mark({CREDIT: GEONAMES})
    package.add("towns", table, package.points(lon, lat))
    text = f"The {counted(len(table), 'largest town')}. More are named as you zoom in."
    package.describe("towns", text, styles.named_towns(int(table["people"].max())))
