"""Pick links by their roads' columns and by where they lie, and name them."""

from collections.abc import Collection

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Flags
from geomob.errors import InputError, listing
from geomob.modes import CAR
from geomob.roads.routes import Routes
from geomob.territory.selection import rows_meeting, rows_where
from geomob.territory.territory import Territory


def links_picked(
    routes: Routes,
    where: str | None,
    area: Territory | None,
    zones: Flags | None,
    modes: Collection[int],
) -> Flags:
    """Mark the links whose road meets a condition, and that touch some polygons and some zones.

    They are those of each of ``routes.networks`` in turn, and only the networks of ``modes`` count.
    """
    outlines = [] if area is None else [area]
    outlines += [] if zones is None else [Territory(routes.territory.frame[zones])]
    if any(outline.is_points for outline in outlines):
        raise InputError("Roads are picked within polygons, and these are points.")
    networks = routes.networks
    picked = {mode: np.full(len(own.road), mode in modes) for mode, own in networks.items()}
    if where is not None:
        rows_where(_columns(routes.lines), where)  # It refuses one that no line meets.
    for mode, network in networks.items():
        if where is not None and mode in modes:
            picked[mode] = np.isin(network.road, rows_meeting(_columns(network.roads), where))
        for outline in outlines:
            links = np.flatnonzero(picked[mode])
            touched = shapely.STRtree(network.lines(links)).query(outline.shapes, "intersects")[1]
            picked[mode] = np.isin(np.arange(len(network.road)), links[touched])
    if not any(links.any() for links in picked.values()):
        raise InputError(
            "No such road lies there. Check the polygons' place and their CRS, and any `modes`."
        )
    return np.concatenate([*picked.values()])


def links_in_words(routes: Routes, picked: Flags) -> str:
    """Give the length of what ``links_picked`` marked, and some of its names."""
    mode, links = next(own for own in by_network(routes, picked).items() if own[1].any())
    network = routes.networks[mode]
    names = road_names(network.roads.iloc[np.unique(network.road[links])]).dropna().unique()
    among = f", among them {listing(names, 4)}" if len(names) else ""
    kind = "roads" if mode == CAR else "paths"
    return f"{network.km[links].sum():,.1f} km of {kind}{among}"


def _columns(lines: gpd.GeoDataFrame) -> pd.DataFrame:
    return lines.drop(columns=lines.active_geometry_name)


def by_network(routes: Routes, links: Array) -> dict[int, Array]:
    """Part what ``links_picked`` gave, or other values in that order, among the networks."""
    sizes = [len(own.road) for own in routes.networks.values()]
    links = np.broadcast_to(links, sum(sizes))
    return dict(zip(routes.networks, np.split(links, np.cumsum(sizes)[:-1]), strict=True))


def road_names(roads: pd.DataFrame) -> pd.Series:
    """Return each road's name, or else its number. One with neither is missing."""
    names = pd.Series(None, roads.index, "string")
    for wanted in ("name", "ref"):
        for _, column in roads.filter(regex=f"(?i)^{wanted}$").items():
            text = column.astype("string").str.strip()
            text = text.str.replace(r"^(\d+)(\.0)?$", r"Road \1", regex=True)
            names = names.fillna(text.mask(text == ""))
    return names
