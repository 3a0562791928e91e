"""The layer of roads, drawn by the trips that use them."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import counted
from geomob.io.gis.geopackage import GeoPackage
from geomob.maps import styles
from geomob.notices import CREDIT
from geomob.roads.routes import Routes


def write_loads(
    package: GeoPackage, routes: Routes, loads: Floats, days: float | None = None
) -> str:
    """Draw the links that have any trips, and return the layer's description."""
    links = np.flatnonzero(loads)
    links = links[np.argsort(loads[links], kind="stable")]
    measures = pd.DataFrame({"trips": loads[links]})
    if days:
        measures["trips_per_day"] = loads[links] / days
    package.mark({CREDIT: routes.credit})
    add_roads(package, routes.layer(links, measures))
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
