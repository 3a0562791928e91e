"""Run the geomob program, and pass on its progress, its summary and its errors."""

from __future__ import annotations

import os
import queue
import subprocess
import threading
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException

SETTING = "GEOMOB_PROGRAM"

# These point at QGIS's own Python, PROJ and GDAL, which would break geomob's.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH", "DYLD_")
_PROGRESS, _DOING = "progress: ", "doing: "
_SECONDS_TO_STOP = 15


def default_program() -> str:
    """Return the geomob that wrote this plugin's zip."""
    return Path(__file__).with_name("program.txt").read_text(encoding="utf-8")


def run_geomob(arguments: list[str], stop_file: Path, feedback: Any) -> bool:
    """Run a command to its end and return True, or until it is cancelled and return False."""
    process = _start(arguments, stop_file)
    lines: queue.Queue[str | None] = queue.Queue()

    def listen() -> None:
        with process.stdout:
            for line in process.stdout:
                lines.put(line.rstrip())
        lines.put(None)

    threading.Thread(target=listen, daemon=True).start()
    said: list[str] = []
    while not feedback.isCanceled():
        try:
            line = lines.get(timeout=0.1)
        except queue.Empty:
            continue
        if line is None:
            if process.wait():
                errors = [text for text in said if text.startswith("Error: ")]
                raise QgsProcessingException(
                    "\n".join(errors or said[-10:]) or "geomob was killed."
                )
            return True
        if line.startswith(_PROGRESS):
            feedback.setProgress(float(line[len(_PROGRESS) :]))
        elif line.startswith(_DOING):
            feedback.setProgressText(line[len(_DOING) :])
        else:
            line = line.replace("use --overwrite", "tick Replace existing files")
            said.append(line)
            if not line.startswith("Error: "):
                _show(line, feedback)
    # Windows has no signal that would let geomob remove its draft, so a file asks it to stop.
    stop_file.touch()
    try:
        process.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.terminate()
        process.wait()
    return False


def _show(line: str, feedback: Any) -> None:
    if "  " in line:  # A table's row. The log is HTML, which would close up its columns.
        feedback.pushConsoleInfo(line.replace(" ", "\N{NO-BREAK SPACE}"))
    else:
        feedback.pushInfo(line)


def _start(arguments: list[str], stop_file: Path) -> Any:
    program = ProcessingConfig.getSetting(SETTING) or default_program()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_QGIS_VARIABLES)
    }
    environment.update(
        GEOMOB_PROGRESS="1",
        GEOMOB_STOP_FILE=str(stop_file),
        TYPER_USE_RICH="0",
        PYTHONUNBUFFERED="1",
        PYTHONIOENCODING="utf-8",
    )
    try:
        return subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        raise QgsProcessingException(
            f"The geomob program cannot be started from '{program}'. Set its path in Settings > "
            f"Options > Processing > Providers > geomob."
        ) from None
