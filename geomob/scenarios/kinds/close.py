"""Nobody crosses the zones' outer edge, except to go home."""

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.scenarios.kinds.kind import Restriction, Rule, Zones
from geomob.territory.territory import Territory


class Close(Restriction):
    needs_zones = True

    def sentence(self) -> str:
        return f"Nobody crosses the edge of {self.place}{self.trips('on') or ' except to go home'}"

    def zones_in(self, territory: Territory, picked: Flags) -> Flags:
        if picked.all():
            raise InputError(
                "Those are all the zones, so there is no edge to cross. Use stay_home."
            )
        return picked

    def rules(self, zones: Zones) -> list[Rule]:
        return [
            Rule(0, self.activities, origins=zones.now, destinations=~zones.named),
            Rule(0, self.activities, origins=~zones.named, destinations=zones.now),
        ]
