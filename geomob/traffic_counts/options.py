"""The options of reading traffic counts."""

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
