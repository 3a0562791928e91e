"""Write a comparison as a map."""

import pandas as pd

from geomob.calibration.comparison import Comparison
from geomob.errors import InputError, counted
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.maps import styles
from geomob.maps.layers import MapFile, zone_table
from geomob.notices import realness
from geomob.territory.territory import Territory
from geomob.written import Written


def write_comparison(path: AnyPath, comparison: Comparison, *, overwrite: bool = False) -> Written:
    """Write a GeoPackage with the ``residuals`` of each zone, and the ``scores`` as a table.

    A table of ``intervals`` has a row for each score, with its ``low`` and ``high`` ends.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. QGIS shades it by the first simulation's residual.
    comparison : Comparison
        What ``compare`` returned.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The ``path``, and what it holds.

    Examples
    --------
    >>> comparison = geomob.compare(visits, geomob.EPR(), zones)
    >>> print(geomob.write_comparison("residuals.gpkg", comparison))
    Wrote residuals.gpkg: the residuals of 273 zones, and the scores.
    """
    if not isinstance(comparison, Comparison):
        raise InputError("Only a comparison of visits has a map. Give its `table` to write_table.")
    file = check_output(path, overwrite=overwrite, formats=(".gpkg",))
    territory = Territory(comparison.residuals)
    with staged(path, overwrite=overwrite, inputs=[source_of(territory.frame)]) as draft:
        package, first = MapFile(draft, territory), f"{comparison.table.columns[2]}_residual"
        package.mark(realness(comparison.residuals.attrs))
        stored = package.add_zones("residuals", None)
        shade = stored.columns[zone_table(territory, None).columns.get_loc(first)]
        text = "Simulated against observed visits. A residual of 1 is twice as many, and -1 half."
        package.describe("residuals", text, styles.residuals(shade, territory.is_points))
        package.add("scores", comparison.table.reset_index())
        package.describe("scores", "Each simulation's distances from the observed people.")
        if not comparison.low.empty:
            package.add("intervals", _intervals(comparison))
            package.describe("intervals", "Each score's 95% interval, from resampling people.")
        notes = package.finish()
    content = f"the residuals of {counted(len(territory), 'zone')}, and the scores"
    return Written(file, content, notes)


def _intervals(comparison: Comparison) -> pd.DataFrame:
    parts = {"score": comparison.table, "low": comparison.low, "high": comparison.high}
    long = {name: part.drop(columns="floor").unstack() for name, part in parts.items()}
    table = pd.DataFrame(long).dropna(subset="score")
    return table.rename_axis(["population", "measure"]).reset_index()
