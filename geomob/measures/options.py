"""The options that measures share."""

from typing import Annotated, TypedDict

from geomob.cluster import Parallel
from geomob.options import Option

METHODS = ("bisector", "svm", "em")


class Ranking(TypedDict, total=False):
    """What a person's routine is."""

    k: Annotated[
        int,
        Option(
            "How many of a person's top locations make their routine.", int, 2, least=1, short="-k"
        ),
    ]
    weight: Annotated[
        str,
        Option(
            "What ranks locations: the visits, or the time there.",
            str,
            "visits",
            ("visits", "dwell"),
        ),
    ]


class Classing(Ranking, total=False):
    """How people are classed as returners or explorers."""

    method: Annotated[
        str,
        Option(
            "What splits the classes.",
            default="bisector",
            choices=METHODS,
            more="The bisector's returners have `s_k > 0.5`. See `profile` for the others.",
        ),
    ]


class Seeded(TypedDict, total=False):
    """What makes a random result the same each time."""

    seed: Annotated[int, Option("Fixes the random draws.", int, 0, least=0)]


class ProfileOptions(Classing, Parallel, total=False):
    """The options of ``profile``."""


class AnalysisOptions(ProfileOptions, Seeded, total=False):
    """The options of ``analyze``."""

    risk: Annotated[
        bool,
        Option(
            "Measure how easily people can be picked out, and what coarser zones and times do.",
            bool,
            False,
            more="See `reidentification_risk`. This holds a little of every visit in memory.",
        ),
    ]
    known: Annotated[
        int | None,
        Option("For the `risk`, how many of a person's visits are known. Default: 2.", int),
    ]


class InvasionOptions(Classing, Seeded, total=False):
    """The options of ``invasion_threshold``."""

    sample_size: Annotated[
        int | None,
        Option("People in a sample. Default: as many as both classes can supply, up to 500.", int),
    ]
    samples: Annotated[int, Option("Samples at each share of explorers.", int, 1000)]
    constant: Annotated[float, Option("C, which stands for the disease.", float, 1.0)]
