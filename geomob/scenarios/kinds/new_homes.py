"""More people come to live in the region."""

from pathlib import Path

from geomob.files import AnyPath
from geomob.scenarios.keys import as_count, as_file, key
from geomob.scenarios.kinds.sited import Sited
from geomob.scenarios.kinds.with_file import WithFile


class NewHomes(Sited, WithFile):
    lacks = ("share",)

    people: float | None = key(as_count)
    area: AnyPath | None = key(as_file)

    @property
    def file(self) -> AnyPath | None:
        return self.area

    def faults(self) -> dict[str, object]:
        return {
            "Say how many `people` move in.": not self.people,
            "Place the homes in one way: by `lon` and `lat`, an `area` file or `zones`.": (
                self.has_point + self.has_zones + bool(self.area) != 1
            ),
            "Those who move in stay. Leave out `end` and `daily`.": self.end or self.daily,
            **super().faults(),
        }

    def sentence(self) -> str:
        spot = f"within {Path(self.area).name}" if self.area else self.spot
        return f"{self.people:,.0f} more people live in new homes {spot}"
