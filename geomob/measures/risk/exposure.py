"""The risk in an analysis: each person's, and how it falls as places and times grow coarser."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.errors import require_whole
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.measures.options import AnalysisOptions
from geomob.measures.population.totals import Zoned
from geomob.measures.risk.traces import Traces
from geomob.options import refuse
from geomob.records.places import coordinates_of

OWN, ZONES = "locations", "zones"
SQUARES_KM = (1, 10, 100)  # Each lies within one of the next, so the risk cannot rise.
SLICES = {"hour": "1h", "day": "1D", "week": "W-MON", "month": "MS"}
NO_TIME, HOME_AND_WORK = "no time", "home and work"


class Exposure(NamedTuple):
    """How many people someone could single out."""

    known: int
    unique: pd.DataFrame  # the share of people with a risk of 1
    timezone: str  # whose days and weeks those are


class Located(NamedTuple):
    """A batch's traces, and where their places are."""

    traces: Traces
    zone: Ints
    lon: Floats
    lat: Floats

    @classmethod
    def of(cls, batch: Zoned) -> Self:
        """Reduce a batch."""
        tracks, places, zones, _ = batch
        return cls(Traces.of(tracks, places, True), zones, *coordinates_of(places, tracks))


def known_for(options: AnalysisOptions) -> int | None:
    """Return how many visits are known, or None if an analysis is to have no risk."""
    if not options["risk"]:
        refuse(options, "known", "it is for the `risk`, so ask for that too")
        return None
    known = 2 if options["known"] is None else options["known"]
    require_whole("known", known, 1)
    return known


def exposure_of(
    parts: list[Located], known: int, has_zones: bool, timezone: str | None, workers: int | None
) -> tuple[Floats, Exposure]:
    """Return each person's risk by location or zone, and the table. This empties ``parts``."""
    traces = Traces.joined([part.traces for part in parts])
    zone, lon, lat = map(np.concatenate, zip(*(part[1:] for part in parts), strict=True))
    parts.clear()
    cells = {OWN: traces.own_cells()} | ({ZONES: zone} if has_zones else {})
    cells |= {f"{km} km squares": _squares(lon, lat, km) for km in SQUARES_KM}
    # These come first, as they are the likeliest to be refused.
    risks = {name: traces.risk(own, known, None, workers) for name, own in cells.items()}
    unique = {}
    for name, every in SLICES.items():
        slices = traces.slices(every, timezone)
        unique[name] = [_unique(traces.risk(own, known, slices, workers)) for own in cells.values()]
    unique[NO_TIME] = [_unique(risk) for risk in risks.values()]
    unique[HOME_AND_WORK] = [
        _unique(traces.home_and_work_risk(own, workers)) for own in cells.values()
    ]
    table = pd.DataFrame(unique, list(cells))
    return risks[ZONES if has_zones else OWN], Exposure(known, table, timezone or "UTC")


def _unique(risk: Floats) -> float:
    return float(np.mean(risk == 1))


def _squares(lon: Floats, lat: Floats, km: int) -> Ints:
    """Number squares that lie in bands around the globe, each as high as the largest square."""
    degree, band = KM_PER_DEGREE, SQUARES_KM[-1]
    north = lat * degree
    middle = ((north // band + 0.5) * band / degree).clip(-89.5, 89.5)
    east = (lon + 180) % 360 * degree * np.cos(np.radians(middle))
    column, row = (np.floor(axis).astype(np.int64) // km for axis in (east, north))
    return pd.factorize(row * 2**32 + column)[0]
