"""Tell the trips that use a scenario's new lines and paths from the others.

``trips`` has a row each for their origins, destinations, modes, clocks and states of travel.
"""

from geomob.compiled import Flags, Floats, Ints, kernel
from geomob.models.daily.local_days import Days, calendar_of, time_of_week
from geomob.routing.labels import Search
from geomob.routing.router import Router, route
from geomob.transit.rides import Rides, ride

_SAME_KM, _SAME_MINUTES = 1e-3, 1e-2


@kernel
def mark_riders(
    rides: Rides, days: Days, trips: Ints, minutes: Floats, km: Floats, is_new: Flags
) -> None:
    """A trip that left at those minutes rode a new line if its km are those of the way by one."""
    for trip in range(len(km)):
        weekday, minute = time_of_week(calendar_of(days, trips[3, trip]), minutes[trip])
        _, found = ride(rides, trips[0, trip], trips[1, trip], weekday, minute, trips[4, trip])
        is_new[trip] = abs(found - km[trip]) < _SAME_KM


@kernel
def mark_walkers(router: Router, search: Search, layers: Ints, trips: Ints, is_new: Flags) -> None:
    """A walk or a bike ride took a new way if it is quicker than with no change.

    ``layers`` has a state of the router for each state of travel.
    """
    for trip in range(len(is_new)):
        a, b, mode, state = trips[0, trip], trips[1, trip], trips[2, trip], trips[4, trip]
        with_them = route(router, search, layers[state], mode, a, b)[0]
        without = route(router, search, layers[0], mode, a, b)[0]
        is_new[trip] = with_them < without - _SAME_MINUTES
