"""Write visits, and what is measured from them, to one file."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError, counted, require_choice, require_whole
from geomob.files import AnyPath, check_output, staged
from geomob.io.geopackage import GeoPackage
from geomob.io.provenance import run_record
from geomob.io.result_map import (
    DEFAULT_FLOW_LINES,
    TrackWriter,
    write_flows,
    write_people,
    write_zones,
)
from geomob.io.table_writers import TABLE_FORMATS, to_arrow, write_tables
from geomob.measures.locations import visited_places
from geomob.measures.places import WEIGHTS
from geomob.measures.totals import Tally, Totals, tally, zones_of_visits
from geomob.records.locating import as_points, lacks_locations
from geomob.records.preparation import tracks_of
from geomob.records.table import Tracks, as_times, check_visits
from geomob.resources import in_threads
from geomob.territory.tessellation import Territory

FORMATS = (".gpkg", *TABLE_FORMATS)

Visits: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]


@dataclass
class Exported:
    """What ``export`` wrote. Printing it gives a short summary."""

    path: Path
    people: int = 0
    visits: int = 0
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        what = f"{counted(self.visits, 'visit')} by {counted(self.people, 'person', 'people')}"
        return "\n".join([f"Wrote {self.path}: {what}.", *(f"  {note}" for note in self.notes)])


def export(
    path: AnyPath,
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    tracks: int | str | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    k: int = 2,
    weight: str = "visits",
    overwrite: bool = False,
    workers: int | None = None,
) -> Exported:
    """Write a finished map for QGIS, or a table of every visit. It appears whole or not at all.

    Parameters
    ----------
    path : path
        Its suffix picks the format: ``.gpkg``, ``.parquet`` or ``.csv``.
    visits : DataFrame or iterable of DataFrame
        A visits table, or batches of whole people as ``simulate_batches`` yields them.
    tessellation : GeoDataFrame, optional
        The zones to total by, which also give a GeoPackage its CRS. By default, the visits' own
        locations. A table gains a ``zone`` column from them.
    people : DataFrame, optional
        Columns for a GeoPackage's people, indexed by user, such as ``Analysis.people``. Its
        ``kind`` replaces the bisector's.
    tracks : int or "all", optional
        How many people's visits and trips a GeoPackage draws. By default, as many as fit in
        50,000 visits. Zones, people and the counts on flows always cover everybody.
    flow_lines : int or "all"
        How many of the busiest flows a GeoPackage draws.
    k, weight
        As for ``profile``.
    overwrite : bool
        Whether an existing file may be replaced. The tessellation's own file never is.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    Exported
        The ``path``, the numbers of ``people`` and ``visits``, and ``notes`` on the content.

    Examples
    --------
    >>> geomob.export("tuscany.gpkg", visits, zones, tracks=5).people
    100
    """
    territory = None if tessellation is None else Territory(tessellation)
    inputs = [] if tessellation is None else [tessellation.attrs.get("source")]
    file = check_output(path, overwrite=overwrite, inputs=inputs, formats=FORMATS)
    require_whole("k", k, 1)
    require_choice("weight", weight, WEIGHTS)
    tracks = None if tracks is None else parse_limit("tracks", tracks)
    flow_lines = parse_limit("flow_lines", flow_lines)
    if file.suffix.lower() == ".gpkg" and isinstance(visits, pd.DataFrame):
        visits = tracks_of(visits).frame
        territory = territory or Territory(visited_places(visits))
    elif file.suffix.lower() == ".gpkg" and territory is None:
        raise InputError("A GeoPackage from batches needs a `tessellation` to total by.")

    attrs, batches = _in_batches(visits)
    run = run_record(attrs, territory)
    result = Exported(file)
    with staged(file, overwrite=overwrite, inputs=[*inputs, attrs.get("source")]) as draft:
        if territory is not None and draft.suffix == ".gpkg":
            package = GeoPackage(draft, territory.crs)
            _write_map(
                package, batches, territory, people, tracks, flow_lines, k, weight, workers, result
            )
            package.add("run", pd.DataFrame([run | {"k": k, "weight": weight}]))
            package.describe("run", "The settings and versions that made this file.")
            package.finish(territory.frame.total_bounds)
        else:
            lookup = None if attrs.get("locations_are_zones") else territory
            write_tables(draft, _visit_tables(batches, lookup, workers, result), run)
    return result


def parse_limit(name: str, limit: Any) -> int | str:
    """Accept a count, or 'all'."""
    if isinstance(limit, str) and not limit.isdecimal():
        if limit.lower() != "all":
            raise InputError(f"`{name}` must be a whole number or 'all', not {limit!r}.")
        return "all"
    require_whole(name, int(limit) if isinstance(limit, str) else limit, 0)
    return int(limit)


def _in_batches(visits: Visits) -> tuple[dict[Any, Any], Iterator[Tracks | pd.DataFrame]]:
    if isinstance(visits, pd.DataFrame):
        tracks = as_points(visits) if lacks_locations(visits) else check_visits(visits)
        if lacks_locations(visits):
            tracks = replace(tracks, frame=tracks.frame.assign(location=None))
        return visits.attrs, iter(tracks.batches())
    batches = iter(visits)
    first = next(batches, None)
    if not isinstance(first, pd.DataFrame):
        raise InputError("There are no batches of visits. An iterator can be used only once.")
    return first.attrs, chain([first], batches)


def _checked(batch: Tracks | pd.DataFrame) -> Tracks:
    return batch if isinstance(batch, Tracks) else check_visits(batch)


def _visit_tables(
    batches: Iterable[Any], territory: Territory | None, workers: int | None, result: Exported
) -> Iterator[Any]:
    def convert(batch: Any) -> tuple[int, Any]:
        tracks = _checked(batch)
        frame = tracks.frame.assign(time=as_times(tracks.time))
        if territory is not None:
            frame["zone"] = territory.ids_at(zones_of_visits(tracks, territory))
        return len(tracks), to_arrow(frame)

    for people, table in in_threads(convert, batches, workers):
        result.people += people
        result.visits += len(table)
        yield table


def _write_map(
    package: GeoPackage,
    batches: Iterable[Any],
    territory: Territory,
    measured_people: pd.DataFrame | None,
    most_tracks: int | str | None,
    most_flows: int | str,
    k: int,
    weight: str,
    workers: int | None,
    result: Exported,
) -> None:
    def measure(batch: Any) -> tuple[Tracks, Tally]:
        tracks = _checked(batch)
        return tracks, tally(tracks, territory, k, weight)

    totals = Totals(territory, package.path.parent)
    track_writer = TrackWriter(package, territory, most_tracks)
    with closing(totals.flows):
        for tracks, measured in in_threads(measure, batches, workers):
            totals.add(measured)
            track_writer.add(tracks)
        flows_note = write_flows(package, totals, most_flows)
    totals.require_overlap()
    people = totals.people()
    if measured_people is not None:
        if not people.index.isin(measured_people.index).all():
            raise InputError("`people` must have a row for every user in the visits.")
        people = people.assign(**measured_people.drop(columns="home_zone", errors="ignore"))
    write_zones(package, territory, totals.by_zone(people), "visits", "Totals over everybody.")
    write_people(package, territory, people, k)

    result.people, result.visits = len(people), totals.visits
    if measured_people is None:
        result.notes.append(describe_classes(people, k))
    result.notes += [flows_note, track_writer.finish(len(people))]
    if totals.visits_outside:
        result.notes.append(
            f"{totals.visits_outside / totals.visits:.1%} of visits are in no zone."
        )
    if track_writer.visits_off_map:
        far = counted(track_writer.visits_off_map, "visit")
        result.notes.append(f"Too far away to draw in this CRS, with lon and lat only: {far}.")


def describe_classes(people: pd.DataFrame, k: int) -> str:
    """Sum up a people table in a sentence."""
    kinds = people["kind"].dropna()
    if kinds.empty:
        return "Nobody moves, so there are no returners or explorers."
    share = round((kinds == "returner").mean(), 3)
    still = len(people) - len(kinds)
    return (
        f"{share:.1%} are {k}-returners and {1 - share:.1%} are {k}-explorers"
        + (f", apart from {still:,} who never move" if still else "")
        + f". The median radius of gyration is {people['rg_km'].median():,.1f} km."
    )
