"""The options of ``fit`` and ``compare``, and what of them a survey cannot use."""

from collections.abc import Iterable
from typing import Annotated

from geomob.cluster import Threads
from geomob.errors import InputError
from geomob.measures.options import Classing, Ranking, Seeded
from geomob.options import Option


class Fitting(Ranking, Seeded, Threads, total=False):
    """The options of ``fit``. Only the mixed model ranks locations."""

    fixed: Annotated[
        dict[str, float] | None,
        Option("Parameters of the mixed model to hold at given values.", None, takes="dict"),
    ]


class Comparing(Classing, Seeded, Threads, total=False):
    """The options of ``compare`` that are flags as they are."""

    agents: Annotated[
        int | None,
        Option("Run so many agents, unmatched to the people. Default for a survey: 20,000.", int),
    ]
    hours: Annotated[
        float | None,
        Option("Run so long, unmatched. For visits, daily needs this or `agents`.", float),
    ]
    runs: Annotated[
        int | None, Option("Runs of each model to average, from the `seed` up. Default: 3.", int)
    ]


def refuse_for_survey(given: Iterable[str], used: str) -> None:
    """Refuse the first option that was given, unless it is among those that a survey can use."""
    for name in given:
        if name not in used.split():
            raise InputError(
                f"`{name}` applies to records of visits, not to a survey. Leave it out."
            )
