"""The sentences on how a daily run's residents travel."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats
from geomob.digits import in_km
from geomob.measures.by_mode import MODE_WORDS, modes_of, on_timetables, travelled_km
from geomob.records.table import MICROSECONDS_PER_MINUTE
from geomob.records.trips.from_visits import Trips


class Travelled(NamedTuple):
    """Each trip's mode, its length by route, and its time from door to door."""

    mode: Array
    km: Floats
    minutes: Floats

    @classmethod
    def of(cls, trips: Trips) -> Self:
        """Measure trips that have modes."""
        minutes = (trips.arrival - trips.departure) / MICROSECONDS_PER_MINUTE
        return cls(modes_of(trips), travelled_km(trips), minutes)


def how_they_travel(
    parts: list[Travelled], residents: pd.DataFrame, record: Mapping[str, object]
) -> list[str]:
    """Give each mode's share of the trips and its median trip, and say who has a car."""
    mode, km, minutes = map(np.concatenate, zip(*parts, strict=True))
    lines = [f"{residents['has_car'].mean():.0%} of the people have a car."]
    if len(mode):
        lines.append("Their trips, with the median length by route and time from door to door:")
    for number, words in enumerate(MODE_WORDS.values() if len(mode) else ()):
        own = mode == number
        line = f"  {_in_percent(own.mean()):>4} {words}"
        if count := own.sum():
            length = in_km(float(np.median(km[own])), count)
            line += f": {length} in {np.median(minutes[own]):,.0f} min"
        lines.append(line)
    return lines + on_timetables(record)


def _in_percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"
