import os
import shlex
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from geomob.cli import main


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "qgis_python" in item.fixturenames:
            item.add_marker("qgis")


@pytest.fixture
def command(monkeypatch, capsys):
    """Run a geomob command in this process, and return its exit code and all that it printed."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["geomob", *shlex.split(line)])
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        code = stop.value.code
        text = "".join(capsys.readouterr()) + (code if isinstance(code, str) else "")
        return SimpleNamespace(code=1 if isinstance(code, str) else code or 0, text=text)

    return run


@pytest.fixture(scope="session")
def qgis_python():
    """Run Debian's Python, which has QGIS and GDAL. Only CI insists that it does."""

    def run(*arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        done = subprocess.run(
            ["/usr/bin/python3", *map(str, arguments)],
            capture_output=True,
            text=True,
            env=environment | {"QT_QPA_PLATFORM": "offscreen"},
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    try:
        run("-c", "import qgis.core, osgeo_utils")
    except (AssertionError, OSError):
        if os.environ.get("CI"):
            pytest.fail("CI must have QGIS and GDAL.")
        pytest.skip("QGIS is not installed.")
    return run
