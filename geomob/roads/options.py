"""The options of reading roads."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.options import Column, Option

if TYPE_CHECKING:
    from geomob.geo.projection import CrsLike


class RoadMeaning(TypedDict, total=False):
    """What the roads' columns mean, where their names do not say."""

    speed: Annotated[Column | None, Option("The roads' speed.", Column)]
    speed_unit: Annotated[
        str | None,
        Option(
            "The unit of speeds and limits that state none. Default: km/h.",
            choices=("km/h", "mph", "m/s", "knots"),
            is_spelt_freely=True,
        ),
    ]
    road_class: Annotated[Column | None, Option("The roads' class, such as primary.", Column)]
    speeds: Annotated[
        Mapping[str, float] | None,
        Option(
            "The km/h of some classes, in place of geomob's own and of speed limits. 0 shuts one.",
            takes="dict",
            metavar="CLASS=KMH,...",
        ),
    ]
    oneway: Annotated[Column | None, Option("Whether a road is one-way: yes, no or -1.", Column)]
    oneway_codes: Annotated[
        str | None,
        Option(
            "Whether F, T and N are forward, backward and closed, or false, true and no.",
            choices=("esri", "yes-no"),
        ),
    ]


class RoadReading(RoadMeaning, total=False):
    """The options of ``read_roads``."""

    layer: Annotated[str | None, Option("The roads' layer, if the file has several.")]
    where: Annotated[str | None, Option("Pick some of the roads, in SQL.")]
    crs: Annotated["CrsLike | None", Option("The roads' CRS, if they state none.", takes="CRS")]
    encoding: Annotated[str | None, Option("The encoding of the roads' text.")]
