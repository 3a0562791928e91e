"""What ``fit`` was asked for, as each way of fitting takes it."""

from typing import NamedTuple

import geopandas as gpd


class FitOptions(NamedTuple):
    """The options of ``fit``. A way of fitting refuses those that it cannot use."""

    tessellation: gpd.GeoDataFrame | None
    fixed: dict[str, float]
    k: int
    weight: str
    seed: int
    workers: int | None
