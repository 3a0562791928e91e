"""The options of models of flows."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.options import Option

if TYPE_CHECKING:
    from geomob.roads.reader import Roads
    from geomob.travel.reader import TravelTimes

CONSTRAINTS, DECAYS = ("singly", "doubly", "none"), ("power", "exponential")

_TIMES = "As for `simulate`. Minutes replace kilometres, and nothing flows where there is no route."


class Apart(TypedDict, total=False):
    """What keeps zones apart."""

    roads: Annotated["Roads | None", Option(_TIMES, None, takes="path or GeoDataFrame")]
    travel_times: Annotated["TravelTimes | None", Option(_TIMES, None, takes="path or DataFrame")]
    sea_km: Annotated[
        float | None,
        Option("What a sea crossing adds, with no roads or times. Default: 60.", float),
    ]


class Generating(Apart, total=False):
    """The options of ``generate_flows``."""

    sample: Annotated[
        bool,
        Option(
            "Draw whole trips, instead of giving expected flows.",
            bool,
            False,
            more="Outflows are kept, except by unconstrained gravity; inflows only on average.",
        ),
    ]
    min_flow: Annotated[
        float,
        Option(
            "Leave out smaller flows. This or `sample` keeps within 20 million rows.", float, 0.0
        ),
    ]
    seed: Annotated[int, Option("Fixes a `sample`.", int, 0, least=0)]


class Shaping(TypedDict, total=False):
    """The form of gravity. Given the parameter of a decay, nothing is fitted."""

    constraint: Annotated[
        str | None, Option("Which totals gravity keeps. Default: singly.", choices=CONSTRAINTS)
    ]
    decay: Annotated[str | None, Option("How flows fall. Default: the better fit.", choices=DECAYS)]
    exponent: Annotated[
        float | None, Option("The exponent of a power decay, instead of fitting it.", float)
    ]
    scale_km: Annotated[
        float | None, Option("The scale of an exponential decay, instead of fitting it.", float)
    ]
    scale_minutes: Annotated[
        float | None, Option("That scale in minutes, for roads or travel times.", float)
    ]


class Modelling(Shaping, Generating, total=False):
    """The options of ``model_flows``."""
