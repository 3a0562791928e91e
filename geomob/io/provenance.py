"""The record of a run: enough to repeat it."""

import json
import platform
from importlib.metadata import version
from typing import Any

import geomob
from geomob.files import FORMAT_VERSION
from geomob.territory.tessellation import Territory

_SETTINGS = ("model", "parameters", "seed", "agents", "hours", "steps", "starts", "start_time")
_LIBRARIES = ("numba", "numpy", "pyproj", "shapely")


def run_record(attrs: dict[Any, Any], territory: Territory | None) -> dict[str, Any]:
    """Describe the visits' origin in plain values. No folder of the user's is named."""
    record = {"format_version": FORMAT_VERSION, "geomob_version": geomob.__version__}
    record |= {name: attrs.get(name) for name in (*_SETTINGS, "boundary", "boundary_sha256")}
    if territory is not None:
        record["input"] = territory.source
        record["input_options"] = territory.frame.attrs.get("options")
        record["input_sha256"] = territory.sha256()
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    record["versions"] = versions
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
        for name, value in record.items()
    }
