"""The files that commands take beside their main input."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.cli.flags import common as o
from geomob.errors import InputError, MissingFileError, log
from geomob.files import AnyPath, check_output
from geomob.io.options import CountReading
from geomob.options import picked
from geomob.settlement.options import Adding

if TYPE_CHECKING:
    import geopandas as gpd

    from geomob.settlement.counts import Counts

# Any `lon` and `lat` are the command's own, since they may serve the zones instead.
_POPULATION = o.Flags(CountReading, o.POPULATION, ("lon", "lat"), "population_", bare=["column"])


@contextmanager
def flags_of(file_flag: str, *also: str) -> Iterator[None]:
    """Make errors and notices about a second file name its own flags, not the main input's."""
    from geomob.territory.overlaps import OverlappingZonesError

    def renamed(message: str) -> str:
        return re.sub(f"`({'|'.join(['crs', *also])})`", rf"`{file_flag}_\1`", message)

    def rename_notice(record: logging.LogRecord) -> bool:
        record.msg = renamed(record.msg)
        return True

    log.addFilter(rename_notice)
    try:
        yield
    except OverlappingZonesError:  # The main input's fault, whichever file brought it to light.
        raise
    except InputError as error:
        raise type(error)(renamed(str(error))) from None
    finally:
        log.removeFilter(rename_notice)


@contextmanager
def with_no_flags(file_flag: str, remedy: str) -> Iterator[None]:
    """Make errors about a file that has no flags of its own say what to do instead."""
    try:
        yield
    except MissingFileError:
        raise
    except InputError as error:
        # The reader's own advice names options that cannot be given here.
        first, *rest = re.split(r"(?<=[.?]) (?=[A-Z])", str(error))
        cause = " ".join([first, *(own for own in rest if "`" not in own)]).replace("`", "'")
        raise InputError(
            f"`{file_flag}` has no flags of its own, so {remedy}. The reader says: {cause}"
        ) from None


def read_boundary(file: Path | None) -> "gpd.GeoDataFrame | None":
    """Read --boundary, if it was given."""
    with with_no_flags("boundary", "save it as a single layer with a CRS"):
        return None if file is None else geomob.read_tessellation(file)


def check_outputs(
    output: Path | None,
    formats: tuple[str, ...],
    report: Path | None,
    overwrite: bool,
    inputs: Iterable[AnyPath | None],
) -> None:
    """Refuse -o or --report before any work."""
    for path, allowed in ((output, formats), (report, (".html", ".htm"))):
        if path is not None:
            check_output(path, overwrite=overwrite, inputs=inputs, formats=allowed)


@dataclass(frozen=True, kw_only=True)
class PopulationFlags:
    """A file of population, and how to read it."""

    population: Annotated[
        Path | None,
        o.option(
            "People: polygons, points, visits, a GeoTIFF or a table of codes.",
            o.POPULATION,
        ),
    ] = None
    population_reading: Annotated[dict[str, Any], _POPULATION]

    def open_population(
        self, relevance: str | None, spread: str | None, **coordinates: str
    ) -> "Counts | None":
        """Open --population, if it was given."""
        from geomob.settlement.counts import read_counts

        if self.population is None:
            if "column" in self.population_reading:
                raise InputError(
                    "`column` belongs to a `population` file. Did you mean `relevance`?"
                )
            for flag in [*map(_POPULATION.name_of, self.population_reading), *coordinates]:
                raise InputError(
                    f"`{flag}` belongs to a `population` file. Give one, or leave it out."
                )
            return None
        if relevance is not None:
            raise InputError(
                "Give `relevance` or `population`, not both. The latter takes a `column`."
            )
        with flags_of("population", *_POPULATION.prefixed):
            return read_counts(
                self.population,
                picked(Adding, self.population_reading | coordinates | {"spread": spread}),
            )


def with_population(
    zones: "gpd.GeoDataFrame",
    counts: "Counts | None",
    others: Iterable[str] = (),
    keeps_own: bool = False,
) -> "gpd.GeoDataFrame":
    """Apply --population, if it was given, and bring along any ``others`` of its columns."""
    from geomob.settlement.counts import counts_by_zone, with_counts
    from geomob.territory.territory import Territory

    if counts is None:
        return zones
    with flags_of("population", *_POPULATION.prefixed):
        zones = zones if keeps_own else with_counts(zones, counts)
        for name in others:
            other = counts._replace(options=counts.options | {"column": name})
            zones[name] = counts_by_zone(Territory(zones), other)[0]
    return zones
