"""Tell the trips that ride a scenario's new lines from other trips by public transport."""

from geomob.compiled import Flags, Floats, Ints, kernel
from geomob.models.daily.local_days import Days, calendar_of, time_of_week
from geomob.transit.rides import Rides, ride

_SAME_KM = 1e-3


@kernel
def mark_riders(
    rides: Rides, days: Days, trips: Ints, minutes: Floats, km: Floats, is_rider: Flags
) -> None:
    """``trips`` has rows of origins, destinations, clocks and states. ``minutes`` are departures.

    A trip rode a new line if the journey by one is as long as its route was.
    """
    for trip in range(len(km)):
        weekday, minute = time_of_week(calendar_of(days, trips[2, trip]), minutes[trip])
        _, found = ride(rides, trips[0, trip], trips[1, trip], weekday, minute, trips[3, trip])
        is_rider[trip] = abs(found - km[trip]) < _SAME_KM
