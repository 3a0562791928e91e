"""Declare an option once. The function, the command, the plugin and the reference draw on that.

A set of options is a ``TypedDict`` whose fields are annotated with an ``Option``. The command line
reads these sets for its flags, so the modules that declare them import nothing heavy.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, ForwardRef, ParamSpec, TypeAlias, TypeVar, get_args

from geomob.errors import InputError, require_choice, require_whole

Column: TypeAlias = str | int  # a name, or a position from 0

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    """What an option means. Its texts name other options in backticks."""

    help: str  # one line, for the flag, the dialog and the reference
    flag: object = (
        str  # what a command takes: str, int, float, bool, Path, list[Path], Column or None
    )
    default: object = None
    choices: tuple[str, ...] = ()
    is_spelt_freely: bool = False  # so that whoever uses it must check its choices
    least: int | None = None  # if it is a whole number
    more: str = ""  # for the reference alone
    takes: str = ""  # the reference's words for its type, if the annotation's would not do
    heading: str | None = None  # in --help
    short: str | None = None  # a flag of one letter
    metavar: str | None = None  # how --help shows a value, if its type says too little


@cache
def declared(options: type) -> dict[str, Option]:
    """Return the options of a set, by name."""
    return {name: get_args(field)[1] for name, field in options.__annotations__.items()}


def picked(options: type, given: Mapping[str, Any]) -> Any:
    """Take one set's options out of many, with a default for each that is missing."""
    return {name: given.get(name, option.default) for name, option in declared(options).items()}


def changed(options: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a set's options that are given, and differ from their defaults."""
    return {
        name: value
        for name, option in declared(options).items()
        if (value := given.get(name)) is not None
        and (option.default is None or value != option.default)
    }


def set_among(options: Mapping[str, object], names: str) -> list[str]:
    """Return those of some options that the user has set. Spaces part the names."""
    return [name for name in names.split() if options[name] is not None]


def refuse(options: Mapping[str, object], names: str, why: str) -> None:
    """Refuse the first of some options that was set, where it could have no effect."""
    for name in set_among(options, names):
        raise InputError(f"`{name}` does not apply: {why}.")


def require_choices(options: type, given: Mapping[str, object]) -> None:
    """Refuse any of a set's options that has choices, and is none of them."""
    for name, option in declared(options).items():
        if option.choices and given[name] is not option.default:
            require_choice(name, given[name], option.choices)


def with_options(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Serve a function that ends in ``**options: Unpack[...]``.

    It gets every option of that set, checked, refuses any other, and lists them in its docstring.
    """
    (options,) = get_args(function.__annotations__["options"])
    name_shown = function.__qualname__.removesuffix(".__init__")
    known = inspect.signature(function).parameters.keys() | declared(options).keys()

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name in kwargs.keys() - (known - {"options"}):
            raise TypeError(f"{name_shown}() got an unexpected keyword argument '{name}'")
        filled = picked(options, kwargs)
        for name, option in declared(options).items():
            if option.least is not None:
                require_whole(name, filled[name], option.least)
            if option.choices and not option.is_spelt_freely and filled[name] is not option.default:
                require_choice(name, filled[name], option.choices)
        return function(*args, **filled | kwargs)

    checked.__doc__ = with_entries(function.__doc__, options)
    return checked


def with_entries(docstring: str | None, options: type) -> str:
    """Add a set's options to the parameters in a docstring."""
    return re.sub(
        r"(?m)^(?=\n(Returns|Yields|Examples)\n-)",
        lambda _: "".join(_entry(options, name) for name in declared(options)),
        inspect.cleandoc(docstring or ""),
        count=1,
    )


def _entry(options: type, name: str) -> str:
    """Describe an option as numpydoc does a parameter."""
    kind, option = get_args(options.__annotations__[name])
    takes = option.takes or {Path: "path", Column: "str or int"}.get(option.flag) or _spelt(kind)
    if option.choices:
        takes = "{" + ", ".join(f'"{choice}"' for choice in option.choices) + "}"
    default = "optional" if option.default is None else f"default {option.default!r}"
    text = re.sub(r"`+([^`]+)`+", r"``\1``", f"{option.help} {option.more}")
    return f"{name} : {takes}, {default}\n{textwrap.indent(textwrap.fill(text, 92), '    ')}\n"


def _spelt(kind: object) -> str:
    text = kind.__forward_arg__ if isinstance(kind, ForwardRef) else inspect.formatannotation(kind)
    return re.sub(r"\w+\.", "", text.removesuffix(" | None")).replace(" | ", " or ")
