"""The layers of a weekday's traffic."""

import geopandas as gpd
import pandas as pd

from geomob.geo.projection import WGS84
from geomob.maps import styles
from geomob.maps.layers import MapFile
from geomob.traffic.periods import PEAKS

_FULLNESS = (0, 0.3, 0.6, 0.85, 1)
_COLOURS = ("#9ecf9a", "#e8d44d", "#f29544", "#d7301f", "#67000d")


def add_traffic(package: MapFile, roads: gpd.GeoDataFrame, gateways: pd.DataFrame) -> None:
    """Draw every carriageway, with a style for each peak, and the gateways."""
    roads = roads.sort_values("vehicles_per_day", kind="stable")
    text = "Each direction of each stretch, with its vehicles on a weekday and at the peaks."
    style = styles.roads_by("vehicles_per_day", roads["vehicles_per_day"].to_numpy())
    package.add_roads(roads.reset_index(drop=True), text, style)
    for peak in PEAKS:
        field = f"{peak}_capacity_share"
        edges = [*_FULLNESS, max(float(roads[field].fillna(0).to_numpy().max(initial=0)), 1.5)]
        lines = [styles.line(colour, 0.3 + 0.3 * row, 1) for row, colour in enumerate(_COLOURS)]
        package.offer_style("roads", f"{peak} peak", styles.graduated(field, edges, lines))
    if len(gateways):
        points = gpd.GeoSeries.from_xy(gateways["lon"], gateways["lat"], crs=WGS84)
        package.add("gateways", gateways, points.to_crs(package.crs).to_numpy(), "Point")
        package.describe("gateways", "Where traffic comes from outside, with its vehicles a day.")
