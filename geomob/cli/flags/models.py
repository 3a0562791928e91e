"""--model, and a flag for every parameter in the table of models."""

import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from geomob.cli.flags import common as o
from geomob.engine.model import Model
from geomob.errors import InputError, listing
from geomob.models.table import MODELS, as_model, load_model

DEFAULT_MODEL = next(iter(MODELS))


def choose_model(name: str, changes: dict[str, object]) -> Model:
    """Build a model by name, or load one, and change the parameters given."""
    if name.lower() in MODELS:
        return as_model(name, changes)
    if not (Path(name).suffix or Path(name).exists()):
        raise InputError(f"`model` must be one of {listing(MODELS)} or a saved file, not '{name}'.")
    return as_model(load_model(name), changes)


def model_files(*models: str) -> list[str]:
    """Keep the values of --model that are files, which no output may replace."""
    return [model for model in models if model.lower() not in MODELS]


def with_model_flags(
    command: Callable[..., None], models: Iterable[str] = MODELS
) -> Callable[..., None]:
    """Show typer the models' parameters in place of a command's ``parameters``."""
    kinds = [MODELS[model] for model in models]
    names = dict.fromkeys(name for kind in kinds for name in kind.declared())
    of_shares = {name for kind in kinds for name, own in kind.declared().items() if own.parts}

    def gather(**typed: Any) -> dict[str, object]:
        given = o.given(**typed)
        return given | {name: _parse_shares(name, given[name]) for name in of_shares & set(given)}

    return o.in_place_of("parameters", [_flag(name, kinds) for name in names], gather)(command)


def _parse_shares(name: str, text: str) -> dict[str, float]:
    """Read ``car=0.4,transit=20%``."""
    shares = {}
    for item in re.split("[,;]", text.strip(" ,;")):
        found = re.fullmatch(r"\s*(\w+)\s*[=:]\s*(\d*\.?\d+)\s*(%?)\s*", item)
        if not found:
            raise InputError(f"Write `{name}` like car=0.4,transit=0.2, and not as '{text}'.")
        if (part := found[1].lower()) in shares:
            raise InputError(f"`{name}` names '{part}' twice.")
        shares[part] = float(found[2] + "e-2" * bool(found[3]))
    return shares


def _flag(name: str, offered: list[type[Model]]) -> inspect.Parameter:
    kinds = [kind for kind in offered if name in kind.declared()]
    parameter, usual = kinds[0].declared()[name], getattr(kinds[0], name)
    # The daily model takes what is left out from its week. For the others, it is no limit.
    is_weeks = usual is None and kinds[0].name == "daily"
    defaults = ["the model's own" if is_weeks else _spelt(usual)] + [
        f"{_spelt(getattr(kind, name))} in {kind.name}"
        for kind in kinds
        if getattr(kind, name) != usual
    ]
    choices = f": {' or '.join(parameter.choices)}" if parameter.choices else ""
    if parameter.parts:
        choices = f", like car=0.4,transit=0.2, among {', '.join(parameter.parts)}"
    option = o.option(
        f"{parameter.meaning}{choices}. Default: {', or '.join(defaults)}.",
        f"Parameters of {', '.join(kind.name for kind in kinds)}",
    )
    value = float if parameter.bounds else str if parameter.choices or parameter.parts else bool
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[value | None, option],
    )


def _spelt(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3g}" if isinstance(value, float) else str(value).lower()
