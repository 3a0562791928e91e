"""geomob owes nobody a licence or a credit."""

import json
import re
import tomllib
from importlib.metadata import metadata, requires
from importlib.resources import files
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))


def needed(requirements):
    for requirement in map(Requirement, requirements or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from needed(requires(requirement.name))


def is_under_the_gpl(name):
    about = metadata(name)
    # The rest of a long licence may quote those of the compilers' runtimes.
    stated = [about.get("License-Expression", ""), about.get("License", "")[:80]]
    return bool(re.search(r"(?<!L)GPL", " ".join(stated + about.get_all("Classifier", []))))


def test_no_required_dependency_is_under_the_gpl():
    assert is_under_the_gpl("diptest")
    assert list(filter(is_under_the_gpl, set(needed(PROJECT["project"]["dependencies"])))) == []


def test_the_default_week_names_its_database_and_that_licence():
    week = json.loads(files("geomob.models.daily").joinpath("default_week.json").read_bytes())
    assert "https://data.montpellier3m.fr/" in week["credit"]
    assert "https://opendatacommons.org/licenses/odbl/1-0/" in week["credit"]


def test_the_notice_covers_the_shipped_geography():
    package = Path(str(files("geomob")))
    notice = (package / "NOTICE.txt").read_text("utf-8")
    shipped = [*package.glob("geo/*.npz"), *package.glob("settlement/*.npz")]
    assert len(shipped) == 4
    assert [own for own in shipped if own.relative_to(package).as_posix() not in notice] == []
    assert "https://creativecommons.org/licenses/by/4.0/" in notice
