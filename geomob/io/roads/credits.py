"""The credit that a map or a report owes to the makers of its roads."""

import pandas as pd

from geomob.io.table import Table

OPENSTREETMAP = "© OpenStreetMap contributors, ODbL (openstreetmap.org/copyright)"


def credit_of(lines: pd.DataFrame) -> str | None:
    """Return the credit that a frame carries, or else the one that its columns call for."""
    is_osm = Table(lines).named(["osm_id", "osmid", "highway", "fclass", "other_tags"])
    return lines.attrs.get("credit") or (OPENSTREETMAP if is_osm else None)
