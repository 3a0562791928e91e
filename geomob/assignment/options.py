"""The options of assigning traffic to links."""

from typing import Annotated, TypedDict

from geomob.options import Option

GAP, MOST_ROUNDS = 1e-4, 200
ALPHA, BETA = 0.15, 4.0  # The Bureau of Public Roads' own values.


class Assigning(TypedDict, total=False):
    """The options of ``assign_traffic``."""

    through_ends: Annotated[
        bool,
        Option(
            "Let routes pass through the nodes where flows begin or end.",
            bool,
            True,
            more="Turn it off where those nodes are zones, whose connectors are no short cuts.",
        ),
    ]
    most_rounds: Annotated[
        int, Option("Stop with a warning after so many rounds.", int, MOST_ROUNDS, least=1)
    ]
    workers: Annotated[int | None, Option("Threads. Default: one for each core.", int)]


class LinkReading(TypedDict, total=False):
    """How to read a file of links."""

    layer: Annotated[str | None, Option("The links' layer or sheet.")]
    encoding: Annotated[str | None, Option("The encoding of the links' text.")]
