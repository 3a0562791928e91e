"""What a map gains from visits with activities: the people by night and day, and commuting."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.geo.index import NOWHERE
from geomob.maps.layers import MapFile
from geomob.measures.population.day_and_night import Clocks, Presence, count_commuters
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import Sums, add_sums
from geomob.territory.territory import Territory


class DayAndNight(NamedTuple):
    """What some people add to those layers."""

    presence: Presence
    commuters: Sums
    has_all_workers: bool  # and not only those who were seen at work

    @classmethod
    def of(cls, batch: Zoned, clocks: Clocks, residents: pd.DataFrame | None) -> Self:
        """Measure a batch. ``residents`` say where each works, which a short run need not show."""
        workplaces = None
        if residents is not None:
            workplaces = np.where(residents["role"] == "worker", residents["main_zone"], NOWHERE)
        return cls(
            Presence.of(batch, clocks), count_commuters(batch, workplaces), residents is not None
        )

    @classmethod
    def sum_of(cls, parts: Iterable[Self]) -> Self:
        """Add up batches."""
        presence, commuters, has_all_workers = zip(*parts, strict=True)
        return cls(Presence.sum_of(presence), add_sums(commuters), all(has_all_workers))

    def by_zone(self, territory: Territory, clocks: Clocks) -> pd.DataFrame:
        """Return the zones' people at night and at midday, and those who work where they live."""
        table = pd.DataFrame(self.presence.by_zone(clocks), territory.ids)
        home, work = np.divmod(self.commuters.keys, len(territory))
        return table.assign(
            midday_gain=table["people_midday"] - table["people_night"],
            local_workers=np.bincount(home, self.commuters.amounts * (home == work), len(table)),
        )

    def write_commuting(self, package: MapFile, most: int | str) -> str:
        """Write the busiest lines from home to work, or all, and return their description."""
        pairs, workers = self.commuters
        leave = np.not_equal(*np.divmod(pairs, len(package.territory)))
        who = "have a workplace" if self.has_all_workers else "were seen at work"
        ending = (
            f", from home to work. Of {workers.sum():,.0f} people who {who}, "
            f"{workers[~leave].sum():,.0f} work in their own zone, and are its local_workers."
        )
        return package.add_busiest("commuting", Sums(pairs[leave], workers[leave]), most, ending)
