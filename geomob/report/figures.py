"""The papers' figures and the field's laws. Each takes optional axes, and returns the axes.

No mark comes from under five people.

Examples
--------
>>> analysis = geomob.analyze(visits, zones)
>>> geomob.figures.ratio_distribution(analysis).get_ylabel()
'People per 0.05'
"""

from geomob.report.charts.classes import (
    plane,
    ratio_distribution,
    share_by_population,
    shares_by_k,
    transition_plane,
    transitions,
)
from geomob.report.charts.home_map import home_map
from geomob.report.charts.invasion import edge_weights, invasion, invasion_factors
from geomob.report.charts.laws import (
    daily_motifs,
    places_over_time,
    rank_frequency,
    return_times,
    visitation_law,
    visits_by_hour_of_week,
)
from geomob.report.charts.ranges import (
    centre_shift,
    distribution,
    location_distribution,
    spread,
    spread_distribution,
    weight_by_rank,
)
from geomob.report.charts.traffic import traffic_counts
from geomob.report.comparison_report import compared

__all__ = [
    "centre_shift", "compared", "daily_motifs", "distribution", "edge_weights", "home_map",
    "invasion", "invasion_factors", "location_distribution", "places_over_time", "plane",
    "rank_frequency", "ratio_distribution", "return_times", "share_by_population", "shares_by_k",
    "spread", "spread_distribution", "traffic_counts", "transition_plane", "transitions",
    "visitation_law", "visits_by_hour_of_week", "weight_by_rank",
]  # fmt: skip
