"""The zones draw more errands or fewer, or a new site draws workers."""

from geomob.errors import InputError
from geomob.scenarios.keys import as_count, between, key
from geomob.scenarios.kinds.kind import Rule, Site, Zones
from geomob.scenarios.kinds.sited import Sited


class Attract(Sited):
    needs_zones = True

    factor: float | None = key(between(0, 1000))
    jobs: float | None = key(as_count)

    def faults(self) -> dict[str, object]:
        is_site = self.jobs is not None
        return {
            "Give a `factor`, or the `jobs` of a new site.": is_site == (self.factor is not None),
            "`lon` and `lat` place a new site, so give both, with `jobs`.": (
                self.has_point and not is_site
            ),
            **super().faults(),
        }

    def sentence(self) -> str:
        if self.jobs is None:
            pull = f"The pull of {self.place} on errands and outings"
            return f"{pull} is multiplied by {self.factor:g}"
        return f"A new site {self.spot} has {self.jobs:,.0f} jobs"

    def rules(self, zones: Zones) -> list[Rule]:
        if self.factor is None:
            return []
        if not zones.attraction[zones.named].any():
            raise InputError("Its zones attract nobody, so a `factor` would change nothing.")
        return [Rule(self.factor, ["other"], destinations=zones.now)]

    @property
    def site(self) -> Site | None:
        return None if self.jobs is None else Site(self.jobs, self.lon, self.lat)
