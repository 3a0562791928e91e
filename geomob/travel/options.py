"""The options of reading travel times."""

from typing import Annotated, TypedDict

from geomob.modes import MODE_NAMES
from geomob.options import Column, Option


class TimesReading(TypedDict, total=False):
    """The options of ``read_travel_times``."""

    origin: Annotated[Column | None, Option("The origins' ids, or their lookup in OMX.", Column)]
    destination: Annotated[Column | None, Option("The destinations' ids, likewise.", Column)]
    column: Annotated[Column | None, Option("The times, or their matrix in OMX.", Column)]
    unit: Annotated[
        str | None,
        Option(
            "The times' unit. Default: what their column's name says.",
            choices=("seconds", "minutes", "hours"),
            more="Times that make no believable speed between the zones are refused when they are "
            "used, unless this is given.",
        ),
    ]
    mode: Annotated[
        str | None,
        Option(
            "The mode that they time. Default: what the table says, or else the car.",
            choices=MODE_NAMES,
            more="A table says so in its column `mode`, which may hold several, or in "
            '`attrs["mode"]`. Of several, this keeps one.',
        ),
    ]
    mirror: Annotated[
        bool,
        Option(
            "An unlisted pair takes as long as its way back.",
            bool,
            False,
            more="By default it has no route, unless the table lists every pair one way only.",
        ),
    ]
    layer: Annotated[str | None, Option("The times' layer or sheet.")]
    encoding: Annotated[str | None, Option("The encoding of the times' text.")]
