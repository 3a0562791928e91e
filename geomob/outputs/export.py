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

    Notes
    -----
    **A map's** people at night and at midday are means over the weekend if there are no weekdays,
    and are missing if the visits never reach that hour. Its ``commuting`` has those who were seen
    at work, whereas a simulation's own map has everybody with a workplace. Shares of modes are of
    the trips whose mode is known. Only trips by car go on the roads, as one vehicle each.

    The hash of the zones in its ``run`` table covers their ids, coordinates, CRS and relevance as
    they were read. A daily run also has hashes of its columns, commuting, roads and travel times,
    and of what its scenario applies to. A file with only part of a run has that run's settings
    under ``taken_from``. Totals by other zones than the run's name them under ``zones`` and
    ``zones_sha256``.

    With ``min_people``, what is left out is blank and grey, and so is 0. A zone's total is also
    blank if too few people part it from another figure: its visits from its flows, its visitors
    from its homes, or its homes from either class. With no zones, the map has the pooled places of
    ``visited_places``.

    **MATSim's plans** need an ``activity``. They begin and end with one, and hold the trips that
    set off on the local ``day``. By default that is counted from the day when any scenario starts.
    A day that is covered only in part is written with a note, whereas ``simulate_to_files`` refuses
    it.

    - A trip that arrives after midnight has a time such as 24:20:00, and one that the run's end
      cuts short is left out. When the clocks go back, a person's times stay the same until the
      clock has caught up.
    - Places are in the zones' CRS if that is in metres and true to scale within 5%, which Web
      Mercator seldom is. Otherwise they are in the UTM zone of the territory's middle, or on an
      equal-area plane if UTM would be over 1% out. The attribute ``coordinateReferenceSystem``
      names the CRS.
    - A passenger's leg is "ride", and one by transit is "pt". One with no mode is "unknown", which
      you must replace before you run MATSim.
    - A person has their ``user`` as the id, and ``represents`` as an attribute.
      ``simulate_to_files`` adds ``carAvail``, which is "always" or "never". Visits do not say who
      has a car.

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
