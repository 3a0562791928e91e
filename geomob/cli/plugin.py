"""``geomob qgis-plugin``."""

import json
import shutil
import sysconfig
import zipfile
from pathlib import Path
from typing import Annotated

import geomob
from geomob.cli.flags import common as o
from geomob.files import check_output, staged
from geomob.models.table import MODELS

_FOLDER = "geomob_processing"


def qgis_plugin(
    output: Annotated[Path, o.output("The plugin (.zip).")] = Path("geomob_qgis.zip"),
    overwrite: o.Overwrite = False,
) -> None:
    """Write the Processing plugin for QGIS's "Install from ZIP"."""
    check_output(output, overwrite=overwrite, formats=(".zip",))
    source = Path(geomob.__file__).with_name("qgis_plugin")
    program = shutil.which("geomob", path=sysconfig.get_path("scripts")) or shutil.which("geomob")
    metadata = (source / "metadata.txt").read_text(encoding="utf-8")
    models = {"all": [*MODELS], "fitted": [name for name in MODELS if MODELS[name].fitted_by]}
    with staged(output, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for module in sorted(source.glob("*.py")):
            archive.writestr(f"{_FOLDER}/{module.name}", module.read_bytes())
        archive.writestr(f"{_FOLDER}/metadata.txt", metadata.format(version=geomob.__version__))
        archive.writestr(f"{_FOLDER}/program.txt", program or "geomob")
        archive.writestr(f"{_FOLDER}/models.json", json.dumps(models))
    print(f"Wrote {output}. In QGIS: Plugins > Manage and Install Plugins > Install from ZIP.")
