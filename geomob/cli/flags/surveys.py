"""The flags of a travel survey, for the commands that take either records or a survey."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.calibration.options import refuse_for_survey
from geomob.cli.flags import common as o
from geomob.cli.flags.records import Records
from geomob.errors import InputError
from geomob.io.options import Reading
from geomob.options import picked
from geomob.surveys.options import SurveyReading

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

SURVEY = "Reading a travel survey"

# What a survey has in place of some flags for records.
_INSTEAD = {
    "user": "`columns` person=COLUMN",
    "departure": "`columns` depart=COLUMN",
    "time": "`columns` depart=COLUMN,arrive=COLUMN",
    "date": "`columns` day=COLUMN",
    "origin": "`columns` origin=COLUMN",
    "destination": "`columns` destination=COLUMN",
    "time_format": "`clock`",
}


@dataclass(frozen=True, kw_only=True)
class SurveyFlags:
    """Flags for ``read_survey``."""

    people: Annotated[
        Path | None, o.option("A travel survey's people. The records are then its trips.", SURVEY)
    ] = None
    reading: Annotated[dict[str, Any], o.Flags(SurveyReading, SURVEY)]

    @contextmanager
    def observed(
        self, path: Path, flags: Records, zones: "gpd.GeoDataFrame | None", scratch: Path
    ) -> Iterator["Iterable[pd.DataFrame] | geomob.Survey"]:
        """Read batches of records, or with --people a survey whose trips the file holds."""
        from geomob.surveys.reader import holds_survey_trips

        if self.people is not None:
            yield self._survey(path, self.people, flags)
            return
        for name in self.reading:
            raise InputError(f"`{name}` applies to a travel survey. Give its `people` too.")
        try:
            with flags.batches(path, zones, scratch) as visits:
                yield visits
        except InputError:
            if not holds_survey_trips(path, picked(Reading, flags.reading)):
                raise
            raise InputError(
                f"{path.name} holds the trips of a survey. Give its table of people as `people`."
            ) from None

    def _survey(self, path: Path, people: Path, flags: Records) -> "geomob.Survey":
        options = flags.reading | flags.preparing
        for name in filter(options.__contains__, _INSTEAD):
            raise InputError(f"`{name}` applies to records. For a survey, give {_INSTEAD[name]}.")
        refuse_for_survey(options, "encoding layer timezone")
        for name, value in self.reading.items():
            options[name] = ",".join(value) if isinstance(value, list) else value
        return geomob.read_survey(path, people, **options)
