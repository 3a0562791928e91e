"""Write a release: its map, its flows, its model and its report."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import geomob
from geomob.errors import counted
from geomob.files import FORMAT_VERSION, AnyPath, check_output, check_place, staged
from geomob.io.table_writers import write_table
from geomob.maps.layers import DEFAULT_FLOW_LINES, MapFile
from geomob.measures.sums import sums_of
from geomob.publishing.release import Release
from geomob.publishing.report import release_page
from geomob.publishing.words import NOT_PROTECTED, guarantee
from geomob.territory.territory import Territory
from geomob.written import Written


class Files(NamedTuple):
    """A release is written whole, since another run would spend its epsilon again."""

    map: Path
    flows: Path
    model: Path
    report: Path

    @classmethod
    def checked(
        cls, path: AnyPath, report: AnyPath | None, overwrite: bool, inputs: list[AnyPath | None]
    ) -> "Files":
        """Name them after a GeoPackage, or within a folder, and refuse what cannot be written."""
        map_ = Path(path).expanduser()
        if not map_.suffix or map_.is_dir():
            check_place(map_, inputs)
            map_ = map_ / "release.gpkg"
        beside = (map_.with_name(map_.stem + end) for end in ("_flows.csv", "_model.json", ".html"))
        files = cls(map_, *beside)
        files = files._replace(report=Path(report or files.report).expanduser())
        for file, suffix in zip(files, (".gpkg", ".csv", ".json", ".html"), strict=True):
            if file.parent.exists() or file.parent != map_.parent or Path(path).suffix:
                check_output(file, overwrite=overwrite, inputs=inputs, formats=(suffix,))
        return files


def write_release(
    path: AnyPath, release: Release, *, report: AnyPath | None = None, overwrite: bool = False
) -> list[Written]:
    """Write all of a release, as ``geomob publish`` does.

    Parameters
    ----------
    path : path
        A ``.gpkg`` map such as ``x.gpkg``, beside which go ``x_flows.csv``, ``x_model.json`` and
        the report ``x.html``. Or a folder for those, in which they are named ``release``.
    release : Release
        What ``publish`` returned.
    report : path, optional
        Another name for the report.
    overwrite : bool
        Whether existing files may be replaced. One that was shared still counts in epsilon.

    Returns
    -------
    list of Written
        The four files. ``read_tessellation`` takes the map's zones, and ``load_model`` the model.

    Examples
    --------
    >>> [own.path.name for own in geomob.write_release("open", geomob.publish(visits, zones))]
    ['release.gpkg', 'release_flows.csv', 'release_model.json', 'release.html']
    """
    files = Files.checked(path, report, overwrite, [])
    files.map.parent.mkdir(exist_ok=True)
    return [
        _write_map(files.map, release, overwrite),
        write_table(files.flows, release.flows, overwrite=overwrite),
        release.model.save(files.model, overwrite=overwrite),
        release_page(release).write(files.report, overwrite),
    ]


def _write_map(file: Path, release: Release, overwrite: bool) -> Written:
    territory, flows = Territory(release.zones), release.flows
    origin, destination = (territory.rows_of(flows[end]) for end in ("origin", "destination"))
    pairs = origin * len(territory) + destination
    trips, noise = (sums_of(pairs, flows[own].to_numpy(np.float64)) for own in ("flow", "noise"))
    record = {
        "format_version": FORMAT_VERSION,
        "geomob_version": geomob.__version__,
        "epsilon": release.epsilon,
        "delta": 0.0,
        "people": release.people,
        "people_noise": release.people_noise,
        "trips_noise": release.trips_noise,
        "unlisted_share": release.unlisted_share,
        "too_noisy": " ".join(release.warnings).replace("`", ""),
        "protects": guarantee(release.epsilon),
        "does_not_protect": " ".join(NOT_PROTECTED),
    }
    with staged(file, overwrite=overwrite) as draft:
        package = MapFile(draft, territory)
        package.add_busiest("flows", trips, DEFAULT_FLOW_LINES, ", and their noise.", noise=noise)
        package.add_shaded_zones(None, "relevance", "Each zone's estimated people, and the noise.")
        package.add("budget", release.budget.reset_index())
        package.describe("budget", "What each statistic cost, and its noise.")
        package.add("histograms", release.histograms)
        package.describe("histograms", "The noisy counts that the model was fitted to.")
        package.add_run(record, "The guarantee of this release.")
        notes = package.finish(territory.frame.total_bounds)
    return Written(file, f"{counted(len(territory), 'zone')} and their flows", notes)
