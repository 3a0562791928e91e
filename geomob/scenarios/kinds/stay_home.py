"""The zones' residents give up activities."""

from geomob.scenarios.kinds.kind import Restriction, Rule, Zones


class StayHome(Restriction):
    def sentence(self) -> str:
        return f"{self.residents} stay at home{self.trips('instead of making')}"

    def rules(self, zones: Zones) -> list[Rule]:
        return [Rule(0, self.activities, homes=zones.now, sends_home=True)]
