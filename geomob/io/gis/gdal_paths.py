"""Name a file so that GDAL opens that very file."""

import atexit
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

from pyogrio.util import vsi_path

_URL_MARKS = re.compile(r"[!;?\t\r\n]")


def gdal_path(file: Path) -> str:
    """Return a path for pyogrio, which would cut one at ! or ; as if it were a web address."""
    # An absolute path is never taken for a connection string.
    file = file.resolve()
    if not _URL_MARKS.search(str(file)) or vsi_path(str(file)) == str(file):
        return file.as_posix()
    links = Path(tempfile.mkdtemp(dir=_folder_of_links()))
    if not _URL_MARKS.search(file.name):
        (links / "folder").symlink_to(file.parent)
        return (links / "folder" / file.name).as_posix()
    for part in file.parent.iterdir():
        if file.stem in (part.stem, Path(part.stem).stem):
            (links / _URL_MARKS.sub("_", part.name)).symlink_to(part)
    return (links / _URL_MARKS.sub("_", file.name)).as_posix()


@cache
def _folder_of_links() -> str:
    folder = tempfile.mkdtemp(prefix="geomob-links-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
