"""The flags of a travel survey, for the commands that take either records or a survey."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags.records import Records
from geomob.errors import InputError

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


def _pairs(text: str) -> Any:
    return o.option(text, SURVEY, metavar="NAME=VALUE,...")


@dataclass
class SurveyFlags:
    """Flags for ``read_survey``."""

    people: Annotated[
        Path | None, o.option("A travel survey's people. The records are then its trips.", SURVEY)
    ] = None
    columns: Annotated[
        list[str] | None, _pairs("Its own names: person=HOUSEID+PERSONID,depart=STRTTIME.")
    ] = None
    codes: Annotated[
        list[str] | None, _pairs("Its codes for activities and days: home=1+2,work=3,sun=1.")
    ] = None
    missing: Annotated[
        list[str] | None, _pairs("Its codes for no answer: all=negative,minutes=997.")
    ] = None
    clock: Annotated[
        str | None,
        o.option("Times that are numbers: hhmm, hh.mm, minutes, hours, seconds or days.", SURVEY),
    ] = None
    length_unit: Annotated[str | None, o.option("Of its trips: km, m or miles.", SURVEY)] = None
    duration_unit: Annotated[
        str | None, o.option("Of its trips: seconds, minutes, hours or days.", SURVEY)
    ] = None
    people_layer: Annotated[
        str | None, o.option("The sheet of --people, if it is not --layer.", SURVEY)
    ] = None

    @contextmanager
    def observed(
        self, path: Path, flags: Records, zones: "gpd.GeoDataFrame | None", scratch: Path
    ) -> Iterator["Iterable[pd.DataFrame] | geomob.Survey"]:
        """Read batches of records, or with --people a survey whose trips the file holds."""
        from geomob.surveys.reader import holds_survey_trips

        if self.people is not None:
            yield self._survey(path, flags)
            return
        for name in o.given(**vars(self)):
            raise InputError(f"`{name}` applies to a travel survey. Give its `people` too.")
        try:
            with flags.batches(path, zones, scratch) as visits:
                yield visits
        except InputError:
            if not holds_survey_trips(path, flags.reading):
                raise
            raise InputError(
                f"{path.name} holds the trips of a survey. Give its table of people as `people`."
            ) from None

    def _survey(self, path: Path, flags: Records) -> "geomob.Survey":
        from geomob.calibration.options import refuse_for_survey

        options = o.given(**flags.reading, **flags.preparing)
        for name in filter(options.__contains__, _INSTEAD):
            raise InputError(f"`{name}` applies to records. For a survey, give {_INSTEAD[name]}.")
        refuse_for_survey(
            **{name: name not in ("encoding", "layer", "timezone") for name in options}
        )
        for name, value in o.given(**vars(self)).items():
            options[name] = ",".join(value) if isinstance(value, list) else value
        return geomob.read_survey(path, **options)
