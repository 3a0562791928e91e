"""The flags that tune a run to traffic counts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import flags_of
from geomob.cli.flags.region import DAILY
from geomob.engine.model import Model
from geomob.errors import InputError
from geomob.options import Option
from geomob.traffic_counts.options import SiteReading

if TYPE_CHECKING:
    from geomob.outputs.tuning import TunedTraffic
    from geomob.region.region import Region

_FILE = Option("Vehicles counted in a day, to which trips and gateways are tuned first.", Path)
_READING = o.Flags(SiteReading, DAILY, prefix="traffic_counts_")


class TrafficCounts(NamedTuple):
    """A file of counts, if one was typed, and the options of its reader."""

    file: Path | None
    reading: dict[str, Any]

    def tuned(self, region: "Region", model: Model, run: dict[str, Any]) -> "TunedTraffic":
        """Tune with a fixed seed, so that runs with other seeds share their levels."""
        assert self.file
        with flags_of("traffic_counts", *_READING.prefixed):
            return geomob.tune_to_counts(
                region, model, self.file, workers=run.get("workers"), **self.reading
            )


def _gather(traffic_counts: Path | None, **values: Any) -> TrafficCounts:
    reading = _READING.typed(**values)
    for option in reading if traffic_counts is None else ():
        raise InputError(
            f"`{_READING.name_of(option)}` belongs to a file of `traffic_counts`. Give one, or "
            "leave it out."
        )
    return TrafficCounts(traffic_counts, reading)


with_traffic_count_flags = o.in_place_of(
    "traffic_counts", [o.flag_of("traffic_counts", _FILE, DAILY), *_READING.shown()], _gather
)
