"""A scenario: what changes, where, when and for whom, as its file says."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geomob.errors import InputError, listing, require_choice
from geomob.files import AnyPath, existing_file
from geomob.scenarios.keys import as_file
from geomob.scenarios.kinds import KINDS
from geomob.scenarios.kinds.kind import Kind

MOST_CHANGES = 200

# A change takes the keys of every kind, and refuses those that its own kind lacks.
_KEYS = {key.name: (key.name, key.type, None) for kind in KINDS.values() for key in fields(kind)}
_AllKeys: Any = make_dataclass(
    "_AllKeys", (_KEYS | {"kind": ("kind", str)}).values(), frozen=True, kw_only=True
)


@dataclass(frozen=True, kw_only=True)
class Change(_AllKeys):  # type: ignore[misc]
    """One entry of a scenario.

    Parameters
    ----------
    kind : str
        "stay_home", "close", "limit" and "attract" change what people may or want to do.
        "new_homes" and "move_jobs" place people and their work. "close_roads", "change_roads",
        "new_roads" and "new_line" change their ways.
    zones : list, optional
        Ids or names. With neither this nor ``where``, the change holds everywhere.
    where : str, optional
        An SQL condition on the zones' columns or, if it picks roads, on the roads'.
    start, end : str or date or datetime, optional
        On each zone's own clock. A date is its first midnight. By default, those of the run.
    daily : str, optional
        The hours of each day in which it holds, such as "22:00-05:00". By default, all.
    share : float, optional
        Of the people, who comply. By default, all.
    activities : list of {"work", "school", "other"}, optional
        The trips that a restriction covers. By default, all.
    max_km : float
        For ``limit``: the furthest that anybody goes from home, in a straight line.
    factor : float
        For ``attract``: multiplies the zones' pull on trips to other places than work and school.
    jobs, people : int
        The workers of a site, for ``attract`` and ``move_jobs``, or the residents of ``new_homes``.
    lon, lat : float
        The point of a site or of new homes, in place of ``zones``.
    from_zones : list
        For ``move_jobs``: the zones that the jobs leave.
    area : path
        A GIS file of polygons, which hold the new homes, or the roads to close or change.
    lines, stops : path
        A GIS file of the ``new_roads``, or of a ``new_line``'s points in their order.
    layer, crs : str, optional
        Which of that file's layers to read, and its CRS if it states none.
    kmh, lanes : float
        The speed of new or changed roads or of a line, and the lanes in both directions together.
    every_minutes : float
        How often a ``new_line`` runs.
    modes : list of {"walk", "bike", "car"}, optional
        Whom roads are closed to, or built for. By default, all.

    Notes
    -----
    Zones and people
        ``zones`` may also be the text in any one of their columns, such as a province. A name that
        two zones share is refused. Those who comply with one change also comply with any that has a
        larger ``share``. ``daily`` holds at weekends too, and for two spans a day you write the
        change twice.

    Clocks
        A time with an offset is the same instant everywhere. Otherwise ``stay_home`` and ``limit``
        follow the clock of a person's home, and ``close`` that of the closed zone. A site or a new
        home follows its zone's, a road that of the nearest zone, and a line that of its first stop.
        A time must lie within the run on at least one clock.

    Restrictions
        Whoever is out when ``stay_home`` starts goes home, as does whoever is beyond a ``limit``.
        If a change ends while an hour and a half of a stay at work or school remains, the person
        sets off within half an hour. An errand is given up only if no place is allowed, or if the
        one chosen is over 500 km away. In the countryside, a ``limit`` of some hundred metres may
        leave no address.

    New homes
        They are at one point, spread evenly over an ``area``, or shared among some zones by their
        residents. They get at least 50 agents, who are numbered after the others and stand for
        exactly ``people``. These are nowhere before ``start``, and the change takes no ``end`` or
        ``daily``.

    Sites
        A site must lie in a zone, or within 25 km of one that is a point. Its workers are drawn, so
        they are as many as its ``jobs`` on average, and they go back to their old jobs at its
        ``end``. ``attract`` may take at most half of all workers, and ``move_jobs`` at most the
        region's residents who work in ``from_zones``. A site that too few can reach is refused.

    New roads
        An end joins both carriageways of a dual road, and any other new line. With ``kmh``, only
        the lines' ``oneway``, ``lanes`` and ``name`` are read, and without it all that
        ``read_roads`` reads. People may walk and cycle on a road of up to 100 km/h, unless
        ``modes`` says otherwise. Nobody's home moves to a new road, but a new site or estate opens
        on it if it is the nearest.

    A new line
        Its stops are in the order of a column such as ``order`` or ``stop_sequence``, or else of
        their rows. It leaves each end at whole headways from midnight. With ``daily``, only those
        who set off in those hours can use it. With no timetable, it must beat the usual time for
        the distance.

    Closed and changed roads
        An ``area`` or ``zones`` picks every stretch between two junctions that touches them.
        Passengers go as cars do, and so does public transport that has no timetable. Nobody leaves
        a car or a bike behind. Where roads have limits and no speeds, ``kmh`` is the new limit, and
        a road that had none is never made faster. Otherwise it raises lower speeds too, unless
        ``where`` has such as ``kmh > 30``. Capacity changes in proportion to ``lanes``.

    Examples
    --------
    >>> print(geomob.Change(kind="limit", max_km=5, start="2025-01-08", share=0.8))
    Residents keep within 5 km of home, from 2025-01-08; 80% comply.
    """

    if TYPE_CHECKING:  # A checker cannot see the keys.

        def __init__(self, *, kind: str, **keys: object) -> None: ...

    def __post_init__(self) -> None:
        self.__dict__["kind"] = str(self.kind).lower()
        require_choice("kind", self.kind, KINDS)
        checks = self._checks()
        for name, value in self.given().items():
            if name not in checks:
                raise InputError(f"`{name}` does not apply to {self.kind}.")
            if check := checks[name]:
                self.__dict__[name] = check(name, value)
        self.meaning().check()

    def _checks(self) -> dict[str, Any]:
        return {key.name: key.metadata.get("check") for key in fields(KINDS[self.kind])}

    def given(self) -> dict[str, Any]:
        """Return the keys that are set."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def files(self) -> dict[str, Path]:
        """Return the files that it names, by their keys."""
        checks = self._checks()
        return {name: Path(own) for name, own in self.given().items() if checks[name] is as_file}

    def meaning(self) -> Kind:
        """Return it as its kind's own class."""
        return KINDS[self.kind](**self.given())

    def __str__(self) -> str:
        text = self.meaning().sentence()
        text += f", daily {self.daily}" if self.daily else ""
        for word, time in (("from", self.start), ("until", self.end)):
            text += f", {word} {str(time).removesuffix(' 00:00:00')}" if time else ""
        return text + ("." if self.share in (None, 1) else f"; {100 * self.share:g}% comply.")


