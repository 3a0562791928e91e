"""The layers of what a scenario builds, and of where its new roads join the old."""

import geopandas as gpd
import pandas as pd
import shapely

from geomob.maps import styles
from geomob.maps.layers import MapFile

_GREEN = "#0b8043"

# Each layer's kind of geometry, and its description.
_LAYERS = {
    "new_areas": ("MultiPolygon", "Where the scenario's new homes are."),
    "new_lines": ("MultiLineString", "The scenario's new and changed roads, and its new lines."),
    "new_points": ("MultiPoint", "The scenario's new sites, homes and stops."),
    "joins": ("MultiPoint", "Where the new roads join the old, and any dead ends."),
}


def add_built(package: MapFile, built: gpd.GeoDataFrame | None) -> None:
    """Draw each kind of shape that there is, in one colour that no measure uses."""
    if built is None:
        return
    shapes = built.geometry.to_crs(package.crs).to_numpy()
    row = 2 - shapely.get_dimensions(shapes) + built["what"].isin(["join", "dead end"]).to_numpy()
    looks = (
        styles.outlined(_GREEN, 0.7),
        styles.line(_GREEN, 2.6, 0.4),  # wide and pale, so that the traffic shows through
        styles.ring(_GREEN, "#ffffff", 2.8),
        styles.ring("#ffffff", _GREEN, 2.4),
    )
    for number, (layer, (kind, text)) in enumerate(_LAYERS.items()):
        if (own := row == number).any():
            package.add(layer, pd.DataFrame(built.loc[own, ["what", "label"]]), shapes[own], kind)
            package.describe(layer, text, styles.alike(looks[number]))
