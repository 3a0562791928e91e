"""How far apart the zones feel in each layout of a scenario's roads."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array
from geomob.models.daily.trip_costs import TripCosts, by_time
from geomob.region.region import Region
from geomob.roads.routes import require_few_zones
from geomob.scenarios.roads import ChangedRoads
from geomob.travel.times import report_missing_routes

# A route that is cut into more links may differ by this much, through rounding alone.
_SAME_MINUTES = 0.005


class Distances(NamedTuple):
    """Losses and gains are kept apart, since errands are moved for each in its own way."""

    further: TripCosts | None = None  # by layout, if there are several
    nearer: tuple[tuple[int, Array], ...] = ()  # each layout that has shortcuts, with its stretches


def distances_under(roads: ChangedRoads, region: Region, workers: int | None) -> Distances:
    """Route the zones in each layout but the first."""
    layouts, territory = roads.works.layouts, region.territory
    if len(layouts) == 1 or not region.travel:
        return Distances()

    def routed() -> Distances:
        require_few_zones(len(territory), len(layouts))
        routes, usual = roads.routes(region), region.inputs["roads"].minutes(workers, True)
        further, nearer = [usual], []
        for number, layout in enumerate(layouts[1:], 1):
            minutes = routes.matrix(layout, workers).minutes
            if (layout.shut & ~layouts[0].shut).any():
                report_missing_routes(territory, minutes, " with the roads closed")
            further.append(np.where(minutes > usual + _SAME_MINUTES, minutes, usual))
            # With closures alone, a zone can only seem to gain, by moving to a better street.
            may_gain = (layouts[0].shut & ~layout.shut) | (routes.network.slowing(layout) < 1)
            if may_gain.any() and (is_nearer := minutes < usual - _SAME_MINUTES).any():
                costs = by_time(territory, [np.where(is_nearer, minutes, usual)])
                nearer.append((number, costs.stretch2[0]))
        return Distances(by_time(territory, further), tuple(nearer))

    return region.remembered("distances", (roads.extended, [own.key for own in layouts]), routed)