@dataclass(frozen=True)
class Scenario:
    """Changes to a run of the daily model, which hold in any combination.

    Parameters
    ----------
    changes : sequence of Change
        With none, the run is as it would have been.
    name : str, optional
        A title for maps and reports.

    Notes
    -----
    With one seed, the visits are the same if you put the changes in another order, cut one into
    consecutive spans of time, split one over its zones or activities, or name its zones in another
    way. But one ``close`` shuts only the outer edge of all its zones, and each ``new_homes`` has
    agents of its own.

    Where changes hold in one place at one time, every restriction applies, factors multiply, and
    the ``jobs`` at one point add up. A site keeps its staff from one span to the next. A road that
    two changes set gets the lower speed and the fewer lanes.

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

    @property
    def newcomers(self) -> float:
        """The people of all its new homes."""
        return sum(change.people or 0 for change in self.changes)

    def as_table(self) -> dict[str, object]:
        """Return what its file would hold, with no folder of the user's."""
        entries = [
            change.given() | {key: path.name for key, path in change.files().items()}
            for change in self.changes
        ]
        return {"name": self.name, "change": entries}

    def files(self) -> list[Path]:
        """Return the other files that it names."""
        return [path for change in self.changes for path in change.files().values()]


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
    changes = []
    for number, entry in enumerate(entries):
        with naming(number, entry.get("kind")):
            if unknown := [key for key in entry if key not in _KEYS]:
                kind = KINDS.get(str(entry.get("kind")).lower())
                keys = (
                    [own.name for own in fields(kind) if own.name not in kind.lacks]
                    if kind
                    else [*_KEYS]
                )
                raise InputError(
                    f"{listing(unknown)} is no key. The keys are {listing(keys, len(keys))}."
                )
            change = Change(**{"kind": None} | entry)
            for key, named in change.files().items():
                entry[key] = existing_file(file.parent / named.expanduser())
            changes.append(Change(**entry))
    return Scenario(changes, str(name))


def scenario_of(given: Scenario | AnyPath) -> Scenario:
    """Read a scenario, if it is a file."""
    if isinstance(given, str | os.PathLike):
        return load_scenario(given)
    if not isinstance(given, Scenario):
        raise InputError("`scenario` must be a file, or what load_scenario returns.")
    return given


@contextmanager
def naming(number: int, kind: object) -> Iterator[None]:
    """Say which change an error is in. Its keys are quoted, since they are no flags."""
    try:
        yield
    except InputError as error:
        entry = f"Change {number + 1} of the scenario" + (f" ({kind})" if kind else "")
        raise InputError(f"{entry}: {error}".replace("`", "'")) from None
