"""Put a result in words, or in a report.

Matplotlib and the models are slow to import, so each is imported only by what needs it.
"""

from typing import TYPE_CHECKING

import pandas as pd

from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.measures.population.analysis import Analysis, Summary
from geomob.report.words import analysis_headlines
from geomob.resources import stage
from geomob.written import Written

if TYPE_CHECKING:
    from collections.abc import Iterable

    from geomob.calibration.comparison import Comparison
    from geomob.calibration.days.comparison import SurveyComparison
    from geomob.publishing.release import Release
    from geomob.report.page import Page
    from geomob.territory.territory import Zones
    from geomob.what_ifs.result import WhatIf


def headlines(analysis: "Summary | WhatIf | Release | pd.DataFrame") -> list[str]:
    """Put the main results of an analysis, a what-if, access or a release in plain words.

    Parameters
    ----------
    analysis : Analysis, WhatIf, Release or GeoDataFrame
        What ``analyze``, ``what_if``, ``publish`` or ``accessibility`` returned.

    Returns
    -------
    list of str
        A sentence or two for each finding.

    Examples
    --------
    >>> geomob.headlines(geomob.analyze(visits))[0]
    '100 people made 20,000 visits.'
    """
    if isinstance(analysis, pd.DataFrame):
        from geomob.access.words import access_headlines

        return access_headlines(analysis)
    if isinstance(analysis, Summary):
        return analysis_headlines(analysis)
    from geomob.publishing.release import Release
    from geomob.publishing.words import release_headlines
    from geomob.what_ifs.words import what_if_headlines

    return (
        release_headlines(analysis)
        if isinstance(analysis, Release)
        else what_if_headlines(analysis)
    )


@stage("Writing the report")
def write_report(
    path: AnyPath,
    result: "Analysis | Comparison | SurveyComparison | WhatIf | Release | pd.DataFrame",
    *,
    overwrite: bool = False,
) -> Written:
    """Write one HTML page that opens offline and is safe to pass around.

    It holds no user ids, no tracks, and no mark or number that comes from under five real people.
    If under five people move, it says only why it has no figures.

    Parameters
    ----------
    path : path
        An ``.html`` file.
    result : Analysis, Comparison, SurveyComparison, WhatIf, Release or GeoDataFrame
        What ``analyze``, ``compare``, ``what_if``, ``publish`` or ``accessibility`` returned.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The file.

    Notes
    -----
    The reports of real people, and ``geomob.figures``, keep to these rules. People are counted
    whatever they ``represent``, and each diary of a survey is a person.

    - In a plane, a circle stands for five or more people in one cell of a grid. Cells are wider
      where people are few, and whoever lies far from all others is not drawn.
    - A distribution's bins lie on fixed steps, and merge until each holds five people. They end at
      the fifth highest person and the fifth lowest.
    - A mean, a total or r² needs five people, and nobody counts for more than three times as much
      as the fifth largest.
    - A median, box or whisker is the mean of the five people around that quantile, none of whom is
      among the outer four. They need 13, about 25 and about 120 people.
    - A share of returners is left out if either class would have one to four people. Shares at
      other k or by other methods, and shares at risk, are rounded so that no two differ by one to
      four people.
    - The map has the cells with five residents, and the places with five visitors. A cell with one
      to four of a class is white.
    - A law leaves out a rank, return time, motif or band of under five people, and draws such an
      hour of the week at 0. A score that few people make, or that one sways, is blank.
    - The sample's visits are capped as any total is, or given as a power of ten. So are the
      filters' counts of rows, since one person may have made them all.

    Examples
    --------
    >>> print(geomob.write_report("report.html", geomob.compare(visits, "d-epr", zones)))
    Wrote report.html.
    """
    return _page_of(result).write(path, overwrite)


def explore(
    result: "WhatIf | pd.DataFrame | Iterable[pd.DataFrame]", tessellation: "Zones | None" = None
) -> "Page":
    """Show a report's answer and its maps in a notebook, with no network and no setup.

    Parameters
    ----------
    result : WhatIf, GeoDataFrame, DataFrame or iterable of DataFrame
        What ``what_if``, ``accessibility``, ``simulate`` or ``simulate_batches`` returned.
    tessellation : GeoDataFrame or Region, optional
        Only for visits: the zones that they were simulated in. A region's roads get their traffic.

    Returns
    -------
    object
        It is shown if it ends a cell, or is given to IPython's ``display``.

    Notes
    -----
    The maps are Mercator's, and the scale bar is true at the middle of the view. Values have three
    digits. Outlines are rounded to about a 100,000th of the region's width, or more if they have
    over 400,000 points. Towns are named from GeoNames, and your own zones and roads in italics. A
    zone with no name goes by its id and a town within 15 km.

    Examples
    --------
    >>> geomob.explore(visits, zones)
    <Maps to show in a notebook: How people move: tuscany.shp>
    """
    from geomob.access.result import is_access
    from geomob.what_ifs.result import WhatIf

    if isinstance(result, WhatIf) or is_access(result):
        if tessellation is not None:
            raise InputError("This result has its own zones. Leave out the `tessellation`.")
        return _page_of(result)
    from geomob.outputs.kinds.report import page_of_visits

    return page_of_visits(result, tessellation)


def _page_of(result: object) -> "Page":
    from geomob.access.result import is_access
    from geomob.what_ifs.result import WhatIf

    if is_access(result):
        from geomob.access.report import access_page

        return access_page(result)
    if isinstance(result, WhatIf):
        from geomob.what_ifs.report import what_if_page

        return what_if_page(result)
    from geomob.publishing.release import Release

    if isinstance(result, Release):
        from geomob.publishing.report import release_page

        return release_page(result)
    from geomob.calibration.comparison import Comparison
    from geomob.calibration.days.comparison import SurveyComparison
    from geomob.report.analysis_report import analysis_page
    from geomob.report.comparison_report import comparison_page
    from geomob.report.survey_report import survey_page

    if isinstance(result, Analysis):
        return analysis_page(result)
    if isinstance(result, Comparison):
        return comparison_page(result)
    if isinstance(result, SurveyComparison):
        return survey_page(result)
    raise InputError(
        "A report is made from what analyze or compare returns, or from a what_if or "
        "accessibility. For that of a simulation, give simulate_to_files a `report`."
    )
