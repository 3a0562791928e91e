"""The zones' residents keep near home."""

from geomob.scenarios.keys import between, key
from geomob.scenarios.kinds.kind import Restriction, Rule, Zones


class Limit(Restriction):
    max_km: float | None = key(between(0, 20_000))

    def faults(self) -> dict[str, object]:
        return {"A limit needs `max_km`.": self.max_km is None}

    def sentence(self) -> str:
        return f"{self.residents} keep within {self.max_km:g} km of home{self.trips('on')}"

    def rules(self, zones: Zones) -> list[Rule]:
        return [Rule(0, self.activities, homes=zones.now, beyond_km=self.max_km, sends_home=True)]
