"""The figure of modelled against counted traffic."""

from matplotlib.axes import Axes

from geomob.report.charts.plotting import GREY, PURPLE, labelled
from geomob.traffic_counts.comparing import TrafficComparison


def traffic_counts(comparison: TrafficComparison, ax: Axes | None = None) -> Axes:
    """Draw each site's modelled traffic against its count, with the line on which they agree.

    Examples
    --------
    >>> import pandas as pd
    >>> sites = pd.DataFrame({"count": [900, 4000, 21000], "modelled": [1200, 3100, 23000]})
    >>> ax = geomob.figures.traffic_counts(geomob.TrafficComparison(sites, sites[:0]))
    """
    ax = labelled(ax, "Counted vehicles a day", "Modelled vehicles a day")
    count, modelled = comparison.sites["count"], comparison.sites["modelled"]
    most = 1.05 * max(count.max(), modelled.max(), 1)
    ax.plot([0, most], [0, most], color=GREY, linewidth=0.8)
    ax.scatter(count, modelled, s=12, color=PURPLE, alpha=0.6, linewidths=0, clip_on=False)
    scores = (
        f"{len(count):,} sites\n%RMSE {comparison.rmse_percent:.0f}\n"
        f"R² {comparison.r_squared:.2f}\nTotals' ratio {comparison.ratio:.2f}"
    )
    ax.text(0.04, 0.98, scores, transform=ax.transAxes, va="top", fontsize="small")
    ax.set(xlim=(0, most), ylim=(0, most), aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    ax.locator_params(nbins=5)
    return ax
