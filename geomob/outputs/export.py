"""Write visits, and what is measured from them, to one file."""

from typing import Unpack

from geomob.errors import InputError
from geomob.files import AnyPath, source_of
from geomob.frames import takes_arrow
from geomob.options import with_options
from geomob.outputs.choosing import kind_for, refuse_unused
from geomob.outputs.kinds.map import Map
from geomob.outputs.kinds.shared_map import SharedMap
from geomob.outputs.loop import write
from geomob.outputs.options import ANY_VISITS, ExportOptions
from geomob.outputs.source import Recorded
from geomob.outputs.traffic import changes_roads
from geomob.records.batches import Batches, Visits
from geomob.records.preparation import records_of, tracks_of
from geomob.region.region import files_of, region_of
from geomob.territory.territory import Zones
from geomob.written import Written


@takes_arrow
@with_options
def export(
    path: AnyPath,
    visits: Visits,
    tessellation: Zones | None = None,
    **options: Unpack[ExportOptions],
) -> Written:
    """Write a map for QGIS, a table of every visit or plans for MATSim, whole or not at all.

    Parameters
    ----------
    path : path
        Its suffix picks the format: ``.gpkg``, ``.parquet`` or ``.csv``, or for a MATSim
        population ``.xml`` or ``.xml.gz``.
    visits : DataFrame or iterable of DataFrame
        A visits table, or batches of whole people as ``simulate_batches`` yields them.
    tessellation : GeoDataFrame or Region, optional
        The zones to total by, which also give a GeoPackage its CRS. By default, the visits' own
        locations. A table gains a ``zone`` column from them, unless they are its locations.

    Returns
    -------
    Written
        The ``path``, the numbers of ``people`` and ``visits``, and ``notes`` on the content.

    Examples
    --------
    >>> geomob.export("tuscany.gpkg", visits, zones, tracks=5).people
    100
    """
    region = None if tessellation is None else region_of(tessellation, options)
    kind = kind_for(path, ANY_VISITS)
    if kind is Map and options["min_people"] > 1:
        kind = SharedMap
    refuse_unused(ExportOptions, options, [kind])
    # A table keeps GPS fixes as they are; only a map needs them to be places.
    batches = Batches(visits, tracks_of if kind in (Map, SharedMap) else records_of)
    file = kind.check(path, options, [*files_of(tessellation, options), source_of(batches)])
    source = Recorded(batches, region, options)
    if kind is Map and "roads" in source.region.inputs:
        _refuse_changed_roads(batches.attrs)
    return write(source, [kind(file, source, options)])[0]


def _refuse_changed_roads(attrs: dict[str, object]) -> None:
    if changes_roads(attrs):
        raise InputError(
            "These visits were made with some roads closed, changed or added, which `roads` would "
            "not show. Write their map with simulate_to_files."
        )
