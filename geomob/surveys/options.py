"""The options of reading a travel survey."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias, TypedDict

from geomob.options import Option

# Names with their values: {"home": [1, 2], "work": 3}, or in a command's words "home=1+2,work=3".
Pairs: TypeAlias = str | Mapping[str, object]

MINUTES_IN = {"seconds": 1 / 60, "minutes": 1, "hours": 60, "days": 1440}


def _pairs(text: str, more: str = "") -> Option:
    return Option(text, list[str], more=more, takes="dict or str", metavar="NAME=VALUE,...")


class SurveyReading(TypedDict, total=False):
    """A survey's own names, codes and units."""

    columns: Annotated[
        Pairs | None,
        _pairs(
            "The survey's own names for columns: person=HOUSEID+PERSONID,depart=STRTTIME.",
            'As a dict, that is `{"person": ["HOUSEID", "PERSONID"], "depart": "STRTTIME"}`. '
            "`trip_person` is the id in the trips, if its name differs there.",
        ),
    ]
    codes: Annotated[
        Pairs | None, _pairs("Its codes for activities, modes, days, yes and no: home=1+2,walk=1.")
    ]
    missing: Annotated[
        Pairs | None,
        _pairs("Its codes for no answer, in one column or in all: all=negative,minutes=997."),
    ]
    clock: Annotated[
        str | None,
        Option(
            "How to read times that are plain numbers.",
            choices=("hhmm", "hh.mm", *MINUTES_IN),
            more="The last four count from midnight.",
        ),
    ]
    length_unit: Annotated[
        str | None,
        Option(
            "That of its trips, unless their column's name ends in km.",
            choices=("km", "m", "miles"),
        ),
    ]
    duration_unit: Annotated[
        str | None, Option("That of its trips' column of minutes.", choices=(*MINUTES_IN,))
    ]
    people_layer: Annotated[str | None, Option("The sheet of `people`, if it is not `layer`.")]
