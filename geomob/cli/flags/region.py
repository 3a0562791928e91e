"""The flags of a region's inputs, and of their readers, as ``region/options.py`` declares them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import flags_of, with_no_flags
from geomob.errors import InputError
from geomob.options import Column
from geomob.region.options import KNOWN, require_compatible

if TYPE_CHECKING:
    import geopandas as gpd

DAILY = "Inputs of daily"


class Inputs(NamedTuple):
    """The inputs that were typed, and the options of each one's reader."""

    given: dict[str, Any]
    reading: dict[str, dict[str, Any]]

    @property
    def files(self) -> list[Path]:
        """The files among them, which no output may replace."""
        lists = [own if isinstance(own, list) else [own] for own in self.given.values()]
        return [value for own in lists for value in own if isinstance(value, Path)]

    @property
    def columns(self) -> dict[str, str]:
        """Those that name a column of the zones."""
        return {name: value for name, value in self.given.items() if KNOWN[name].flag == Column}

    def read(self, zones: "gpd.GeoDataFrame") -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Return the zones, with the ids that the files use, and the library's keywords."""
        keywords = dict(self.given)
        for name, value in self.given.items():
            if not isinstance(value, Path | list):
                continue
            if readers := _reader_flags(name):
                naming = flags_of(name, *readers.prefixed)
            else:
                naming = with_no_flags(name, "save it as a single layer with a CRS")
            with naming:
                keywords[name] = KNOWN[name].kind.read(value, zones, **self.reading.get(name, {}))
            zones = KNOWN[name].kind.keyed(zones, keywords[name])
        return zones, keywords


def with_input_flags(*names: str, heading: str = DAILY) -> Callable[[o.Command], o.Command]:
    """Show typer the flags of some inputs, or else of all, in place of a command's ``inputs``."""
    names = names or tuple(name for name in KNOWN if KNOWN[name].flag)
    readers = {name: flags for name in names if (flags := _reader_flags(name))}

    def gather(**values: Any) -> Inputs:
        given = o.given(**{name: values[name] for name in names if values[name] != []})
        reading = {name: flags.typed(**values) for name, flags in readers.items()}
        for name in reading.keys() - given.keys():
            for option in reading[name]:
                raise InputError(
                    f"`{readers[name].name_of(option)}` belongs to a file of `{name}`. Give one, "
                    "or leave it out."
                )
        require_compatible(given)
        return Inputs(given, reading)

    shown = []
    for name in names:
        shown += [
            o.flag_of(name, KNOWN[name], heading),
            *(readers[name].shown() if name in readers else ()),
        ]
    return o.in_place_of("inputs", shown, gather)


def _reader_flags(name: str) -> o.Flags | None:
    known = KNOWN[name]
    if known.reading is None:
        return None
    return o.Flags(known.reading, known.heading or DAILY, prefix=f"{name}_", bare=known.bare)
