"""``geomob access``."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.access.options import ACCESS_FORMATS, INPUTS, AccessOptions
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs, flags_of
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.cli.flags.zones import ZoneFlags
from geomob.errors import InputError
from geomob.io.options import Features
from geomob.options import declared
from geomob.region.options import KNOWN

if TYPE_CHECKING:
    import geopandas as gpd

_TO = o.Flags(Features, "Reading a layer given as --to", prefix="to_")
_MODE = replace(
    declared(AccessOptions)["mode"],
    help="How people travel. Give several for a file of each. Default: transit if there is a "
    "timetable, and otherwise car.",
    flag=list[str],
    metavar="MODE",
)


@dataclass(frozen=True, kw_only=True)
class _Places(ZoneFlags):
    """Where people start, and what they want to reach."""

    zones: o.ZonesFile
    to: Annotated[
        str | None,
        o.option(
            "What to reach: a column of the zones, such as jobs, or a file of points.",
            metavar="COLUMN|FILE",
        ),
    ] = None
    to_reading: Annotated[dict[str, Any], _TO]
    relevance: Annotated[str | None, o.column("The zones' people.", o.POPULATION)] = None

    @property
    def files(self) -> list[Path | None]:
        """What they are read from, which no output may replace."""
        return [self.zones, self.population, *([Path(self.to)] if self.to else [])]

    def read(self, columns: dict[str, str]) -> tuple["gpd.GeoDataFrame", Any, str | None]:
        """Return the zones, what to reach, and any `population` that is left to the library."""
        from geomob.access.destinations import is_column, read_points

        to: Any = self.to
        if to is not None and is_column(to, []):
            for name in self.to_reading:
                raise InputError(f"`{_TO.name_of(name)}` applies only if `to` is a file.")
            columns = columns | {"to": to}
        elif to is not None and (self.to_reading or Path(to).is_file()):
            with flags_of("to", *_TO.prefixed):
                to = read_points(to, **self.to_reading)
        estimate = "estimate" if str(self.population) == "estimate" else None
        flags = replace(self, population=None) if estimate else self
        return flags.read_zones(self.zones, columns, None, False)[0], to, estimate


@o.first("to mode within_minutes depart relevance roads transit scenario output report overwrite")
@with_input_flags(*(name for name in INPUTS if KNOWN[name].flag), heading="Columns of the zones")
@o.with_fields_of(_Places, "places")
@o.in_place_of("modes", [o.flag_of("mode", _MODE)], lambda mode: mode or [])
@o.with_flags_of(AccessOptions, "options", without=["mode"])
def access(
    places: _Places,
    inputs: Inputs,
    modes: list[str],
    options: dict[str, Any],
    scenario: Annotated[
        Path | None, o.option("Changes to compare with today: a TOML file.")
    ] = None,
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or a table of the zones (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    workers: Annotated[int | None, o.option("Threads. Default: one for each core.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Count what each zone can reach in some minutes, and who gains from a scenario."""
    with working():
        from geomob.access.changes import IdleScenarioError
        from geomob.access.checks import shared_out

        changes = geomob.load_scenario(scenario) if scenario else None
        runs = shared_out(modes, options | inputs.given, changes)
        sources = [*places.files, *inputs.files, scenario, *(changes.files() if changes else ())]
        for mode in runs:
            files = [_for_mode(own, mode, len(runs)) for own in (output, report)]
            check_outputs(files[0], ACCESS_FORMATS, files[1], overwrite, sources)
        zones, to, estimate = places.read(inputs.columns)
        if "roads" in inputs.given:
            _check_before_roads(zones, inputs, options, runs, changes)
        zones, keywords = inputs.read(zones)
        roads = keywords.pop("roads", None)  # A region prepares them once, for all the modes.
        region = geomob.Region(zones, roads=roads, population=estimate)
        idle = []
        for mode, names in runs.items():
            own = {name: (options | keywords)[name] for name in names if name != "roads"}
            try:
                result = geomob.accessibility(
                    region, to, mode=mode, scenario=changes, workers=workers, **own
                )
            except IdleScenarioError:
                idle.append(mode)
                if len(idle) == len(runs):
                    raise
                print(f"The scenario cannot alter access by {mode}, so that gets no files.")
                continue
            print(*geomob.headlines(result), sep="\n")
            if file := _for_mode(output, mode, len(runs)):
                print(geomob.write_access(file, result, overwrite=overwrite))
            if file := _for_mode(report, mode, len(runs)):
                print(geomob.write_report(file, result, overwrite=overwrite))


def _for_mode(file: Path | None, mode: str | None, modes: int) -> Path | None:
    return file.with_stem(f"{file.stem}_{mode}") if file and modes > 1 else file


def _check_before_roads(
    zones: "gpd.GeoDataFrame",
    inputs: Inputs,
    options: dict[str, Any],
    runs: dict[str | None, list[str]],
    scenario: "geomob.Scenario | None",
) -> None:
    """Refuse a wrong option or date now, as the roads may take minutes to read."""
    from geomob.access.checks import checked_travelling
    from geomob.simulation.door_to_door import with_moment

    region = geomob.Region(zones, **inputs.given)
    for mode, names in runs.items():
        own = {name: options[name] for name in names if name in options} | o.given(mode=mode)
        with_moment(region, own | {"mode": checked_travelling(region, own, names, scenario).mode})
    if "transit" in inputs.given:
        inputs.given["transit"] = region.inputs["transit"].feeds  # They are not read again.
