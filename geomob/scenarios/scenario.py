"""A scenario: what changes, where, when and for whom, as its file says."""

import dataclasses
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from geomob.errors import InputError, listing, require_between, require_choice
from geomob.files import AnyPath, existing_file
from geomob.records.table import ACTIVITIES

MOST_CHANGES = 200

_SHARED_KEYS = ("kind", "zones", "where", "start", "end", "share")
_OWN_KEYS = {
    "stay_home": ("activities",),
    "close": ("activities",),
    "limit": ("activities", "max_km"),
    "attract": ("factor", "lon", "lat", "jobs"),
    "close_roads": ("area",),
}
_BOUNDS = {
    "share": (0, 1), "max_km": (0, 20_000), "factor": (0, 1000), "lon": (-180, 180),
    "lat": (-90, 90), "jobs": (0, 1e9),
}  # fmt: skip
_AWAY_FROM_HOME = tuple(ACTIVITIES.categories[1:])


@dataclass(frozen=True, kw_only=True)
class Change:
    """One entry of a scenario.

    Parameters
    ----------
    kind : {"stay_home", "close", "limit", "attract", "close_roads"}
        The zones' residents give up activities; nobody crosses the zones' edge except to go home;
        their residents keep near home; the zones, or a new site, draw more people; or the roads
        that ``where``, ``area`` and ``zones`` pick together are shut.
    zones : list, optional
        Ids or names. With neither this nor ``where``, the change holds everywhere.
    where : str, optional
        An SQL condition on the zones' columns or, for ``close_roads``, on the roads'.
    start, end : str or date or datetime, optional
        On each zone's own clock. A date is its first midnight. By default, those of the run.
    share : float, optional
        Of the people, who comply. By default, all.
    activities : list of {"work", "school", "other"}, optional
        The trips that a restriction covers. By default, all.
    max_km : float
        For ``limit``: the furthest that anybody goes from home, in a straight line.
    factor : float
        For ``attract``: multiplies the zones' pull on trips to other places than work and school.
    jobs, lon, lat : float
        For ``attract``: the workers of a new site, at a point or else in the middle of one zone.
    area : path
        For ``close_roads``: a GIS file of polygons, such as a flood.

    Examples
    --------
    >>> print(geomob.Change(kind="limit", max_km=5, start="2025-01-08", share=0.8))
    Residents keep within 5 km of home, from 2025-01-08; 80% comply.
    """

    kind: str
    zones: Sequence[str | int] | None = None
    where: str | None = None
    start: str | date | None = None
    end: str | date | None = None
    share: float | None = None
    activities: Sequence[str] | None = None
    max_km: float | None = None
    factor: float | None = None
    lon: float | None = None
    lat: float | None = None
    jobs: float | None = None
    area: AnyPath | None = None

    def __post_init__(self) -> None:
        tidy = {"kind": str(self.kind).lower(), "zones": _as_tuple("zones", self.zones)}
        tidy |= {name: _as_time(name, getattr(self, name)) for name in ("start", "end")}
        activities = _as_tuple("activities", self.activities)
        tidy["activities"] = activities and tuple(str(own).lower() for own in activities)
        vars(self).update(tidy)
        require_choice("kind", self.kind, _OWN_KEYS)
        for name, value in self.given().items():
            if name not in (*_SHARED_KEYS, *_OWN_KEYS[self.kind]):
                raise InputError(f"`{name}` does not apply to {self.kind}.")
            if name in _BOUNDS:
                require_between(name, value, *_BOUNDS[name])
        for activity in self.activities or ():
            require_choice("activities", activity, _AWAY_FROM_HOME)
        if fault := self._fault():
            raise InputError(fault)

    def _fault(self) -> str | None:
        """Say what is missing, or given twice."""
        is_site, has_point = self.jobs is not None, (self.lon, self.lat) != (None, None)
        shuts = self.kind == "close_roads"
        faults = {
            "Give `zones` or `where`, not both.": self.zones
            and self.where is not None
            and not shuts,
            "Pick the roads with `where`, an `area` file or `zones`.": (
                shuts and not (self.has_zones or self.area)
            ),
            "Roads are closed to everybody. Leave out `share`.": shuts and self.share is not None,
            "`area` must name a file.": not isinstance(self.area, str | os.PathLike | None),
            "`where` must be text.": not isinstance(self.where, str | None),
            "A limit needs `max_km`.": self.kind == "limit" and self.max_km is None,
            "Give a `factor`, or the `jobs` of a new site.": (
                self.kind == "attract" and is_site == (self.factor is not None)
            ),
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
            f"Give the `zones` to {self.kind}, or `where`.": (
                self.kind in ("close", "attract") and not (is_site or self.has_zones)
            ),
        }
        return next((message for message, is_so in faults.items() if is_so), None)

    @property
    def has_zones(self) -> bool:
        """Whether the change holds only in some zones."""
        return self.zones is not None or self.where is not None

    def given(self) -> dict[str, object]:
        """Return the keys that are set."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        names = [str(zone) for zone in self.zones or ()]
        place = _in_words(names) if names else f"the zones where {self.where}"
        who = f"Residents of {place}" if self.has_zones else "Residents"
        goals = [own.replace("other", "other places") for own in self.activities or ()]
        trips = f" on trips to {_in_words(goals)}" if goals else ""
        if self.kind == "stay_home":
            text = f"{who} stay at home" + trips.replace(" on ", " instead of making ")
        elif self.kind == "close":
            text = f"Nobody crosses the edge of {place}{trips or ' except to go home'}"
        elif self.kind == "limit":
            text = f"{who} keep within {self.max_km:g} km of home{trips}"
        elif self.kind == "close_roads":
            picks = [f"in {place}"] * bool(names) + [f"where {self.where}"] * bool(self.where)
            picks += [f"within {Path(self.area).name}"] if self.area else []
            text = f"The roads {' '.join(picks)} are closed"
        elif self.jobs is None:
            text = f"The pull of {place} on errands and outings is multiplied by {self.factor:g}"
        else:
            site = f"in {place}" if self.has_zones else f"at {self.lon:g}, {self.lat:g}"
            text = f"A new site {site} has {self.jobs:,.0f} jobs"
        for word, time in (("from", self.start), ("until", self.end)):
            text += f", {word} {str(time).removesuffix(' 00:00:00')}" if time else ""
        return text + (
            "." if self.share in (None, 1) else f"; {100 * (self.share or 0):g}% comply."
        )


@dataclass(frozen=True)
class Scenario:
    """Changes to a run of the daily model, which hold in any combination.

    Parameters
    ----------
    changes : sequence of Change
        With none, the run is as it would have been.
    name : str, optional
        A title for maps and reports.

    Examples
    --------
    >>> scenario = geomob.Scenario([geomob.Change(kind="stay_home")])
    >>> len(geomob.simulate(zones, "daily", agents=10, scenario=scenario))
    10
    """

    changes: Sequence[Change] = ()
    name: str | None = None

    def __post_init__(self) -> None:
        vars(self)["changes"] = tuple(self.changes)
        if not all(isinstance(change, Change) for change in self.changes):
            raise InputError("A scenario is a list of geomob.Change. See load_scenario for a file.")
        if len(self.changes) > MOST_CHANGES:
            raise InputError(
                f"A scenario has at most {MOST_CHANGES} changes. One change can list many zones."
            )

    def as_table(self) -> dict[str, object]:
        """Return what its file would hold, with no folder of the user's."""
        entries = [
            change.given() | ({"area": Path(change.area).name} if change.area else {})
            for change in self.changes
        ]
        return {"name": self.name, "change": entries}

    def files(self) -> list[Path]:
        """Return the other files that it names."""
        return [Path(change.area) for change in self.changes if change.area]


