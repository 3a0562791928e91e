"""The flags that say where a model runs: for every command that runs one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geomob.cli.flags import common as o
from geomob.cli.flags.region import Inputs
from geomob.cli.flags.zones import ZoneFlags
from geomob.engine.model import Model

if TYPE_CHECKING:
    import geopandas as gpd


@dataclass(frozen=True, kw_only=True)
class RunFlags(ZoneFlags):
    """A run's territory and its cluster, as they were typed."""

    territory: o.ZonesFile
    scheduler: o.Scheduler = None

    def files(self, inputs: Inputs) -> list[Path | None]:
        """Return the region's files, which no output may replace."""
        return [self.territory, self.population, *inputs.files]

    def read(self, inputs: Inputs, model: Model) -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Read the files, and return the zones and the region's keywords."""
        from geomob.settlement.counts import holds_polygons
        from geomob.settlement.finer import shows_homes

        has_homes, is_estimate = model.needs == "residents", str(self.population) == "estimate"
        flags, spread = (
            replace(self, population=None) if is_estimate else self,
            inputs.given.get("spread"),
        )
        zones, counts = flags.read_zones(self.territory, inputs.columns, spread, has_homes)
        zones, keywords = inputs.read(zones)
        if is_estimate:
            keywords["population"] = "estimate"
        elif counts:
            # The zones have their counts by now, and some models look within them too.
            looks_within = spread != "even" if has_homes else model.needs and len(zones) == 1
            if self.relevance or (looks_within and shows_homes(counts)):
                keywords["population"] = counts
            elif not has_homes and holds_polygons(counts.table.rows):
                keywords.pop("spread", None)  # It has served to share the counts out.
        return zones, keywords


with_run_flags = o.with_fields_of(RunFlags, "run")
