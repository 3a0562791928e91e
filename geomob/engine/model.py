"""What a model is: frozen parameters that describe themselves, and a way to build its mover.

The command line reads this for its flags, so it imports nothing heavy.
"""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

from geomob.errors import InputError, listing, require_between, require_choice
from geomob.files import FORMAT_VERSION, AnyPath, staged
from geomob.written import Written

_ROUNDING = 0.0251  # by which five shares in whole percent may miss their total


class Parameter(NamedTuple):
    """What a parameter means, and the values that it may take."""

    meaning: str
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # if it is a dict of shares, the keys that it may have

    def check(self, name: str, value: object) -> None:
        """Refuse a value that is out of bounds, or none of the choices."""
        if self.bounds:
            require_between(name, value, *self.bounds)
        elif self.choices:
            require_choice(name, value, self.choices)
        elif self.parts:
            self._check_shares(name, value)
        elif value not in (True, False):
            raise InputError(f"`{name}` must be True or False.")

    def _check_shares(self, name: str, given: object) -> None:
        if not isinstance(given, dict):
            example = {self.parts[0]: 0.2}
            raise InputError(f"`{name}` must be a dict such as {example}, not {given!r}.")
        for part, share in given.items():
            if part not in self.parts:
                raise InputError(f"`{name}` has no {part!r}. It takes {listing(self.parts)}.")
            require_between(name, share, 0, 1)
        total, is_whole = sum(given.values()), len(given) == len(self.parts)
        if total > 1 + _ROUNDING or (is_whole and total < 1 - _ROUNDING):
            raise InputError(
                f"`{name}` add up to {total:.3g}. Make that 1, or leave some out to take the rest."
            )


def number(default: float | None, least: float, most: float, meaning: str) -> Any:
    """Declare a parameter that is a number. If its default is None, it may be left out."""
    return _field(default, Parameter(meaning, bounds=(least, most)))


def choice(*choices: str, meaning: str) -> Any:
    """Declare a parameter that is one of some words, by default the first."""
    return _field(choices[0], Parameter(meaning, choices=choices))


def switch(default: bool, meaning: str) -> Any:
    """Declare a parameter that is on or off."""
    return _field(default, Parameter(meaning))


def shares(*parts: str, meaning: str) -> Any:
    """Declare a parameter that is None, or a dict with the shares of some of these parts."""
    parameter = Parameter(meaning, parts=parts)
    return dataclasses.field(default=None, hash=False, metadata={"parameter": parameter})


def _field(default: object, parameter: Parameter) -> Any:
    return dataclasses.field(default=default, metadata={"parameter": parameter})


@dataclass(frozen=True, kw_only=True)
class Model:
    """The base of every model of people, such as ``DensityEPR``.

    Parameters
    ----------
    intervals : dict, optional
        The 95% intervals that ``fit`` found. They do not affect a simulation.
    """

    name: ClassVar[str]
    # The name of the way in which `fit` finds the parameters, if it can.
    fitted_by: ClassVar[str | None] = None
    # How `compare` matches an agent to a person: from a point or a zone, and from home or not.
    makes_own_points: ClassVar[bool] = False
    starts_at_home: ClassVar[bool] = False
    default_hours: ClassVar[float] = 2160
    # What it uses of a region, and whether a scenario can change it.
    inputs: ClassVar[tuple[str, ...]] = ("boundary", "population", "spread")
    # What it needs of polygons that have no count: their "residents", or "places" to move among.
    needs: ClassVar[str | None] = None
    # Whether it heeds the zones' counts. If not, any two zones are places enough.
    heeds_relevance: ClassVar[bool] = True
    # Its mover's class, which is imported only to run.
    moved_by: ClassVar[str]

    intervals: dict[str, list[float]] | None = dataclasses.field(
        default=None, compare=False, repr=False
    )

    def __post_init__(self) -> None:
        for name, parameter in self.declared().items():
            value = getattr(self, name)
            if value is not None or getattr(type(self), name) is not None:
                parameter.check(name, value)
            if parameter.parts and value is not None:
                # A copy in one order, so that equal models have the same record.
                own = {part: float(value[part]) for part in parameter.parts if part in value}
                object.__setattr__(self, name, own or None)

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        """Describe the parameters. A subclass may give one a new default by plain assignment."""
        return {
            field.name: field.metadata["parameter"]
            for kind in reversed(cls.__mro__)
            if dataclasses.is_dataclass(kind)
            for field in dataclasses.fields(kind)
            if "parameter" in field.metadata
        }

    def usual_agents(self, residents: float) -> int:
        """Return how many agents a run has, unless it is told."""
        return 1000

    def require_takes(self, name: str) -> None:
        """Refuse an input that this model would not use."""
        if name not in self.inputs:
            raise InputError(f"`{name}` does not apply to {self.name}. Use the `model` daily.")

    def mover(self, run: Any) -> Any:
        """Return the ``Mover`` of one ``Run``."""
        return resolve_name(self.moved_by)(self, run)

    def parameters(self) -> dict[str, Any]:
        """Return the parameters as plain values that JSON can hold."""
        values = {name: value for name, value in vars(self).items() if name != "intervals"}
        return json.loads(json.dumps(values, default=lambda value: value.item()))

    def save(self, path: AnyPath, *, overwrite: bool = False) -> Written:
        """Write the model as JSON, for ``load_model`` or ``geomob simulate --model``.

        Parameters
        ----------
        path : path
            The file to write.
        overwrite : bool
            Whether an existing file may be replaced.

        Returns
        -------
        Written
            The file.

        Examples
        --------
        >>> print(geomob.EPR(alpha=0.7).save("model.json"))
        Wrote model.json: the parameters of epr.
        """
        saved = {"format_version": FORMAT_VERSION, "model": self.name}
        saved |= {"parameters": self.parameters(), "intervals": self.intervals}
        with staged(path, overwrite=overwrite) as draft:
            draft.write_text(json.dumps(saved, indent=2) + "\n")
        return Written(Path(path), f"the parameters of {self.name}")
