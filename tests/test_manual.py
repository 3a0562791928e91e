"""The README and the manual are true to the code."""

import ast
import graphlib
import importlib.util
import inspect
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import geomob

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ARCHITECTURE = ROOT / "docs/architecture.md"
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.rough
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


def imports_of_modules():
    """Map each module to those of geomob that it imports anywhere, even late or only for types."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in ROOT.glob("geomob/**/*.py")
    }

    def imported(module, node):
        source = importlib.util.resolve_name("." * node.level + (node.module or ""), module)
        names = (f"{source}.{alias.name}" for alias in node.names)
        return {name if name in files else source for name in names} & files.keys()

    graph = {}
    for module, file in files.items():
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        nodes = [
            own for own in ast.walk(ast.parse(file.read_bytes())) if isinstance(own, ast.ImportFrom)
        ]
        graph[module] = set().union(*(imported(package, node) for node in nodes)) - {module}
    return graph


def test_imports_point_one_way():
    rows = re.findall(r"^\| (`\w+/`.*?) \|", ARCHITECTURE.read_text(encoding="utf-8"), re.MULTILINE)
    level = {folder: i for i, row in enumerate(rows) for folder in re.findall(r"\w+", row)}
    assert level.keys() == {file.parent.name for file in ROOT.glob("geomob/*/__init__.py")}
    for module, imports in imports_of_modules().items():
        own = module.partition(".")[2].split(".")[0]
        for used in {name.partition(".")[2].split(".")[0] for name in imports} & level.keys():
            assert own in (used, "__main__") or level[used] < level.get(own, -1), (module, used)


def test_no_modules_import_each_other_in_a_circle():
    graph = imports_of_modules()
    assert "geomob.outputs.loop" in graph["geomob.outputs.simulating"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == graph.keys()


def test_no_folder_has_over_fifteen_modules():
    sizes = Counter(file.parent for file in ROOT.glob("geomob/**/[!_]*.py"))
    assert max(sizes.values()) <= 15, sizes.most_common(1)


def test_the_architecture_names_only_files_that_exist():
    page = ARCHITECTURE.read_text(encoding="utf-8")
    examples = re.findall(r"This is\s+`(.+?)`", page)
    names = set(re.findall(r"`([\w/]+\.pyi?)`", page)) - set(examples)
    assert [name for name in names if not any(ROOT.glob(f"geomob/**/{name}"))] == []


def test_every_public_name_loads_first_and_has_an_example():
    subprocess.run([sys.executable, "-c", "import geomob; geomob.figures"], check=True)
    functions = [getattr(geomob, name) for name in geomob.__all__]
    functions += [getattr(geomob.figures, name) for name in geomob.figures.__all__]
    assert [f.__name__ for f in functions if inspect.isfunction(f) and ">>>" not in f.__doc__] == []
