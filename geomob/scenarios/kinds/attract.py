"""The zones draw more errands or fewer, or a new site draws workers."""

import numpy as np

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.scenarios.keys import between, key
from geomob.scenarios.kinds.kind import Kind, Rule, Site, Zones
from geomob.scenarios.zones import zone_of_site
from geomob.territory.territory import Territory


class Attract(Kind):
    needs_zones = True

    factor: float | None = key(between(0, 1000))
    lon: float | None = key(between(-180, 180))
    lat: float | None = key(between(-90, 90))
    jobs: float | None = key(between(0, 1e9))

    def faults(self) -> dict[str, object]:
        is_site, has_point = self.jobs is not None, (self.lon, self.lat) != (None, None)
        return {
            "Give a `factor`, or the `jobs` of a new site.": is_site == (self.factor is not None),
            "`lon` and `lat` place a new site, so give both, with `jobs`.": (
                has_point and (None in (self.lon, self.lat) or not is_site)
            ),
            "Place the site by `lon` and `lat`, or by one of the `zones`.": (
                is_site and has_point == self.has_zones
            ),
            "`jobs` must be a whole number, with no mark between its thousands.": (
                isinstance(self.jobs, float) and 0 < self.jobs < 1000  # 2.500 is read as 2.5.
            ),
            "`jobs` says how many work at the site. Leave out `share`.": (
                is_site and self.share is not None
            ),
        }

    def sentence(self) -> str:
        if self.jobs is None:
            pull = f"The pull of {self.place} on errands and outings"
            return f"{pull} is multiplied by {self.factor:g}"
        site = f"in {self.place}" if self.has_zones else f"at {self.lon:g}, {self.lat:g}"
        return f"A new site {site} has {self.jobs:,.0f} jobs"

    def zones_in(self, territory: Territory, picked: Flags) -> Flags:
        if self.lon is not None and self.lat is not None:
            return np.arange(len(territory)) == zone_of_site(territory, self.lon, self.lat)
        if self.site and (count := picked.sum()) > 1:
            raise InputError(f"A site lies in one zone, not {count:,}. Give `lon` and `lat`.")
        return picked

    def rules(self, zones: Zones) -> list[Rule]:
        if self.factor is None:
            return []
        if not zones.attraction[zones.named].any():
            raise InputError("Its zones attract nobody, so a `factor` would change nothing.")
        return [Rule(self.factor, ["other"], destinations=zones.now)]

    @property
    def site(self) -> Site | None:
        return None if self.jobs is None else Site(self.jobs, self.lon, self.lat)
