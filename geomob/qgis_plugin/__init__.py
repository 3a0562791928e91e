"""The QGIS Processing plugin. It runs in QGIS's own Python, and imports nothing of geomob."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """Give QGIS the plugin."""
    from .provider import Plugin

    return Plugin()
