"""The models, as frozen sets of parameters."""

import dataclasses
import json
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Literal

from geomob.errors import InputError, listing, require_between, require_choice
from geomob.files import FORMAT_VERSION, existing_file, require_known_version, staged
from geomob.geo.sphere import HALF_GLOBE_KM


@dataclass(frozen=True, kw_only=True)
class Model:
    """The parameters of the walk that every model shares.

    Parameters
    ----------
    rho, gamma : float
        An agent that knows S locations explores with probability ``rho * S ** -gamma``.
    beta, tau_hours, min_wait_hours : float
        Waits have density ``t ** (-1 - beta) * exp(-t / tau_hours)`` above the least wait.
    return_to_current : bool
        Whether a return may pick the location where the agent already is.
    intervals : dict, optional
        The 95% intervals that ``fit`` found. They do not affect a simulation.
    """

    name: ClassVar[str]

    rho: float = 0.6
    gamma: float = 0.21
    beta: float = 0.8
    tau_hours: float = 17.0
    min_wait_hours: float = 1 / 3
    return_to_current: bool = True
    intervals: dict[str, Any] | None = dataclasses.field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        require_between("rho", self.rho, 0, 1)
        require_between("gamma", self.gamma, 0, 10)
        require_between("beta", self.beta, -1, 10)
        require_between("tau_hours", self.tau_hours, 0.001, 1e6)
        require_between("min_wait_hours", self.min_wait_hours, 0.0001, 1e4)
        if self.return_to_current not in (True, False):
            raise InputError("`return_to_current` must be True or False.")

    def parameters(self) -> dict[str, Any]:
        """Return the parameters as plain values that JSON can hold."""
        values = {name: value for name, value in vars(self).items() if name != "intervals"}
        return json.loads(json.dumps(values, default=lambda value: value.item()))

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as JSON, for ``load_model`` or ``geomob simulate --model``.

        Parameters
        ----------
        path : path
            The file to write.
        overwrite : bool
            Whether an existing file may be replaced.

        Examples
        --------
        >>> geomob.EPR(alpha=0.7).save("model.json")
        """
        saved = {"format_version": FORMAT_VERSION, "model": self.name}
        saved |= {"parameters": self.parameters(), "intervals": self.intervals}
        with staged(path, overwrite=overwrite) as draft:
            draft.write_text(json.dumps(saved, indent=2) + "\n")


@dataclass(frozen=True, kw_only=True)
class JumpModel(Model):
    """A model whose agents explore by jumping to points of their own."""

    alpha: float = 0.55
    min_jump_km: float = 1.0
    cutoff_km: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("alpha", self.alpha, -1, 10)
        require_between("min_jump_km", self.min_jump_km, 1e-6, HALF_GLOBE_KM // 2)
        if self.cutoff_km is not None:
            require_between("cutoff_km", self.cutoff_km, 1e-6, 1e9)


@dataclass(frozen=True, kw_only=True)
class EPR(JumpModel):
    """Exploration and preferential return on the open globe (Song et al. 2010).

    Parameters
    ----------
    alpha, min_jump_km, cutoff_km : float
        Jumps have density ``r ** (-1 - alpha) * exp(-r / cutoff_km)`` above the least jump, in a
        uniform direction. By default there is no cutoff.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's parameters: see ``Model``.

    Examples
    --------
    >>> geomob.EPR(cutoff_km=400).alpha
    0.55
    """

    name: ClassVar[str] = "epr"


@dataclass(frozen=True, kw_only=True)
class SpatialEPR(JumpModel):
    """EPR held inside a boundary: a jump that lands outside is drawn again.

    The parameters are those of ``EPR``.

    Examples
    --------
    >>> geomob.SpatialEPR(min_jump_km=0.5).name
    's-epr'
    """

    name: ClassVar[str] = "s-epr"


@dataclass(frozen=True, kw_only=True)
class GravityModel(Model):
    """A model whose agents explore the tessellation's locations, drawn by gravity."""

    exponent: float = 2.0
    min_distance_km: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("exponent", self.exponent, 0, 10)
        require_between("min_distance_km", self.min_distance_km, 1e-4, HALF_GLOBE_KM // 2)


@dataclass(frozen=True, kw_only=True)
class DensityEPR(GravityModel):
    """EPR that explores by gravity (Pappalardo, Rinzivillo and Simini 2016).

    Parameters
    ----------
    exponent, min_distance_km : float
        From i, location j is explored in proportion to ``relevance[j] / r[i, j] ** exponent``,
        where r is never less than ``min_distance_km``.
    explore : {"any", "unvisited"}
        Whether exploring may pick any other location, or only one that is new to the agent.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's parameters: see ``Model``.

    Examples
    --------
    >>> geomob.DensityEPR(exponent=1.2, explore="unvisited").rho
    0.6
    """

    name: ClassVar[str] = "d-epr"

    explore: Literal["any", "unvisited"] = "any"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("explore", self.explore, ("any", "unvisited"))


@dataclass(frozen=True, kw_only=True)
class CollectiveEPR(GravityModel):
    """d-EPR whose relevance is not given, but made by the visits of the other agents.

    Parameters
    ----------
    prior : float
        Every location's relevance before anybody has visited it, in visits.
    refresh_hours : float
        How often agents learn of each other's visits.
    exponent, min_distance_km
        As for ``DensityEPR``.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's parameters: see ``Model``.

    Examples
    --------
    >>> len(geomob.simulate(zones, geomob.CollectiveEPR(), agents=20, steps=49))
    1000
    """

    name: ClassVar[str] = "collective"

    prior: float = 1.0
    refresh_hours: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("prior", self.prior, 0.001, 1e12)
        require_between("refresh_hours", self.refresh_hours, 0.001, 1e7)


@dataclass(frozen=True, kw_only=True)
class MixedEPR(GravityModel):
    """EPR for people who differ, and who mix local trips with far ones. ``fit`` returns one.

    An agent's start is its home. Each ``_spread`` is a standard deviation between agents: of the
    logarithm for ``rho`` and ``reach_km``, and of the log odds for ``home`` and ``far``.

    Parameters
    ----------
    reach_km, reach_spread, exponent, relevance_exponent : float
        An agent explores unvisited locations in proportion to
        ``relevance ** relevance_exponent / max(r, reach) ** exponent``.
    far, far_spread : float
        The chance that an exploration ignores distance.
    home, home_spread : float
        The chance that a return goes straight home.
    return_decay : float
        Other returns go by visits, times ``(reach / r) ** return_decay`` where a location is
        beyond reach of both the agent and its home.
    rho, rho_spread, gamma, beta, tau_hours, min_wait_hours
        The walk's parameters: see ``Model``.

    Examples
    --------
    >>> len(geomob.simulate(zones, geomob.MixedEPR(reach_km=10), agents=20, steps=49))
    1000
    """

    name: ClassVar[str] = "mixed"

    rho: float = 0.8
    rho_spread: float = 0.4
    gamma: float = 0.25
    reach_km: float = 5.0
    reach_spread: float = 0.7
    exponent: float = 2.5
    relevance_exponent: float = 0.8
    far: float = 0.02
    far_spread: float = 1.5
    home: float = 0.1
    home_spread: float = 1.2
    return_decay: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("far", "home"):
            require_between(name, getattr(self, name), 0, 1)
        for name in ("rho_spread", "reach_spread", "far_spread", "home_spread", "return_decay"):
            require_between(name, getattr(self, name), 0, 10)
        require_between("relevance_exponent", self.relevance_exponent, 0, 3)
        require_between("reach_km", self.reach_km, 0.01, 4000)
        if not self.return_to_current:
            raise InputError("In the mixed model, `return_to_current` is always on.")


MODELS: dict[str, type[Model]] = {
    kind.name: kind for kind in (DensityEPR, SpatialEPR, EPR, CollectiveEPR, MixedEPR)
}


def make_model(name: str, parameters: dict[str, Any]) -> Model:
    """Build a model from its name, refusing parameters that belong to another."""
    require_choice("model", name, MODELS)
    known = list(MODELS[name]().parameters())
    for parameter in parameters:
        if parameter not in known:
            raise InputError(f"`{parameter}` does not apply to {name}. It has {listing(known)}.")
    return MODELS[name](**parameters)


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that ``save`` wrote.

    Parameters
    ----------
    path : path
        A JSON file.

    Returns
    -------
    Model
        A model equal to the one saved.

    Examples
    --------
    >>> geomob.DensityEPR(exponent=1.5).save("model.json")
    >>> geomob.load_model("model.json").exponent
    1.5
    """
    file = existing_file(path)
    try:
        saved = json.loads(file.read_bytes())
        version, name = int(saved["format_version"]), str(saved["model"])
        parameters = dict(saved["parameters"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file.name} is not a model that geomob saved.") from None
    require_known_version(version, file)
    return dataclasses.replace(make_model(name, parameters), intervals=saved.get("intervals"))
