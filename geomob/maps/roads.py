"""The layer of roads, drawn by the trips that use them."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import counted
from geomob.io.gis.geopackage import GeoPackage
from geomob.maps import styles
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import Sums, sums_of
from geomob.notices import CREDIT
from geomob.records.trips.from_visits import Trips
from geomob.roads.closures import Closures
from geomob.roads.routes import Routes


class Traffic(NamedTuple):
    """The roads that a map's trips take."""

    routes: Routes
    closures: Closures = Closures()

    def trips_of(self, batch: Zoned) -> Sums:
        """Count a batch's trips between zones, by the state of the roads as they set off."""
        zones = batch.zone_of_visit()
        trips = Trips.between(batch.tracks, zones)
        return sums_of(self.closures.states.keys(trips, zones, batch.zone_count), trips.represents)

    def write(self, package: GeoPackage, trips: Sums, days: float | None = None) -> str:
        """Load the roads with trips, under the keys of ``RoadStates.keys``, and describe them."""
        loads: Floats = self.closures.loads(self.routes, *trips)[:, 0]
        links = np.flatnonzero(loads)
        links = links[np.argsort(loads[links], kind="stable")]
        measures = pd.DataFrame({"trips": loads[links]})
        if days:
            measures["trips_per_day"] = loads[links] / days
        package.mark({CREDIT: self.routes.credit})
        add_roads(package, self.routes.layer(links, measures))
        field = measures.columns[-1]
        text = (
            f"The {counted(len(links), 'stretch', 'stretches')} of road that trips between zones "
            "use, in both directions together."
        )
        package.describe("roads", text, styles.roads_by(field, measures[field].to_numpy()))
        return text


def add_roads(package: GeoPackage, roads: gpd.GeoDataFrame) -> None:
    """Write stretches of road as the layer ``roads``, and fade the layers that are there."""
    package.mark(roads.attrs)
    package.restyle(styles.faded)
    lines = roads.geometry.to_crs(package.crs).to_numpy()
    package.add("roads", pd.DataFrame(roads.drop(columns="geometry")), lines, "LineString")
