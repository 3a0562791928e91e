"""A tessellation's own locations as the sites of a gravity tree, and the walk among them."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats
from geomob.engine.run import Run
from geomob.engine.site_tree import site_tree, up_the_tree
from geomob.engine.starts import LocationStarts
from geomob.engine.walk import Sites
from geomob.engine.walk_models import GravityModel
from geomob.engine.walker import Walker
from geomob.errors import log
from geomob.region.bounds import kept_inside, within
from geomob.territory.territory import Territory


class LocationTree:
    """The tree, its mass, and what each of its sites stands for."""

    def __init__(
        self, territory: Territory, relevance: Floats, min_distance_km: float, workers: int | None
    ) -> None:
        # In the order of ids, so that the order of the file's rows changes nothing.
        order = np.argsort(territory.rank)
        lon, lat = (axis[order] for axis in territory.anchors)
        relevance = relevance / relevance.max()
        self.tree = site_tree(lon, lat, relevance[order] > 0, min_distance_km, workers)
        self.site_of_row = self.tree.site_of_row[territory.rank]
        self.mass = up_the_tree(self.by_site(relevance), np.add)
        self.location_dtype, keys = location_keys(territory)
        self.sites = Sites(*(self.by_site(column) for column in (keys, *territory.anchors)))
        self.widest_row = int(np.diff(self.tree.row_start).max())

    def by_site(self, values: Array) -> Array:
        """Reorder one value for each row of the tessellation into one for each site."""
        placed = np.zeros(len(self.tree.vectors), values.dtype)
        placed[self.site_of_row] = values
        return placed


def location_keys(territory: Territory) -> tuple[np.dtype[np.int64] | pd.CategoricalDtype, Array]:
    """Keep whole-number ids as they are; any others become categories, which cost no more."""
    if pd.api.types.is_integer_dtype(territory.ids):
        return np.dtype(np.int64), territory.ids.to_numpy(np.int64)
    names = pd.Index(np.asarray(territory.ids)[np.argsort(territory.rank)])
    locations = pd.Categorical.from_codes(territory.rank, names)
    return locations.dtype, locations.codes


class LocationWalker(Walker):
    """A walk among the locations inside the run's boundary, which starts by relevance."""

    def __init__(self, model: GravityModel, run: Run, relevance: Floats) -> None:
        super().__init__(model, run)
        inside = within(run.boundary, *run.territory.anchors)
        what = "places" if (relevance == 1).all() else "in relevance"
        relevance = kept_inside(run.territory, relevance, inside, what)
        self.draw_starts = LocationStarts(
            run.territory, relevance, inside, run.start_of_each, run.seed
        )
        self.locations = LocationTree(run.territory, relevance, model.min_distance_km, run.workers)
        self.location_dtype = self.locations.location_dtype


def given_relevance(territory: Territory) -> Floats:
    """Return the zones' relevance, and say so if it can make no believable people."""
    if len(territory) == 1 and not territory.is_points:
        log.warning("In a single zone nobody can move. Cut it into cells with tessellate.")
    elif np.array_equal(territory.relevance, territory.frame.get("area_km2")):
        log.warning("Relevance is area, so people are spread evenly. See `population`.")
    return territory.relevance
