"""Some of those who work in certain zones go to a new site instead."""

from collections.abc import Sequence

from geomob.scenarios.keys import as_count, as_list, key
from geomob.scenarios.kinds.kind import Site, in_words
from geomob.scenarios.kinds.sited import Sited


class MoveJobs(Sited):
    jobs: float | None = key(as_count)
    from_zones: Sequence[str | int] | None = key(as_list)

    def faults(self) -> dict[str, object]:
        return {
            "Say how many `jobs` move.": self.jobs is None,
            "Name the zones that the jobs leave, as `from_zones`.": self.from_zones is None,
            **super().faults(),
        }

    def sentence(self) -> str:
        origins = in_words([str(zone) for zone in self.from_zones or ()])
        return f"{self.jobs:,.0f} jobs move from {origins} to a site {self.spot}"

    @property
    def site(self) -> Site | None:
        return None if self.jobs is None else Site(self.jobs, self.lon, self.lat, self.from_zones)
