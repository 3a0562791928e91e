"""``geomob qgis-plugin``."""

import inspect
import json
import shutil
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import geomob
from geomob.cli.flags import common as o
from geomob.files import check_output, staged
from geomob.models.table import MODELS
from geomob.options import Option
from geomob.region.options import Known

_FOLDER = "geomob_processing"


def qgis_plugin(
    context: typer.Context,
    output: Annotated[Path, o.output("The plugin (.zip).")] = Path("geomob_qgis.zip"),
    overwrite: o.Overwrite = False,
) -> None:
    """Write the Processing plugin for QGIS's "Install from ZIP"."""
    check_output(output, overwrite=overwrite, formats=(".zip",))
    source = Path(geomob.__file__).with_name("qgis_plugin")
    program = shutil.which("geomob", path=sysconfig.get_path("scripts")) or shutil.which("geomob")
    metadata = (source / "metadata.txt").read_text(encoding="utf-8")
    models = {"all": [*MODELS], "fitted": [name for name in MODELS if MODELS[name].fitted_by]}
    program_itself: Any = context.find_root().command
    flags = {name: dict(_described(command)) for name, command in program_itself.commands.items()}
    with staged(output, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for module in sorted(source.glob("*.py")):
            archive.writestr(f"{_FOLDER}/{module.name}", module.read_bytes())
        archive.writestr(f"{_FOLDER}/metadata.txt", metadata.format(version=geomob.__version__))
        archive.writestr(f"{_FOLDER}/program.txt", program or "geomob")
        archive.writestr(f"{_FOLDER}/models.json", json.dumps(models))
        archive.writestr(f"{_FOLDER}/flags.json", json.dumps(flags, indent=1))
    print(f"Wrote {output}. In QGIS: Plugins > Manage and Install Plugins > Install from ZIP.")


def _described(command: Any) -> Iterator[tuple[str, dict[str, object]]]:
    """Describe a command's flags, each under the name of its box. The first argument is INPUT."""
    annotated = inspect.signature(command.callback).parameters
    arguments = [flag for flag in command.params if flag.param_type_name == "argument"]
    for flag in command.params:
        hint, *notes = get_args(annotated[flag.name].annotation)
        declaration = next((note for note in notes if isinstance(note, Option)), None)
        default, shown = declaration.default if declaration else flag.default, flag.metavar or ""
        choices = shown.split("|") if "|" in shown and shown.islower() else []
        kind = (get_args(hint) or [hint])[0].__name__.lower()
        yield (
            "INPUT" if flag in arguments[:1] else flag.name.upper(),
            {
                "kind": "column" if shown == "COLUMN" else kind,
                "default": default if isinstance(default, str | int | float) else None,
                "choices": declaration.choices if declaration else choices,
                "help": flag.help,
                "is_argument": flag in arguments,
                "is_of_region": isinstance(declaration, Known),
            },
        )
