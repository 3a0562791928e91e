"""A region's people: counted by the user, or else estimated."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import geopandas as gpd

from geomob.errors import InputError, listing
from geomob.io.counts import likely_counts
from geomob.notices import with_credits
from geomob.options import picked
from geomob.region.input import Input, file_name
from geomob.settlement.cells import named_cells
from geomob.settlement.counts import Counts, counts_by_zone, read_counts
from geomob.settlement.dots import Dots
from geomob.settlement.finer import shows_homes
from geomob.settlement.options import Adding
from geomob.settlement.towns import GEONAMES
from geomob.territory.territory import Territory, as_boundary

ESTIMATE = "estimate"

# Fewer polygons than this are an outline, in which a model of places has nowhere to go.
FEWEST_ZONES = 30


class Population(Input):
    """It is given as ``add_relevance`` takes its source, or as the word "estimate"."""

    def __init__(self, name: str, given: Any, territory: Territory) -> None:
        self.name, self.given, self.territory = name, given, territory
        self.counts: Counts | None = given if isinstance(given, Counts) else None
        if self.counts is None and not (isinstance(given, str) and given == ESTIMATE):
            self.counts = read_counts(given, picked(Adding, {}))

    @cached_property
    def record(self) -> dict[str, object]:
        """Its file's name. A run records the hash of where it puts people."""
        return {self.name: file_name(self.counts.file) if self.counts else ESTIMATE}


def counted_cells(outline: Territory, finer: Counts | None) -> gpd.GeoDataFrame:
    """Cut a polygon into cells that share its count: by a finer one, the picture, or their area."""
    cells = named_cells(as_boundary(outline.frame))
    shares = cells["relevance"].to_numpy()
    if finer and shows_homes(finer):
        found = counts_by_zone(Territory(cells), finer)[0]
        shares = found if found.any() else shares
    if not shares.any():
        shares = cells["area_km2"].to_numpy()
    cells = cells.assign(relevance=shares / shares.sum() * outline.relevance.sum())[shares > 0]
    cells.attrs = with_credits(outline.frame.attrs, GEONAMES)
    return cells


def estimated(
    territory: Territory, needs_places: bool, may_ask: bool, draw: Callable[[Territory], Dots]
) -> gpd.GeoDataFrame:
    """Give polygons the picture's people. An outline becomes cells, if places are needed."""
    if may_ask and (names := likely_counts(territory.frame)):
        raise InputError(
            f"The zones have no relevance, but {listing(names)} may count their people. Name it "
            f"with `relevance`, or give `population` {ESTIMATE} to do without."
        )
    if needs_places and len(territory) < FEWEST_ZONES:
        zones = named_cells(as_boundary(territory.frame))
        zones = zones[zones["relevance"] > 0]
    else:
        zones = territory.frame.assign(relevance=draw(territory.apart()).by_zone(len(territory)))
    if not zones["relevance"].any():
        raise InputError(
            "The zones have no relevance, and GeoNames knows of nobody there. Name a column with "
            "`relevance`, or give a `population` file. Is the CRS right?"
        )
    zones.attrs = with_credits(territory.frame.attrs, GEONAMES)
    return zones
