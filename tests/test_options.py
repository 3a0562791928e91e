import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

import pytest
import typer
from typer.testing import CliRunner

import geomob
from geomob.cli.flags.common import Flags, flag_of, with_fields_of, with_flags_of
from geomob.options import (
    Column,
    Option,
    changed,
    declared,
    picked,
    refuse,
    require_choices,
    with_options,
)


class Brewing(TypedDict, total=False):
    minutes: Annotated[float, Option("How long.", float, 4.0, more="Less for a green `leaf`.")]
    leaf: Annotated[str | None, Option("Its kind.", choices=("black", "green"))]


class Serving(Brewing, total=False):
    with_milk: Annotated[bool, Option("Unless the `leaf` is green.", bool, False)]
    guests: Annotated[Path | None, Option("A list.", Path)]
    name: Annotated[Column | None, Option("Their names.", Column)]
    pot: Annotated["list[int] | None", Option("Only in Python.", None)]


@with_options
def serve(cups: int, **options: Unpack[Serving]):
    """Serve tea.

    Parameters
    ----------
    cups : int
        How many.

    Returns
    -------
    dict
    """
    return options


def test_a_set_has_the_options_of_its_bases_first():
    assert list(declared(Serving)) == ["minutes", "leaf", "with_milk", "guests", "name", "pot"]


def test_one_set_is_taken_out_of_many():
    assert picked(Brewing, {"leaf": "green", "cups": 2}) == {"minutes": 4, "leaf": "green"}
    given = {"minutes": 4, "leaf": None, "name": 0, "with_milk": True, "cups": 2}
    assert changed(Serving, given) == {"with_milk": True, "name": 0}


def test_a_function_gets_every_option_and_no_other():
    assert serve(cups=1, minutes=3) == dict.fromkeys(declared(Serving)) | {
        "minutes": 3,
        "with_milk": False,
    }
    for name in ("sugar", "options"):
        with pytest.raises(TypeError, match=rf"serve\(\) got an unexpected keyword .* '{name}'"):
            serve(1, **{name: 1})


def test_options_are_refused_by_name():
    refuse({"leaf": None, "name": 0}, "leaf", "this is coffee")
    with pytest.raises(geomob.InputError, match="`name` does not apply: this is coffee"):
        refuse({"leaf": None, "name": 0}, "leaf name", "this is coffee")
    require_choices(Brewing, picked(Brewing, {}))
    with pytest.raises(geomob.InputError, match=r"`leaf` must be one of .*, not 'red'"):
        require_choices(Brewing, picked(Brewing, {"leaf": "red"}))


def test_the_docstring_lists_the_options_after_the_parameters():
    assert serve.__doc__.split("How many.\n")[1].split("\nReturns")[0].splitlines() == [
        "minutes : float, default 4.0",
        "    How long. Less for a green ``leaf``.",
        'leaf : {"black", "green"}, optional',
        "    Its kind.",
        "with_milk : bool, default False",
        "    Unless the ``leaf`` is green.",
        "guests : path, optional",
        "    A list.",
        "name : str or int, optional",
        "    Their names.",
        "pot : list[int], optional",
        "    Only in Python.",
    ]


def test_a_command_gets_only_the_flags_that_were_typed():
    app, seen = typer.Typer(), []

    @app.command()
    @with_flags_of(Serving, "serving")
    def tea(serving):
        seen.append(serving)

    for line in ("", "--minutes 4 --with-milk --guests a.csv --name 0"):
        assert CliRunner().invoke(app, line).exit_code == 0
    assert seen == [{}, {"minutes": 4, "with_milk": True, "guests": Path("a.csv"), "name": "0"}]
    flags = {flag.name: flag for flag in typer.main.get_command(app).params}
    assert flags["minutes"].help == "How long. Default: 4."
    assert flags["with_milk"].help == "Unless the --leaf is green."
    assert (flags["leaf"].metavar, flags["name"].metavar) == ("black|green", "COLUMN")
    assert not flags["with_milk"].secondary_opts
    assert "pot" not in flags


def test_a_long_list_of_choices_goes_in_the_help():
    leaves = Option("Its kind.", default="green", choices=("black", "green", "oolong", "white"))
    flag = flag_of("leaf", leaves).annotation.__metadata__[0]
    assert flag.help == "Its kind. One of black, green, oolong, white. Default: green."
    assert flag.metavar is None


def test_a_field_gets_a_second_files_flags_without_their_prefix():
    @dataclass(kw_only=True)
    class Pots:
        cups: Annotated[int, typer.Option()] = 1
        second: Annotated[dict, Flags(Brewing, prefix="second_", bare=["leaf"])]

    app, seen = typer.Typer(), []

    @app.command()
    @with_fields_of(Pots, "pots")
    def tea(pots):
        seen.append(pots)

    assert CliRunner().invoke(app, "--second-minutes 2 --leaf green").exit_code == 0
    assert seen == [Pots(cups=1, second={"minutes": 2, "leaf": "green"})]


def public_functions():
    return [own for name in geomob.__all__ if inspect.isfunction(own := getattr(geomob, name))]


def test_no_public_function_has_more_than_16_parameters():
    counts = {own.__name__: len(inspect.signature(own).parameters) for own in public_functions()}
    assert {name: count for name, count in counts.items() if count > 16} == {}


def test_the_reference_describes_every_declared_option():
    for function in public_functions():
        for options in getattr(function.__annotations__.get("options"), "__args__", ()):
            for name in declared(options):
                assert function.__doc__.count(f"\n{name} : ") == 1, (function.__name__, name)
