"""The options of every run."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, TypeAlias

from geomob.cluster import Parallel
from geomob.options import Option
from geomob.region.options import RegionOptions

if TYPE_CHECKING:
    from geomob.engine.starts import Starts

Progress: TypeAlias = Callable[[int, int], object]  # of the agents done, and in all


class RunOptions(RegionOptions, Parallel, total=False):
    """Who is simulated and for how long. The region's inputs are the short way to make one."""

    agents: Annotated[
        int | None,
        Option(
            "How many people to simulate. Default: 1,000, or in daily up to 100,000.",
            int,
            more="With a list of `steps` or `starts`, it is one for each.",
        ),
    ]
    hours: Annotated[
        float | None,
        Option("The length of the run. Default: a week in daily, or else 2,160 (90 days).", float),
    ]
    starts: Annotated[
        "Starts | None",
        Option(
            "A location id or a point for each agent, or one for all. Points are a GeoSeries in "
            "any CRS, or else (lon, lat) in degrees. By default, starts are drawn by relevance.",
            None,
            takes="sequence",
        ),
    ]
    start_time: Annotated[
        str | datetime | None,
        Option(
            "When the run begins. Default: 2025-01-06T00:00, a Monday.",
            more="Without a zone it is UTC, or in the daily model on most residents' clock.",
        ),
    ]
    seed: Annotated[
        int | None,
        Option("Fixes the result, whatever the `workers`. Default: drawn, and recorded.", int),
    ]
