"""A map of totals alone, with nothing in it that too few people made."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Ints
from geomob.errors import counted
from geomob.files import AnyPath
from geomob.geo.index import NOWHERE
from geomob.maps.layers import MapFile
from geomob.measures.people.profiles import classed_by
from geomob.measures.population.locations import places_to_share
from geomob.measures.population.totals import Tally, Totals, Zoned, tally
from geomob.measures.sums import RunningSums, Sums, add_sums, sums_of
from geomob.measures.thinning import Crowds, Witnesses
from geomob.measures.weighting import represented
from geomob.notices import Notices, realness
from geomob.options import refuse
from geomob.outputs.kinds.map import Drawn
from geomob.outputs.output import FileOutput
from geomob.outputs.source import Batch, Recorded, Source
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory
from geomob.written import Written


class SharedPart(NamedTuple):
    """What some people add. Only ``tally`` and ``flows`` are weighted."""

    tally: Tally
    flows: Sums
    visitors: Sums  # by zone
    # Who made each flow. A visit that no flow leads to, or from, has "nowhere" as its other end.
    moves: Witnesses


class SharedMap(FileOutput):
    """Zones and flows. It has no total from which a blank could be worked out."""

    formats = (".gpkg",)
    uses = (*Drawn._fields, "min_people", "people", "roads", "timezone")

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        assert isinstance(source, Recorded)
        self.drawn, self.least = Drawn.of(options), options["min_people"]
        self.territory = source.given_zones or Territory(
            places_to_share(source.batches, self.least)
        )
        self.nowhere = len(self.territory)

    @classmethod
    def check(
        cls, path: AnyPath, options: Mapping[str, Any], inputs: Iterable[AnyPath | None]
    ) -> Path:
        """Refuse bad options too."""
        cls.refuse_layers(options)
        Drawn.of(options)
        return super().check(path, options, inputs)

    @staticmethod
    def refuse_layers(options: Mapping[str, Any]) -> None:
        """Refuse the options of the layers that it leaves out."""
        of_layers = {name: options.get(name) for name in ("tracks", "people", "roads", "timezone")}
        refuse(of_layers, " ".join(of_layers), "with `min_people`, a map has only zones and flows")

    def begin(self, cleanup: ExitStack) -> None:
        """Start the totals."""
        super().begin(cleanup)
        self._totals, self._visitors = Totals(self.territory), add_sums([])
        self._flows = cleanup.enter_context(RunningSums(self._draft.parent))
        self._moves, self._people = Crowds(self.least), 0
        self._marks: list[dict[Any, Any]] = []

    def measure(self, batch: Batch) -> SharedPart:
        """Total a batch, and note who is behind each total."""
        tracks, size = batch.tracks, self.nowhere + 1
        zoned = Zoned.of(tracks, self.territory, self.drawn.weight)
        zones, person = zoned.zone_of_visit(), tracks.person.astype(np.int64)
        trips = Trips.between(tracks, zones)
        inside = (zones != NOWHERE) & (tracks.weights > 0)[person]  # Others add to no total.
        came_from, stays = np.full(len(zones), self.nowhere), inside.copy()
        came_from[trips.rows + 1], stays[trips.rows] = trips.at_origin(zones), False
        keys = np.append((came_from * size + zones)[inside], zones[stays] * size + self.nowhere)
        return SharedPart(
            tally(zoned, self.drawn.k),
            zoned.flows(),
            sums_of(np.unique((person * size + zones)[inside]) % size),
            Witnesses.of(keys, np.append(person[inside], person[stays]), self.least),
        )

    def watch(self, tracks: Tracks) -> None:
        """Note whose people a batch has."""
        if (marks := realness(tracks.frame.attrs)) not in self._marks:
            self._marks.append(marks)

    def add(self, measure: SharedPart) -> None:
        """Count some people in the totals."""
        self._totals.add(measure.tally)
        self._flows.add(measure.flows)
        self._visitors = add_sums([self._visitors, measure.visitors])
        self._moves.add(measure.moves._replace(people=measure.moves.people + self._people))
        self._people += len(measure.tally.people)

    def finish(self) -> Written:
        """Write the layers. Only the summary, and not the file, says how much is left out."""
        self._totals.require_overlap()
        package, drawn, source = MapFile(self._draft, self.territory), self.drawn, self._source
        package.notices = Notices.of_crowds(self._marks, self.least)
        package.mark(self.territory.frame.attrs)
        people = classed_by(self._totals.people(), drawn.method)
        everything, flows = self._totals.by_zone(people), add_sums(self._flows)
        flows = Sums(flows.keys[flows.amounts > 0], flows.amounts[flows.amounts > 0])
        origin, destination = np.divmod(flows.keys, self.nowhere)
        keep = self._moves.made(origin * (self.nowhere + 1) + destination)
        with RunningSums() as kept:
            kept.add(Sums(flows.keys[keep], flows.amounts[keep]))
            is_whole = "represents" not in people
            notes = [package.add_counted_flows(kept, drawn.flow_lines, is_whole, None)]
        zones = self._blanked(everything, people)
        package.add_shaded_zones(zones, "visits", "Totals by zone.")
        settings = {"k": drawn.k, "weight": drawn.weight, "method": drawn.method}
        record = source.record(self.territory) | settings | {"min_people": self.least}
        package.add_run(record, "The settings and versions that made this file.")
        blank = everything["visits"][zones["visits"].isna() & (everything["visits"] > 0)]
        notes.append(
            f"Left out: the people and their tracks; {(~keep).sum():,} of "
            f"{counted(len(keep), 'flow')}, with {flows.amounts[~keep].sum():,.0f} of "
            f"{flows.amounts.sum():,.0f} trips; and the totals of {counted(len(blank), 'zone')}, "
            f"with {blank.sum():,.0f} of {everything['visits'].sum():,.0f} visits."
        )
        if source.given_zones is None:
            notes.append("The zones are the records' places, with the rare ones pooled.")
        if outside := self._totals.share_outside:
            notes.append(f"{outside:.1%} of visits are in no zone.")
        return source.written(self.file, notes + package.finish(self.territory.frame.total_bounds))

    def _blanked(self, table: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
        """Blank each total of too few people, or that differs from another by too few."""

        def residents(chosen: pd.Series) -> Ints:
            homes = people["home_zone"][chosen & (represented(people) > 0)]
            return np.bincount(homes + 1, minlength=self.nowhere + 1)[1:]

        visitors, kind = self._visitors.at(np.arange(self.nowhere)), people["kind"]
        classes = [residents(kind == "returner"), residents(kind == "explorer")]
        classes.append(residents(kind.isna()))
        homes = np.sum(classes, axis=0)
        has_visits = (visitors >= self.least) & ~self._are_few(*self._beside_the_flows())
        has_homes = has_visits & (homes >= self.least) & ~self._are_few(visitors - homes)
        shown = {"visits": has_visits, "visitors": has_visits, "homes": has_homes}
        shown["returner_share"] = has_homes & ~self._are_few(*classes)
        whole = dict.fromkeys(table.select_dtypes("integer"), "Int64")
        return table.astype(whole).where(pd.DataFrame(shown, table.index))

    def _beside_the_flows(self) -> list[Array]:
        """Count each zone's people whom no kept flow takes out, and those whom none brings in."""
        moves = self._moves.witnesses()
        ends = np.divmod(moves.keys, self.nowhere + 1)
        is_kept = self._moves.made(moves.keys) & (np.maximum(*ends) < self.nowhere)
        return [
            moves.counts(np.where(is_kept, self.nowhere, end), self.least).at(
                np.arange(self.nowhere)
            )
            for end in ends
        ]

    def _are_few(self, *counts: Array) -> Flags:
        return np.logical_or.reduce([(own > 0) & (own < self.least) for own in counts])
