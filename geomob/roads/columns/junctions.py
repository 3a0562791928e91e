"""What the roads' columns say of where their lines join."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.io.table import Table
from geomob.io.text.values import NO
from geomob.roads.columns.cells import among, each, find, words
from geomob.roads.formats import esri, gmns, os_open_roads, osm, pgrouting

UNNAMED = -1


class Junctions(NamedTuple):
    """Arrays follow the roads. Those for their ends have a row for the first and the last."""

    is_exact: Flags  # It shares a point with the roads that it meets, and with no others.
    level: Floats  # 1 for a bridge and -1 for a tunnel, unless stated
    end_nodes: Ints | None
    end_levels: Ints | None


def junctions_of(roads: pd.DataFrame) -> Junctions:
    """Read them. A line that a user has added to OpenStreetMap's or Overture's is not exact."""
    table = Table(roads)
    name = osm.id_column(table) or find(table, ["connectors"])
    is_exact = table[name].notna().to_numpy() if name else np.zeros(len(roads), np.bool_)
    if is_exact.all():
        return Junctions(is_exact, np.zeros(len(roads)), None, None)
    stated = each(words(table, "layer", "level"), _storey)
    above, below = (~among(words(table, own), ("", *NO)) for own in ("bridge", "tunnel"))
    level = np.where(stated != 0, stated, 1.0 * above - below)
    nodes = [gmns.NODES, os_open_roads.NODES, *[pgrouting.NODES] * pgrouting.fits(table)]
    return Junctions(is_exact, level, _ends(table, nodes), _ends(table, list(esri.END_LEVELS)))


def _storey(text: str) -> float:
    return float(text) if text.removeprefix("-").isdecimal() else 0


def _ends(table: Table, pairs: list[tuple[str, str]]) -> Ints | None:
    """Number the values in the first pair of columns that there is."""
    for pair in pairs:
        names = [name for own in pair if (name := find(table, [own]))]
        if len(names) == len(pair):
            values = pd.concat([table[name] for name in names])
            return pd.factorize(values.mask(values.isin([""])))[0].reshape(2, -1).astype(np.int64)
    return None
