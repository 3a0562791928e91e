"""The options of times from door to door."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.modes import MODE_NAMES, WALK_KMH
from geomob.options import Option

if TYPE_CHECKING:
    import datetime as dt

WINDOW_MINUTES, MAX_RIDES = 30, 3
_HEADING = "Door to door"


class ModeOptions(TypedDict, total=False):
    """How people travel, and when."""

    mode: Annotated[
        str | None,
        Option(
            "Give times from door to door, by this mode. Without it, a table of times has the "
            "driving time alone.",
            choices=MODE_NAMES,
            heading=_HEADING,
        ),
    ]
    depart: Annotated[
        "str | dt.datetime | dt.time | None",
        Option(
            'For transit or a car: a local time such as "08:00" or "2024-05-13 08:00". '
            "For access, it also says which of a scenario's changes hold.",
            takes="str, datetime or time",
            more="A time alone is taken on a busy weekday on which every feed runs. A car "
            "meets the congestion of that hour.",
            heading=_HEADING,
        ),
    ]
    window_minutes: Annotated[
        int,
        Option(
            "For transit: take the median of leaving at each minute for so long.",
            int,
            WINDOW_MINUTES,
            heading=_HEADING,
        ),
    ]
    walk_kmh: Annotated[
        float,
        Option("For walk, bike and transit: the speed on foot.", float, WALK_KMH, heading=_HEADING),
    ]
    max_rides: Annotated[
        int, Option("For transit: the most vehicles in a trip.", int, MAX_RIDES, heading=_HEADING)
    ]
