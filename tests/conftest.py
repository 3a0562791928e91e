import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from rough import is_rough, make_rough

from geomob.cli import main


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Unlike a fixture, this also covers the module's fixtures, which the test may compare with."""
    with pytest.MonkeyPatch.context() as patch:
        if is_rough(item):
            make_rough(patch)
        return (yield)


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


@pytest.fixture
def blank_pictures(monkeypatch):
    """For a test that reads only a report's words: plot its figures, but paint no pixel."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def qgis_installation():
    """Return QGIS's Python and its variables: Debian's, or that of GEOMOB_TEST_QGIS.

    That may name a Python, or the folder of a conda environment.
    """
    named = Path(os.environ.get("GEOMOB_TEST_QGIS") or "/usr/bin/python3")
    python = named / "bin/python" if named.is_dir() else named
    prefix = python.parent.parent
    variables = {"QT_QPA_PLATFORM": "offscreen", "PROJ_NETWORK": "OFF"}
    if (prefix / "conda-meta").is_dir():  # What activating the environment would set.
        variables |= {
            "PYTHONPATH": str(prefix / "share/qgis/python"),
            "QGIS_PREFIX_PATH": str(prefix),
            "QT_PLUGIN_PATH": str(prefix / "plugins"),
            "GDAL_DATA": str(prefix / "share/gdal"),
            "PROJ_DATA": str(prefix / "share/proj"),
        }
    return python, variables


@pytest.fixture(scope="session")
def qgis_python():
    """Run a Python that has QGIS and GDAL. Only CI and GEOMOB_TEST_QGIS insist that it does."""
    python, variables = qgis_installation()

    def run(*arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        # QGIS keeps its settings in the test's folder, away from the user's own.
        environment |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), f"{Path.cwd()}/settings")
        done = subprocess.run(
            [python, "-W", "error::DeprecationWarning:__main__", *map(str, arguments)],
            capture_output=True,
            text=True,
            env=environment | variables,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    try:
        run("-c", "import osgeo_utils, importlib.util as u; assert u.find_spec('qgis')")
    except (AssertionError, OSError) as error:
        if os.environ.get("CI") or os.environ.get("GEOMOB_TEST_QGIS"):
            pytest.fail(f"{python} must have QGIS and GDAL: {error}")
        pytest.skip("QGIS is not installed.")
    return run
