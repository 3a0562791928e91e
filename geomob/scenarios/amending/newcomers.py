"""The agents who live in a scenario's new homes. They are numbered after all the others."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.models.daily.residents import Residents
from geomob.models.daily.rows import HOME, Rows
from geomob.modes import NO_MODE
from geomob.scenarios.amending.addresses import Added
from geomob.scenarios.homes import Estate

# So that a small run still gives an estate more than one or two people's days.
_FEWEST_AGENTS = 50


def homes_of(estates: Sequence[Estate], residents: Residents) -> Added:
    """Add the estates' doors. People choose their places as their nearest neighbours do."""
    lon, lat, zone = np.hstack([np.empty((3, 0)), *(np.array(own[:3]) for own in estates)])
    return Added.at(lon, lat, zone.astype(np.int64), residents.addresses, residents.by_zone > 0)


class Newcomers(NamedTuple):
    """The arrays are by agent, from the ``first``."""

    first: int
    home: Ints  # an address
    start: Ints  # when they move in, in microseconds since 1970
    represents: Floats

    @classmethod
    def of(cls, estates: Sequence[Estate], first: int, first_home: int, each: float) -> Self:
        """Give the estates agents who stand for about so many people ``each``."""
        columns = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for estate in estates:
            count = max(round(estate.total / each), min(_FEWEST_AGENTS, round(estate.total)), 1)
            door = np.searchsorted(
                estate.people.cumsum(), (np.arange(count) + 0.5) / count * estate.total
            )
            columns.append(
                (first_home + door, estate.start[door], np.full(count, estate.total / count))
            )
            first_home += len(estate.zone)
        return cls(first, *map(np.concatenate, zip(*columns, strict=True)))

    def among(self, agents: slice) -> Self:
        """Return those with some numbers."""
        rows = slice(agents.start - self.first, agents.stop - self.first)
        return type(self)(agents.start, self.home[rows], self.start[rows], self.represents[rows])

    def table(self, residents: Residents, addresses: Added, seed: int) -> pd.DataFrame:
        """Draw their rows, in which ``home`` is its stand-in."""
        homes = addresses.stand_in[self.home]
        table = residents.table(self.first, addresses.zone[homes], seed, homes)
        return table.assign(home_zone=addresses.zone[self.home], represents=self.represents)

    def move(self, plan: Rows) -> None:
        """Put a plan that was made at the stand-ins into the new homes, with no modes chosen."""
        is_home = plan.activity == HOME
        plan.address[is_home], plan.mode[:] = self.home[plan.user[is_home] - self.first], NO_MODE

    def moved_in(self, rows: Rows, minutes: Floats) -> Rows:
        """Begin each one's days at so many minutes, with the next stay at home."""
        own = rows.user - self.first
        is_last = np.diff(own, append=-1) != 0
        may_begin = np.flatnonzero(
            ((rows.activity == HOME) & (rows.departure > minutes[own])) | is_last
        )
        first = may_begin[np.diff(own[may_begin], prepend=-1) != 0]
        rows.address[first], rows.activity[first], rows.arrival[first] = self.home, HOME, minutes
        rows.mode[first], rows.route_km[first] = NO_MODE, np.nan
        is_kept = np.arange(len(own)) >= first[own]
        return Rows._make(column[is_kept] for column in rows)
