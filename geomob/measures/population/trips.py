"""The trips in any visits, as a table."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from pandas.api.extensions import ExtensionArray

from geomob.measures.population.totals import Zoned, map_in_zones
from geomob.notices import realness
from geomob.records.batches import Batches, Visits
from geomob.records.table import as_times
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory, Zones, territory_of


def trip_table(visits: Visits, tessellation: Zones | None = None) -> pd.DataFrame:
    """List the trips that people make between their visits.

    A person makes a trip between any two consecutive visits to different locations. If the visits
    have a ``trip_duration``, the trips are those that it states, which may be round trips.
    A GPS log is first turned into stops, and each trip's ``route_km`` is measured along its fixes.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        The zones to place the ends in. By default, the visits' own ``zone``, if they have one.

    Returns
    -------
    DataFrame
        By user and time: ``user``, ``departure``, ``arrival``, the locations ``origin`` and
        ``destination``, the straight ``km``, and the ends' coordinates, such as ``origin_lon``.
        Where they are known, also ``origin_zone`` and ``destination_zone``, and the ``activity``,
        ``represents``, ``mode`` and ``route_km`` of the visit that the trip leads to.
        ``count_flows`` takes this table.

    Notes
    -----
    A trip departs at its ``arrival`` less any ``trip_duration``, or else when the visit before it
    ends. So a trip between two calls takes no time, unless over a day parts them. ``read_trips``
    reads the written table, and takes its ``represents`` as each row's volume.

    Maps, plans and what-ifs have the same trips, with two differences. A map leaves out round
    trips, and if visits have no length it shows a trip from one record until the next. A MATSim
    plan has a leg between any two consecutive visits, even where no trip is known.

    Examples
    --------
    >>> trips = geomob.trip_table(visits, zones)
    >>> len(trips) == int(geomob.count_flows(visits, zones)["flow"].sum())
    True
    """
    batches = Batches(visits)
    if tessellation is None:
        tables = batches.map(lambda tracks: _table(Trips.of(tracks)))
    else:
        territory = territory_of(tessellation).apart()
        tables = map_in_zones(batches, territory, partial(_table_in_zones, territory))
    table = pd.concat(tables, ignore_index=True)
    table.attrs = realness(batches.attrs)
    return table


def _table_in_zones(territory: Territory, batch: Zoned) -> pd.DataFrame:
    trips, zones = Trips.of(batch.tracks), batch.zone_of_visit()
    return _table(trips, [territory.ids_at(rows) for rows in trips.ends(zones)])


def _table(trips: Trips, zones: Sequence[ExtensionArray] = ()) -> pd.DataFrame:
    tracks = trips.tracks
    columns = {"user": tracks.values_at("user", trips.rows)}
    columns |= {"departure": as_times(trips.departure), "arrival": as_times(trips.arrival)}
    columns["origin"], columns["destination"] = trips.ids("location")
    columns["km"] = trips.km
    if zones or "zone" in tracks.frame:
        columns["origin_zone"], columns["destination_zone"] = zones or trips.ids("zone")
    columns |= trips.carried()
    # With these, the trips can be counted in any zones, and no location is mistaken for a zone.
    for end, pick in (("origin", trips.at_origin), ("destination", trips.at_destination)):
        columns |= {f"{end}_lon": pick(tracks.lon), f"{end}_lat": pick(tracks.lat)}
    return pd.DataFrame(columns, copy=False)
