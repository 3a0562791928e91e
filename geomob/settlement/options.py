"""The one option of whatever places people."""

from typing import Annotated, TypedDict

from geomob.io.options import CountReading
from geomob.options import Option

SPREADS = ("settled", "even")
SPREAD = "How people lie within a polygon: where they are settled, or evenly. Default: settled."


class Spreading(TypedDict, total=False):
    """How a polygon's people are shared out."""

    spread: Annotated[str | None, Option(SPREAD, choices=SPREADS)]


class Adding(CountReading, Spreading, total=False):
    """The options of ``add_relevance``."""
