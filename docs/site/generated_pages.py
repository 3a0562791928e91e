"""A Sphinx extension that appends the sidebar and the two references to their Markdown pages."""

import inspect
import re
from collections import defaultdict

import typer

import geomob
from geomob.cli import app as command_line

# A public name is listed under the folder that defines it.
TOPICS = {
    "Reading and writing": ["io", "written"],
    "Territories and travel": ["territory", "settlement", "region", "roads", "travel"],
    "Traffic": ["assignment", "traffic_counts"],
    "Records": ["records", "surveys"],
    "Models and scenarios": ["models", "engine", "scenarios"],
    "Runs, what-ifs and access": ["simulation", "outputs", "what_ifs", "access"],
    "Measures": ["measures"],
    "Fitting and comparing": ["calibration"],
    "Publishing": ["publishing"],
    "Flows": ["flows"],
    "Maps and reports": ["maps", "report"],
    "Errors": ["errors"],
}
# A class's other methods serve geomob's own modules.
METHODS = {
    "Comparison": "with_intervals, in_words",
    "Model": "save",
    "Release": "simulate",
    "Survey": "of",
}


def sidebar(readme: str) -> str:
    """List the pages in the groups and the order of the README's tables."""
    groups = re.findall(r"^\| (.+?) \| Topic \|\n((?:\|.*\n)+)", readme, re.MULTILINE)
    pages = {name: re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", rows, re.M) for name, rows in groups}
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {name}\n\n"
        + "".join(f"{title} <{page}>\n" for title, page in links)
        + "```\n"
        for name, links in pages.items()
    )


def api_reference(_: str) -> str:
    """Document every public name from its docstring."""
    topic_of = {folder: topic for topic, folders in TOPICS.items() for folder in folders}
    names = defaultdict(list)
    for name in sorted(geomob.__all__, key=str.lower):
        public = getattr(geomob, name)
        if not inspect.ismodule(public):
            names[topic_of[public.__module__.split(".")[1]]].append(name)
    sections = [_section(topic, geomob, names[topic]) for topic in TOPICS]
    return "".join([*sections, _section("Figures", geomob.figures, geomob.figures.__all__)])


def _section(title: str, module: object, names: list[str]) -> str:
    prefix = "geomob" if module is geomob else "geomob.figures"
    lines = [f"\n## {title}\n", "```{eval-rst}"]
    for name in names:
        if inspect.isclass(getattr(module, name)):
            members = f"   :members: {METHODS[name]}\n" if name in METHODS else ""
            lines.append(f".. autoclass:: {prefix}.{name}\n{members}")
        else:
            lines.append(f".. autofunction:: {prefix}.{name}\n")
    return "\n".join([*lines, "```\n"])


def command_reference(_: str) -> str:
    """Give each command's `--help`, with its options in the same groups."""
    lines = []
    for name, command in typer.main.get_command(command_line).commands.items():
        context = typer.Context(command, info_name=f"geomob {name}")
        usage = " ".join(["geomob", name, *command.collect_usage_pieces(context)])
        lines += [f"\n## geomob {name}\n", _as_text(command.help), f"\n```text\n{usage}\n```"]
        panels = defaultdict(list)
        for parameter in command.params:
            if record := parameter.get_help_record(context):
                panel = parameter.rich_help_panel or f"{parameter.param_type_name.title()}s"
                panels[panel].append(f"\n`{record[0]}`\n: {_as_text(record[1])}")
        for panel, entries in panels.items():
            lines += [f"\n```{{rubric}} {panel}\n```", *entries]
    return "\n".join(lines) + "\n"


def _as_text(help_text: str) -> str:
    """Keep Markdown from reading a help text's signs as markup, or its dashes as typography."""
    escaped = re.sub(r"([*_<\[\]])", r"\\\1", help_text.replace("\\[", "["))
    return re.sub(r"(?<!`)--[a-z][a-z-]*", r"`\g<0>`", escaped)


APPENDED = {"README": sidebar, "docs/api": api_reference, "docs/commands": command_reference}


def _append(_: object, page: str, source: list[str]) -> None:
    if page in APPENDED:
        source[0] += APPENDED[page](source[0])


def setup(sphinx):
    sphinx.connect("source-read", _append)
    # These pages change with the code, which Sphinx does not watch.
    sphinx.connect("env-get-outdated", lambda *_: list(APPENDED))
    return {"parallel_read_safe": True}
