"""What the kinds share that may stand at a point."""

import numpy as np

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.scenarios.keys import between, key
from geomob.scenarios.kinds.kind import Kind
from geomob.scenarios.zones import zone_of_site
from geomob.territory.territory import Territory


class Sited(Kind):
    lon: float | None = key(between(-180, 180))
    lat: float | None = key(between(-90, 90))

    @property
    def has_point(self) -> bool:
        """Whether it has a ``lon`` or a ``lat``."""
        return (self.lon, self.lat) != (None, None)

    @property
    def spot(self) -> str:
        """Where it is, in words."""
        return f"at {self.lon:g}, {self.lat:g}" if self.has_point else f"in {self.place}"

    def faults(self) -> dict[str, object]:
        return {
            **super().faults(),
            "`lon` and `lat` place a new site, so give both.": (
                self.has_point and None in (self.lon, self.lat)
            ),
            "Place the site by `lon` and `lat`, or by one of the `zones`.": (
                self.site and self.has_point == self.has_zones
            ),
            "`jobs` says how many work at the site. Leave out `share`.": (
                self.site and self.share is not None
            ),
        }

    def zones_in(self, territory: Territory, picked: Flags) -> Flags:
        if self.lon is not None and self.lat is not None:
            return np.arange(len(territory)) == zone_of_site(territory, self.lon, self.lat)
        if self.site and (count := picked.sum()) > 1:
            raise InputError(f"A site lies in one zone, not {count:,}. Give `lon` and `lat`.")
        return picked
