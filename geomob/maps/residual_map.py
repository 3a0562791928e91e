"""Write a comparison as a map."""

import geopandas as gpd
import pandas as pd

from geomob.calibration.comparison import Comparison, residuals_of
from geomob.errors import InputError, counted, require_whole
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.maps import styles
from geomob.maps.layers import MapFile, zone_table
from geomob.notices import Notices, realness
from geomob.resources import stage
from geomob.territory.territory import Territory
from geomob.written import Written


@stage("Writing the map")
def write_comparison(
    path: AnyPath, comparison: Comparison, *, min_people: int = 1, overwrite: bool = False
) -> Written:
    """Write a GeoPackage with the ``residuals`` of each zone, and the ``scores`` as a table.

    A table of ``intervals`` has a row for each score, with its ``low`` and ``high`` ends.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. QGIS shades it by the first simulation's residual.
    comparison : Comparison
        What ``compare`` returned.
    min_people : int
        Above 1, leave out the scores, and blank the zones that fewer distinct people visited.
        With 5, the map is fit to share. The comparison must have been given zones.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The ``path``, and what it holds.

    Notes
    -----
    With ``min_people``, the simulation is scaled to the zones that are shown.

    Examples
    --------
    >>> comparison = geomob.compare(visits, geomob.EPR(), zones)
    >>> print(geomob.write_comparison("residuals.gpkg", comparison))
    Wrote residuals.gpkg: the residuals of 273 zones, and the scores.
    """
    if not isinstance(comparison, Comparison):
        raise InputError("Only a comparison of visits has a map. Give its `table` to write_table.")
    file = check_output(path, overwrite=overwrite, formats=(".gpkg",))
    require_whole("min_people", min_people, 1)
    zones, notes = (
        _of_crowds(comparison, min_people) if min_people > 1 else (comparison.residuals, [])
    )
    territory = Territory(zones)
    with staged(path, overwrite=overwrite, inputs=[source_of(comparison.residuals)]) as draft:
        package, first = MapFile(draft, territory), f"{comparison.table.columns[2]}_residual"
        package.notices = Notices.of_crowds([realness(comparison.residuals.attrs)], min_people)
        stored = package.add_zones("residuals", None)
        shade = stored.columns[zone_table(territory, None).columns.get_loc(first)]
        text = "Simulated against observed visits. A residual of 1 is twice as many, and -1 half."
        package.describe(
            "residuals", text, styles.residuals(shade, territory.is_points, min_people > 1)
        )
        if min_people == 1:
            package.add("scores", comparison.table.reset_index())
            package.describe("scores", "Each simulation's distances from the observed people.")
        if min_people == 1 and not comparison.low.empty:
            package.add("intervals", _intervals(comparison))
            package.describe("intervals", "Each score's 95% interval, from resampling people.")
        notes += package.finish()
    content = f"the residuals of {counted(len(territory), 'zone')}"
    return Written(file, content + ", and the scores" * (min_people == 1), notes)


def _of_crowds(comparison: Comparison, min_people: int) -> tuple[gpd.GeoDataFrame, list[str]]:
    """Work the residuals out among the crowded zones alone, so that no total tells of the rest."""
    if comparison.visitors is None:
        raise InputError("With `min_people`, compare in `zones` that are not people's own places.")
    zones, keep = comparison.residuals, comparison.visitors.to_numpy() >= min_people
    seen = zones["observed_visits"].to_numpy()
    simulated = {
        own: zones[f"{own}_visits"].to_numpy()[keep] for own in comparison.table.columns[2:]
    }
    kept = pd.DataFrame(residuals_of(seen[keep], simulated), zones.index[keep])
    kept = kept.astype({"observed_visits": "Int64"}).reindex(zones.index)
    # A relevance may be the observed visits themselves.
    shown = zones.drop(columns="relevance", errors="ignore").assign(**kept)
    shown.attrs = {}
    note = (
        f"Left out: the scores, and {counted(int((seen[~keep] > 0).sum()), 'zone')} with "
        f"{seen[~keep].sum():,} of {seen.sum():,} visits."
    )
    return shown, [note]


def _intervals(comparison: Comparison) -> pd.DataFrame:
    parts = {"score": comparison.table, "low": comparison.low, "high": comparison.high}
    long = {name: part.drop(columns="floor").unstack() for name, part in parts.items()}
    table = pd.DataFrame(long).dropna(subset="score")
    return table.rename_axis(["population", "measure"]).reset_index()
