"""Draw what a scenario builds, for maps and reports to show on top."""

from collections.abc import Iterator, Mapping, Sequence

import geopandas as gpd
import numpy as np
import shapely

from geomob.geo.projection import WGS84
from geomob.modes import CAR
from geomob.region.region import Region
from geomob.roads.works.picking import by_network
from geomob.scenarios.homes import Estate
from geomob.scenarios.kinds.change_roads import ChangeRoads
from geomob.scenarios.kinds.kind import Kind
from geomob.scenarios.kinds.new_roads import NewRoads
from geomob.scenarios.roads import ChangedRoads
from geomob.scenarios.timing import Span
from geomob.transit.drawn import DrawnLine

_Drawn = tuple[str, str, shapely.Geometry]


def built_by(
    region: Region,
    spans: Sequence[Span],
    roads: ChangedRoads,
    estates: Sequence[Estate],
    lines: Mapping[Kind, DrawnLine],
) -> gpd.GeoDataFrame | None:
    """Return a row for each thing, with ``what`` it is and a ``label``, if there are any."""
    rows: list[_Drawn] = []
    for estate in estates:
        shape = estate.outline or shapely.Point(estate.lon[0], estate.lat[0])
        rows.append(("homes", f"New homes for {estate.total:,.0f} people", shape))
    for change, span in {span.change.timeless: span for span in spans}.items():
        if site := change.site:
            point = shapely.Point(site.point_in(span.whole, region.territory)[:2])
            rows.append(("jobs", change.sentence(), point))
        elif isinstance(change, NewRoads | ChangeRoads):
            routes = roads.routes(region)
            mode, links = next(
                own for own in by_network(routes, span.whole).items() if own[1].any()
            )
            shape = shapely.multilinestrings(routes.networks[mode].lines(np.flatnonzero(links)))
            what = (
                "changed road"
                if isinstance(change, ChangeRoads)
                else "road"
                if mode == CAR
                else "path"
            )
            rows.append((what, change.sentence(), shape))
    for change, line in lines.items():
        rows += _line(change, line)
    if roads.extended:
        rows += roads.extended.marks
    return (
        gpd.GeoDataFrame(rows, columns=["what", "label", "geometry"], crs=WGS84) if rows else None
    )


def _line(change: Kind, line: DrawnLine) -> Iterator[_Drawn]:
    yield "line", f"{change.sentence()}: {line}", shapely.linestrings(line.lon, line.lat)
    for stop, point in enumerate(shapely.points(line.lon, line.lat)):
        minutes = line.calls.arrive[stop] / 60
        yield "stop", f"Stop {stop + 1}, {minutes:.0f} minutes from the first", point
