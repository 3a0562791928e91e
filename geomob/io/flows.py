"""Read and write tables of flows."""

from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio

from geomob.errors import InputError, counted, log
from geomob.files import AnyPath, check_output, existing_file, staged
from geomob.io import styles
from geomob.io.geopackage import GeoPackage
from geomob.io.layers import read_layer
from geomob.io.map_layers import DEFAULT_FLOW_LINES, add_flow_lines, describe_flows, write_zones
from geomob.io.record_columns import USER_NAMES
from geomob.io.record_files import open_records
from geomob.io.result_map import parse_limit
from geomob.io.tables import Column, find_column, is_table, require_column
from geomob.io.values import describe_cell, id_text, to_ids, to_numbers
from geomob.measures.flow_tables import flows_by_row, zone_totals
from geomob.territory.tessellation import Territory

_ORIGINS = ("origin", "orig", "o", "from", "source", "origin_id", "residence", "home")
_DESTINATIONS = ("destination", "dest", "d", "to", "target", "destination_id", "workplace", "work")
_FLOWS = ("flow", "flows", "trips", "count", "commuters", "volume", "weight", "n")


def read_flows(
    path: AnyPath,
    *,
    origin: Column | None = None,
    destination: Column | None = None,
    flow: Column | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read an origin-destination table, adding up any rows that repeat a pair.

    Parameters
    ----------
    path : path
        Delimited text, xlsx, Parquet, or a layer such as geomob's ``flows``.
    origin, destination, flow : str or int, optional
        The columns, if they lack the usual names.
    layer, encoding
        As for ``read_tessellation``.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow``.

    Examples
    --------
    >>> geomob.write_table("flows.csv", geomob.count_flows(visits, zones))
    >>> list(geomob.read_flows("flows.csv").columns)
    ['origin', 'destination', 'flow']
    """
    file = existing_file(path)
    table = pd.concat(_chunks(file, layer, encoding))
    ends = [
        require_column(table, origin, "origin", _ORIGINS),
        require_column(table, destination, "destination", _DESTINATIONS),
    ]
    volume = table[require_column(table, flow, "flow", _FLOWS)]
    amounts = to_numbers(volume, "." if table.attrs.get("delimiter") == "," else None)
    if (bad := (amounts < 0) | np.isinf(amounts)).any():
        raise InputError(
            f"{describe_cell(volume, bad.argmax())}. If that marks missing data, set those to 0."
        )
    # Both ends take one type, so that 007 at one end keeps every id text.
    text = pd.concat([id_text(table[end]).to_pandas() for end in ends], ignore_index=True)
    known = (text != "").to_numpy().reshape(2, -1).all(axis=0) & ~np.isnan(amounts)
    if not known.any():
        raise InputError(f"No row of {file.name} has an origin, a destination and a flow.")
    if not known.all():
        log.warning(
            f"Left out {counted((~known).sum(), 'row')} with no origin, destination or flow."
        )
    ids = to_ids(text[np.tile(known, 2)]).array
    flows = pd.DataFrame(
        {"origin": ids[: known.sum()], "destination": ids[known.sum() :], "flow": amounts[known]}
    )
    return flows.groupby(["origin", "destination"], as_index=False).sum()


def holds_flows(file: Path, layer: str | None, encoding: str | None) -> bool:
    """Say whether a file is a table of flows, rather than of people's records."""
    if not (is_table(file) or file.suffix.lower() == ".parquet" or layer == "flows"):
        return False
    head = next(_chunks(existing_file(file), layer, encoding))
    return not find_column(head, None, "user", USER_NAMES) and bool(
        find_column(head, None, "origin", _ORIGINS)
    )


def _chunks(file: Path, layer: str | None, encoding: str | None) -> Iterator[pd.DataFrame]:
    if is_table(file) or file.suffix.lower() == ".parquet":
        return open_records(file, layer, None, encoding).chunks()
    table = read_layer(file, layer=layer, encoding=encoding, own_layer="flows")
    if file.suffix.lower() == ".gpkg" and "flows" in pyogrio.list_layers(file)[:, 0]:
        description = (pyogrio.read_info(file, layer="flows")["layer_metadata"] or {}).get(
            "DESCRIPTION", ""
        )
        if description.startswith("The busiest") and layer in (None, "flows"):
            raise InputError(
                f"{file.name} draws only its busiest flows. Write it with all `flow_lines`, or as "
                f"a table."
            )
    return iter([table])


def write_flows(
    path: AnyPath,
    flows: pd.DataFrame,
    tessellation: gpd.GeoDataFrame,
    *,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    overwrite: bool = False,
) -> str:
    """Write a map of flows between different zones, summed over any slices of time.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. For a table, use ``write_table``.
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``.
    tessellation : GeoDataFrame
        The zones, which gain each one's ``outflow`` and ``inflow`` over all flows.
    flow_lines, overwrite
        As for ``export``.

    Returns
    -------
    str
        A sentence on how many flows are drawn.

    Examples
    --------
    >>> geomob.write_flows("flows.gpkg", geomob.generate_flows(zones, geomob.Radiation()), zones)
    'The busiest 20,000 of 74,256 flows between zones.'
    """
    check_output(path, overwrite=overwrite, formats=(".gpkg",))
    most, territory = parse_limit("flow_lines", flow_lines), Territory(tessellation)
    origin, destination, flow = flows_by_row(flows, territory)
    leaving, entering = zone_totals(origin, destination, flow, len(territory))
    totals = {"outflow": leaving, "inflow": entering}
    pairs, inverse = np.unique(origin * len(territory) + destination, return_inverse=True)
    flow = np.bincount(inverse, flow)
    drawn = np.argsort(-flow, kind="stable")[: None if most == "all" else int(most)][::-1]
    text = describe_flows(len(drawn), len(pairs)) + "."
    with staged(path, overwrite=overwrite, inputs=[tessellation.attrs.get("source")]) as draft:
        package = GeoPackage(draft, territory.crs)
        add_flow_lines(
            package, territory, *np.divmod(pairs[drawn], len(territory)), flow=flow[drawn]
        )
        package.describe("flows", text, styles.flows_by("flow", flow[drawn]))
        write_zones(
            package,
            territory,
            pd.DataFrame(totals, territory.ids),
            "inflow",
            "Totals over all flows.",
        )
        package.finish()
    return text
