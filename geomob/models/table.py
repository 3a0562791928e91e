"""The one table of models. The command's flags, fit, compare and the plugin's menu all read it."""

import dataclasses
import json
from collections.abc import Mapping
from pkgutil import resolve_name

from geomob.engine.model import Model
from geomob.errors import InputError, listing, require_choice
from geomob.files import AnyPath, existing_file, require_known_version

_CLASSES = (
    "geomob.models.density:DensityEPR",
    "geomob.models.jumps:SpatialEPR",
    "geomob.models.jumps:EPR",
    "geomob.models.collective:CollectiveEPR",
    "geomob.models.mixed:MixedEPR",
    "geomob.models.daily:DailyEPR",
)

# By name. The first is the default.
MODELS: dict[str, type[Model]] = {kind.name: kind for kind in map(resolve_name, _CLASSES)}


def as_model(model: Model | str, changes: Mapping[str, object] | None = None) -> Model:
    """Take a model or its name in any letter case, and change some of its own parameters."""
    if isinstance(model, str):
        if model.lower().endswith(".json"):
            raise InputError(f"`model` is not a file's name. Give load_model({model!r}).")
        require_choice("model", model.lower(), MODELS)
        return _with_parameters(MODELS[model.lower()], changes or {})
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a model such as DensityEPR(), not {model!r}.")
    return _with_parameters(type(model), model.parameters() | dict(changes)) if changes else model


def _with_parameters(kind: type[Model], parameters: Mapping[str, object]) -> Model:
    known = list(kind().parameters())
    for name in parameters:
        if name not in known:
            raise InputError(f"`{name}` does not apply to {kind.name}. It has {listing(known)}.")
    return dataclasses.replace(kind(), **parameters)  # type: ignore[arg-type]


def load_model(path: AnyPath) -> Model:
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
    >>> saved = geomob.DensityEPR(exponent=1.5).save("model.json")
    >>> geomob.load_model(saved.path).exponent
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
    return dataclasses.replace(as_model(name, parameters), intervals=saved.get("intervals"))
