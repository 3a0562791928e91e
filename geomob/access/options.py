"""The options of access."""

from typing import Annotated

from geomob.options import Column, Option
from geomob.transit.options import ModeOptions

WITHIN_MINUTES = 30
ACCESS_FORMATS = (".gpkg", ".parquet", ".csv")
# The inputs of a region that bear on access.
INPUTS = ("population", "jobs", "cars", "transit", "roads", "gateways", "travel_times")


class AccessOptions(ModeOptions, total=False):
    """What counts as within reach."""

    within_minutes: Annotated[
        float,
        Option("The longest trip that counts, from door to door.", float, WITHIN_MINUTES),
    ]
    amount: Annotated[
        str | None,
        Option(
            "If `to` is a layer: its column of amounts, such as beds. Default: 1 for each.",
            Column,
            takes="str",
        ),
    ]
    hourly: Annotated[
        str | None,
        Option(
            'With `depart`: also count at each full hour in a span, such as "06:00-22:00".',
            more="Each adds a column such as `reachable_at_06`, and a step to the report's slider.",
        ),
    ]
