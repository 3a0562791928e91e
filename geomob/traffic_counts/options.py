"""The options of reading traffic counts, and of tuning to them."""

from typing import Annotated

from geomob.io.options import Features
from geomob.options import Column, Option


class SiteReading(Features, total=False):
    """How to read the sites of traffic counts."""

    count: Annotated[
        Column | None,
        Option(
            "The vehicles counted in a day.",
            Column,
            more="By default one named like `count`, `aadt` or `all_motor_vehicles`.",
        ),
    ]
    bearing: Annotated[
        Column | None,
        Option(
            "The direction of travel, in degrees from north or as N, NE and so on.",
            Column,
            more="A site with none is for both directions. Give `none` to ignore such a column.",
        ),
    ]
    road: Annotated[
        Column | None, Option("The number or name of each site's road, or none.", Column)
    ]
    road_class: Annotated[Column | None, Option("The class of each site's road, or none.", Column)]


class TuningOptions(SiteReading, total=False):
    """The options of ``tune_to_counts``."""

    agents: Annotated[int, Option("How many people each trial simulates.", int, 30_000, least=1)]
    seed: Annotated[int, Option("The seed of every trial.", int, 0)]
    workers: Annotated[int | None, Option("Threads to use. Default: one for each core.", int)]
