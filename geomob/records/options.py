"""The options of preparing records."""

from typing import Annotated, TypedDict

from geomob.options import Option

STOP_MINUTES = 20.0
CLUSTER_KM = 0.1


class Preparing(TypedDict, total=False):
    """How records become visits."""

    stops: Annotated[
        str,
        Option(
            "What makes a stop: staying within a radius, a gap between trips, or either.",
            default="auto",
            choices=("auto", "both", "stays", "gaps", "none"),
            more='A gap that ends far away at a traveller\'s speed is none. "auto" is "both" for '
            'a log, and otherwise "none".',
        ),
    ]
    stop_minutes: Annotated[
        float, Option("The shortest stay or gap that counts as a stop.", float, STOP_MINUTES)
    ]
    stop_radius_km: Annotated[float, Option("How far one may wander within a stay.", float, 0.2)]
    locate: Annotated[
        str,
        Option(
            "How points become locations.",
            default="auto",
            choices=("auto", "zones", "cluster", "keep"),
            more='"auto" keeps what has a location; the rest goes to the zones if there are any, '
            "or else to clusters of each person's stops.",
        ),
    ]
    cluster_km: Annotated[
        float,
        Option(
            "The radius of a cluster of stops.",
            float,
            CLUSTER_KM,
            more="Stops this near to one spot are in one cluster, which is at most twice as wide.",
        ),
    ]
    max_speed_kmh: Annotated[
        float | None,
        Option("Drop brief jumps that are faster. Default: 500 for GPS, or else none.", float),
    ]
    max_gap_hours: Annotated[
        float | None,
        Option(
            "A longer gap does not count as a stay. Default: 24.",
            float,
            more="It is a silence, which is neither dwell nor presence. Under the vehicles' "
            "filters the default is no limit, as it is time parked.",
        ),
    ]
    filters: Annotated[
        str | None,
        Option(
            "Apply the papers' filters for call records or vehicle GPS.",
            choices=("calls", "vehicles"),
            more="They are from Notes 1 and 2 of the supplement to Pappalardo et al. (2015).",
        ),
    ]
    min_visits: Annotated[int, Option("Drop people with fewer visits than this.", int, 1)]
    drop_duplicates: Annotated[
        bool,
        Option("Keep one of the records with the same person, time and location.", bool, False),
    ]
