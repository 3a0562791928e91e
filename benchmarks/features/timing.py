"""Timing work through each of the three doors: Python, the command and the plugin."""

import gc
import json
import os
import shlex
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

from harness import GEOMOB
from numba.core import event

import geomob

CHECKOUT = Path(geomob.__file__).parent.parent
QGIS_PYTHON = os.environ.get("GEOMOB_TEST_QGIS", "/usr/bin/python3")
BRIEF_SECONDS, LONG_SECONDS = 0.1, 5


class Taken(NamedTuple):
    clock: float
    processor: float
    silence: float | None = None  # the longest that a command showed nothing new

    def plus(self, other):
        return Taken(self.clock + other.clock, self.processor + other.processor)


def _once(work):
    gc.collect()
    gc.freeze()  # Or else the work's collections would visit all that the benchmark holds.
    began, used = time.perf_counter(), time.process_time() + sum(os.times()[2:4])
    result = work()
    now = time.process_time() + sum(os.times()[2:4])
    return Taken(time.perf_counter() - began, now - used), result


def in_python(work, is_first=False, before=lambda: None):
    """Return the time and the result. Work runs again if it compiled, or is brief.

    A feature's first run also imports it and loads its kernels, so that counts only if it is long.
    """
    before()
    with event.install_recorder("numba:compile") as compiled:
        taken, result = _once(work)
    was_cold = bool(compiled.buffer) or (is_first and taken.processor < LONG_SECONDS)
    for _ in range(2 if taken.clock < BRIEF_SECONDS else was_cold):
        before()
        taken = min(taken, _once(work)[0])
    return taken, result


def _environment(**more):
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT)} | more
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    return environment


def as_program(*words, before=None):
    """Time a program, and listen to its progress. If it compiles, it runs again after `before`."""
    lines, moments = [], [time.perf_counter()]

    def work():
        with subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=CHECKOUT,
            env=_environment(GEOMOB_PROGRESS="1", PYTHONUNBUFFERED="1"),
        ) as program:
            for line in program.stdout:
                if [line] != lines[-1:]:
                    moments.append(time.perf_counter())
                lines.append(line)
        if program.returncode:
            raise RuntimeError("".join(lines[-20:]))

    taken = _once(work)[0]
    if any(line.startswith("Compiling") for line in lines) and before:
        before()
        return as_program(*words)
    ends = [*moments[1:], time.perf_counter()]
    return taken._replace(silence=max(b - a for a, b in zip(moments, ends, strict=True)))


def as_command(command, files, options, before):
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    return as_program(*GEOMOB, command, *files, *flags, before=before)


class Qgis:
    """One QGIS with the plugin, which stays open as a user's does."""

    def __init__(self, folder):
        as_program(*GEOMOB, "qgis-plugin", "-o", folder / "plugin.zip")
        with zipfile.ZipFile(folder / "plugin.zip") as archive:
            archive.extractall(folder / "plugins")
        # The plugin hides PYTHONPATH from its program, so a script leads to this checkout.
        program = folder / "geomob.sh"
        start = shlex.join(["env", f"PYTHONPATH={CHECKOUT}", *GEOMOB])
        program.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        program.chmod(0o700)
        next(folder.glob("plugins/*/program.txt")).write_text(str(program))
        self._process = subprocess.Popen(
            [QGIS_PYTHON, "-I", Path(__file__).with_name("in_qgis.py"), folder / "plugins"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=folder,
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "QGIS_CUSTOM_CONFIG_PATH": folder},
        )

    @staticmethod
    def is_installed():
        if sys.platform == "win32" or not Path(QGIS_PYTHON).is_file():
            return False
        trial = subprocess.run([QGIS_PYTHON, "-I", "-c", "import qgis.core"], capture_output=True)
        return not trial.returncode

    def run(self, *job):
        print(json.dumps(job, default=str), file=self._process.stdin, flush=True)
        return Taken(*json.loads(self._process.stdout.readline()))

    def close(self):
        self._process.communicate()
