"""The README and the manual are true to the code."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import geomob

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, command):
    names = {}
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            done = command(line.removeprefix("geomob "))
            assert done.code == 0, done.text


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_imports_point_one_way():
    rows = re.findall(
        r"^\| (`\w+/`.*?) \|",
        (ROOT / "docs/architecture.md").read_text(encoding="utf-8"),
        re.MULTILINE,
    )
    level = {folder: i for i, row in enumerate(rows) for folder in re.findall(r"\w+", row)}
    for file in ROOT.glob("geomob/*/**/*.py"):
        own = file.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("geomob."):
                used = node.module.split(".")[1]
                assert used == own or level.get(used, -1) < level[own], (file, node.module)


def test_every_public_name_loads_first_and_has_an_example():
    subprocess.run([sys.executable, "-c", "import geomob; geomob.figures"], check=True)
    functions = [getattr(geomob, name) for name in geomob.__all__]
    functions += [getattr(geomob.figures, name) for name in geomob.figures.__all__]
    assert [f.__name__ for f in functions if inspect.isfunction(f) and ">>>" not in f.__doc__] == []
