"""Move amounts, such as population, from other shapes onto zones."""

import numpy as np
import shapely

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, log
from geomob.geo.clipping import clip, crowded, intersections
from geomob.geo.polygons import area_km2
from geomob.territory.naming import named
from geomob.territory.territory import Territory

# Two maps of one border never quite agree, so a share this small goes unsaid.
SLIVER = 0.02


def area_shares(zones: Array, sources: Array) -> tuple[Ints, Ints, Floats]:
    """List each source polygon, a zone that covers some of it, and that share, all in degrees."""
    source, zone = shapely.STRtree(zones).query(sources, predicate="intersects")
    pieces = np.empty(len(source), object)
    # A shape that meets many others is cut up for them all at once.
    for pairs in crowded(source):
        pieces[pairs] = clip(zones[zone[pairs]], sources[source[pairs[0]]])
    rest = shapely.is_missing(pieces)
    pieces[rest] = intersections(sources[source[rest]], zones, zone[rest])

    area, whole = area_km2(pieces), area_km2(sources)
    covered = np.bincount(source, area, len(sources))
    _report_uncovered(np.bincount(zone, area, len(zones)), area_km2(zones))
    # Neither rounding nor zones that overlap may change the total of a source that is all covered.
    whole = np.where(covered > (1 - 1e-5) * whole, covered, whole)
    return source[area > 0], zone[area > 0], (area / whole[source])[area > 0]


def _report_uncovered(covered: Array, area: Floats) -> None:
    bare = np.clip(area - covered, 0, None).sum() / area.sum()
    if SLIVER < bare < 1:
        log.warning(f"No polygon with a count covers {bare:.0%} of the zones' area.")


def report_empty(territory: Territory, relevance: Floats) -> None:
    """Say which zones were given nothing."""
    if (empty := relevance == 0).any():
        log.warning(
            f"{empty.sum():,} of {len(relevance):,} zones get a relevance of 0, so they attract "
            f"nobody: {named(territory, empty, 5)}."
        )


def sum_by_zone(territory: Territory, lon: Floats, lat: Floats, amounts: Floats) -> Array:
    """Add up the amounts at points: in the polygon that holds each, or at the nearest place."""
    return np.bincount(territory.index.find(lon, lat) + 1, amounts, len(territory) + 1)[1:]


def report_outside(placed: float, total: float, what: str) -> None:
    """Say how much of a total found no zone, and refuse if that is all of it."""
    if not placed > 0:
        raise InputError(
            f"None of the {what} lies in a zone. Is a CRS wrong, or are lon and lat swapped?"
        )
    outside = total - placed
    if outside > 1e-7 * total:
        outside = round(outside, 0 if outside > 10 else 2)
        log.warning(
            f"Outside every zone: {outside:,.12g} of {total:,.0f} {what} ({outside / total:.1%})."
        )