def load_scenario(path: AnyPath) -> Scenario:
    """Read a scenario from a TOML file, with a ``[[change]]`` table for each ``Change``.

    Parameters
    ----------
    path : path
        The file. It may begin with a ``name``, which is otherwise the file's own.

    Returns
    -------
    Scenario
        For ``simulate`` or ``what_if``, which check its zones and dates.

    Examples
    --------
    >>> print(*geomob.load_scenario("sample_data/factory.toml").changes)
    A new site at 10.63, 43.66 has 5,000 jobs.
    """
    file = existing_file(path)
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(
            f"{file.name} must be TOML, saved as UTF-8: {error}. Each change begins with "
            "[[change]]. Text goes in straight quotes, a path takes / and not \\, decimals take "
            "a point, and a time needs its seconds, as in 2025-01-08T18:00:00."
        ) from None
    name, entries = table.pop("name", file.stem), table.pop("change", [])
    if table or not (isinstance(entries, list) and all(isinstance(own, dict) for own in entries)):
        raise InputError(
            f"{file.name} has {listing(table or ['change'])} outside any list of changes. Begin "
            "each change with [[change]], in double brackets."
        )
    known, changes = [field.name for field in dataclasses.fields(Change)], []
    for number, entry in enumerate(entries):
        with naming(number, entry.get("kind")):
            if unknown := [key for key in entry if key not in known]:
                raise InputError(f"{listing(unknown)} is no key. The keys are {listing(known)}.")
            if isinstance(entry.get("area"), str):
                entry["area"] = existing_file(file.parent / Path(entry["area"]).expanduser())
            changes.append(Change(**{"kind": None} | entry))
    return Scenario(changes, str(name))


@contextmanager
def naming(number: int, kind: object) -> Iterator[None]:
    """Say which change an error is in. Its keys are quoted, since they are no flags."""
    try:
        yield
    except InputError as error:
        entry = f"Change {number + 1} of the scenario" + (f" ({kind})" if kind else "")
        raise InputError(f"{entry}: {error}".replace("`", "'")) from None


def _as_tuple(name: str, values: object) -> tuple[object, ...] | None:
    if values is None:
        return None
    listed = tuple(values) if pd.api.types.is_list_like(values) else (values,)  # type: ignore[arg-type]
    if not listed or not all(map(pd.api.types.is_scalar, listed)):
        raise InputError(f"`{name}` must be a plain list with something in it.")
    return listed


def _as_time(name: str, value: object) -> pd.Timestamp | None:
    if value is None:
        return None
    time = pd.NaT
    if isinstance(value, str | date):
        time = pd.to_datetime(value, format="ISO8601", errors="coerce")
    if time is pd.NaT:
        raise InputError(f"`{name}` must be like 2025-01-13 or 2025-01-13T08:00:00, not {value}.")
    return time


def _in_words(names: Sequence[str], most: int = 5) -> str:
    *others, last = names if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(others)} and {last}" if others else last
