"""Options that several commands share."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from geomob.cli.console import with_flags
from geomob.options import Column, Option, declared

Command = Callable[..., None]


def option(text: str, panel: str | None = None, *flags: str, **settings: Any) -> Any:
    """Describe an option, under a heading of the help."""
    return typer.Option(*flags, help=text, rich_help_panel=panel, **settings)


def column(text: str, panel: str) -> Any:
    """Describe an option that takes a column's name or 0-based position."""
    return option(text, panel, metavar="COLUMN")


def choice(text: str, choices: str, panel: str | None = None) -> Any:
    """Describe an option that takes one of some words."""
    return option(text, panel, metavar="|".join(choices.split()))


def output(text: str) -> Any:
    """Describe -o."""
    return option(text, OUTPUT, "--output", "-o")


ZONES, POPULATION, OUTPUT = "Reading the zones", "Relevance", "Output"

Relevance = Annotated[
    str | None, column("What makes a zone attract, such as population.", POPULATION)
]

ZonesFile = Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")]
Overwrite = Annotated[bool, option("Replace an existing output.", OUTPUT, "--overwrite")]
Report = Annotated[Path | None, option("A page to pass around (.html).", OUTPUT)]
Scheduler = Annotated[str | None, option("A Dask cluster to run on.", metavar="ADDRESS")]


def given(**options: Any) -> dict[str, Any]:
    """Keep the options that the user set, so that the library's defaults stand for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def in_place_of(
    name: str, flags: Sequence[Parameter], gather: Callable[..., object]
) -> Callable[[Command], Command]:
    """Show typer some flags in place of one parameter, whose value ``gather`` makes of them."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            typed = {flag.name: given.pop(flag.name) for flag in flags}
            command(**{name: gather(**typed)}, **given)

        own = [flag for flag in signature(command).parameters.values() if flag.name != name]
        arguments = [flag for flag in flags if flag.default is flag.empty]
        in_order = [*arguments, *own, *(flag for flag in flags if flag not in arguments)]
        shown = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in in_order]
        return _showing(call, shown)

    return decorate


def first(names: str) -> Callable[[Command], Command]:
    """Open a command's help with the flags that a newcomer needs, and give the rest headings."""
    order = names.split()

    def headed(flag: Parameter) -> Parameter:
        kind, described, *notes = get_args(flag.annotation)
        if flag.default is not flag.empty:
            described = copy(described)
            heading = described.rich_help_panel or "The run"
            described.rich_help_panel = None if flag.name in order else heading
        return flag.replace(annotation=Annotated[kind, described, *notes])

    def decorate(command: Command) -> Command:
        flags = dict(signature(command).parameters)
        return _showing(command, [headed(flags[name]) for name in dict.fromkeys([*order, *flags])])

    return decorate


def _showing(command: Command, flags: list[Parameter]) -> Command:
    command.__signature__ = Signature(flags)  # type: ignore[attr-defined]
    command.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return command


def flag_of(name: str, declaration: Option, heading: str | None = None) -> Parameter:
    """Describe one of the library's options to typer. ``heading`` serves if it states none."""
    kind, default = declaration.flag, declaration.default
    usual = f"{default:g}" if isinstance(default, float) else "yes" if default is True else default
    stated = "" if default is None or default is False else f" Default: {usual}."
    choices = "|".join(declaration.choices)
    if len(choices) > 20:  # They would squeeze the help of every flag under the same heading.
        choices, stated = "", f" One of {', '.join(declaration.choices)}.{stated}"
    described = option(
        with_flags(declaration.help) + stated,
        declaration.heading or heading,
        # A switch that is off by default needs no --no- twin.
        *[with_flags(f"`{name}`")] * bool((kind is bool and not default) or declaration.short),
        *filter(None, [declaration.short]),
        metavar="COLUMN" if kind == Column else choices or declaration.metavar,
    )
    typed: Any = str if kind == Column else kind
    # The flag has no default of its own, so that a command can tell whether it was typed.
    annotation = Annotated[typed | None, described, declaration]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


@dataclass(frozen=True)
class Flags:
    """A set of the library's options as flags. A second file's take a prefix, but for the bare."""

    options: type
    heading: str | None = None
    without: Collection[str] = ()
    prefix: str = ""
    bare: Collection[str] = ()

    def name_of(self, option: str) -> str:
        """Return the name of an option's flag."""
        return option if option in self.bare else self.prefix + option

    @property
    def prefixed(self) -> list[str]:
        """The options whose flags take the prefix."""
        return [name for name in declared(self.options) if name not in (*self.bare, *self.without)]

    def shown(self) -> list[Parameter]:
        """Describe them to typer."""
        return [
            flag_of(self.name_of(name), declaration, self.heading)
            for name, declaration in declared(self.options).items()
            if declaration.flag and name not in self.without
        ]

    def typed(self, **values: Any) -> dict[str, Any]:
        """Pick those that were typed out of a command's values, under the library's names."""
        names = [name for name in declared(self.options) if name not in self.without]
        return given(**{name: values.get(self.name_of(name)) for name in names})


def with_flags_of(
    options: type, name: str, heading: str | None = None, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Show typer a set of the library's options, in place of a parameter that gets those typed."""
    return in_place_of(name, Flags(options, heading, without).shown(), given)


def with_fields_of(flags: type, name: str) -> Callable[[Command], Command]:
    """Show typer a dataclass's fields in place of one parameter.

    A field that is annotated with ``Flags`` stands for them all, and gets those that were typed.
    """
    fields = signature(flags).parameters
    notes = {own: get_args(field.annotation)[-1] for own, field in fields.items()}
    sets = {own: note for own, note in notes.items() if isinstance(note, Flags)}

    def gather(**values: Any) -> object:
        values |= {own: group.typed(**values) for own, group in sets.items()}
        return flags(**{own: values[own] for own in fields})

    shown = [sets[own].shown() if own in sets else [field] for own, field in fields.items()]
    return in_place_of(name, [flag for group in shown for flag in group], gather)
