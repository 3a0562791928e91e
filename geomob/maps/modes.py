"""What a map gains from trips with modes: each zone's shares, and each flow's parts."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.geo.index import NOWHERE
from geomob.maps import mode_styles
from geomob.maps.layers import MapFile
from geomob.measures.by_mode import keys_by_mode, mode_keys, modes_of
from geomob.measures.people.profiles import ratio
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.modes import MODE_NAMES
from geomob.records.trips.from_visits import Trips


class ByMode(NamedTuple):
    """Some people's trips by mode."""

    of_residents: Sums  # by their home zone
    flows: Sums  # by pair of different zones

    @classmethod
    def of(cls, batch: Zoned, homes: Ints) -> Self:
        """Count a batch, given each person's home zone."""
        trips = Trips.of(batch.tracks)
        modes, home = modes_of(trips), homes[trips.person]
        origin, destination = trips.ends(batch.zone_of_visit())

        def counted(cells: Ints, counts: Ints) -> Sums:
            people = None if trips.represents is None else trips.represents[counts]
            return sums_of(mode_keys(cells[counts], modes[counts]), people)

        crosses = (origin != destination) & (np.minimum(origin, destination) != NOWHERE)
        return cls(
            counted(home, np.flatnonzero(home != NOWHERE)),
            counted(origin * batch.zone_count + destination, np.flatnonzero(crosses)),
        )

    @classmethod
    def sum_of(cls, parts: Iterable[Self]) -> Self:
        """Add up batches."""
        return cls(*map(add_sums, zip(*parts, strict=True)))


def residents_shares(trips: Sums, zones: pd.Index) -> pd.DataFrame:
    """Return each mode's share of those trips of each zone's residents whose mode is known."""
    by_mode = trips.at(keys_by_mode(np.arange(len(zones))))
    total = by_mode.sum(axis=0)
    shares = zip(MODE_NAMES, by_mode, strict=True)
    return pd.DataFrame({f"{mode}_share": ratio(own, total) for mode, own in shares}, zones)


def offer_shares(package: MapFile, zones: pd.DataFrame) -> None:
    """Give the zones one more style for each mode."""
    for mode in MODE_NAMES:
        style = mode_styles.shares(mode, zones, package.territory.is_points)
        package.offer_style("zones", f"{mode} share", style)
