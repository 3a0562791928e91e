"""What ``compare`` returns for visits."""

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.engine.model import Model
from geomob.measures.sums import Sums

FIRST_LAW = "hours_of_day_overlap"


@dataclass(frozen=True, repr=False)
class Comparison:
    """What ``compare`` found. Printing it gives the table, with its intervals.

    Attributes
    ----------
    table : DataFrame
        A row for each measure, and a column for the ``observed`` people, the ``floor`` and each
        simulation. Rows that begin ``ks_`` are Kolmogorov-Smirnov distances, where 0 is best;
        ``mean_ks`` averages the first five. ``flows_cpc`` and the overlaps are best at 1. The rows
        from ``hours_of_day_overlap`` on are the field's laws, and are no part of ``mean_ks``.
    residuals : GeoDataFrame
        The zones with their ``observed_visits``, and for each simulation its visits, scaled to the
        same total, and its residual: log2 of (simulated + 1) / (observed + 1). Of a model's runs,
        these are the first's.
    samples : dict
        The sorted values behind each distance, by population and measure, also of the first run.
    low, high : DataFrame
        The ends of each score's 95% interval, laid out as ``table`` is. They are NaN for the floor,
        and with fewer than ten people.
    laws : dict
        The table of each law, by population and then by the name of its measure.
    models : dict
        The models that were run, by their columns. With ``hold_out``, these are as fitted.
    settings : dict
        The sample and the options, such as ``people``, ``visits``, ``runs`` and ``seed``.
    by_group : dict
        What groups of people add to each law and distribution, by population. The figures need
        these to show nothing that comes from under five people.
    visitors : Series or None
        The distinct people seen in each zone. None if the zones are the records' own places.

    Notes
    -----
    The five distances of ``mean_ks`` are for r_g, s_k, distinct locations, the share of visits or
    dwell at home, and jumps above 0. Those per location run over the locations that have any visits
    or homes. ``flows_cpc`` scales both sides' flows to sum to 1. The laws' rows are these, and
    those about the clock are blank if the records have only dates:

    - ``hours_of_day_overlap`` and ``hours_of_week_overlap`` are for visits by hour.
    - ``return_times_overlap`` goes by the hour up to two weeks, ``rank_frequency_overlap`` by the
      top 50 locations, and ``motifs_overlap`` by the 17 commonest observed motifs. Each has the
      rest in one group.
    - ``return_peak_24h`` is the returns after 22 to 26 hours, over the mean of those after 10 to 14
      and after 34 to 38.
    - ``places_at_30_days`` is the mean number of locations within 30 days of the first record.
    - ``long_move_share`` is the share of moves that are over 100 km, and ``fast_long_move_share``
      the share of those that are over 1,000 km/h, from one visit's time to the next's.
    - ``visitation_exponent`` is that of ``visitation_law``.

    The mixed model's fit learns when people are active, so only held-out people test those fairly.

    **The floor** is the mean distance between random halves of the people, scaled to the numbers
    that are really compared. If agents are matched to people, so are the halves, by their visits
    and starts. The overlaps' floors come from resampling. The three rows about locations and flows
    cannot be scaled, and have none.

    **Intervals** come from 400 resamples of the people, each with their agent, or of 512 groups
    drawn by lot if there are more. Parameters, zones and a learnt split are held fixed. A value's
    interval is the resamples' percentiles. That of a distance or an overlap is for unlimited people
    and agents, so it often reaches further towards a perfect score than away from it. Those of the
    three rows about locations and flows are for a sample of this size, from the spread of 24 random
    halves.
    """

    table: pd.DataFrame
    residuals: gpd.GeoDataFrame
    samples: dict[str, dict[str, Floats]]
    low: pd.DataFrame = field(default_factory=pd.DataFrame)
    high: pd.DataFrame = field(default_factory=pd.DataFrame)
    laws: dict[str, dict[str, pd.DataFrame]] = field(default_factory=dict)
    models: dict[str, Model] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    by_group: dict[str, dict[str, Sums]] = field(default_factory=dict)
    visitors: pd.Series | None = None

    @property
    def with_intervals(self) -> pd.DataFrame:
        """The ``table``, followed by a ``_low`` and a ``_high`` column for each but the floor."""
        ends = [
            end.reindex_like(self.table)[name].rename(f"{name}_{suffix}")
            for name in self.table.columns.drop("floor")
            for suffix, end in (("low", self.low), ("high", self.high))
        ]
        return pd.concat([self.table, *ends], axis=1)

    def in_words(self) -> pd.DataFrame:
        """Write each score with its interval, to no more digits than that can bear."""
        low, high = (end.reindex_like(self.table) for end in (self.low, self.high))
        # A share of n people moves in steps of 1 / n, however narrow its interval.
        cells, most = {}, int(np.clip(np.log10(self.settings.get("people", 1e4)) + 1, 2, 4))
        for row, scores in self.table.iterrows():
            ends = list(zip(low.loc[row], high.loc[row], strict=True))
            # A score with no interval takes the digits of the least sure one in its row.
            usual = min((_decimals(a, b, most) for a, b in ends if b > a), default=None)
            cells[row] = [_cell(x, *own, usual, most) for x, own in zip(scores, ends, strict=True)]
        return pd.DataFrame(cells, self.table.columns).T.rename_axis("measure")

    def __repr__(self) -> str:
        lines = self.in_words().rename_axis(None).to_string().splitlines()
        if FIRST_LAW in self.table.index:
            heading = "The field's laws, to which no fit of the published models is tuned:"
            lines.insert(1 + list(self.table.index).index(FIRST_LAW), heading)
        return "\n".join(lines)


def _decimals(low: float, high: float, most: int) -> int:
    """Return the decimals at which an interval is 2 to 20 units wide. A share gets at least two."""
    return int(np.clip(np.ceil(np.log10(2 / (high - low)) - 1e-9), 2 * (high <= 1), most))


def _cell(score: float, low: float, high: float, usual: int | None, most: int) -> str:
    if np.isnan(score):
        return ""
    if np.isnan(low):
        decimals = int(score < 10) if usual is None else usual
        is_lost = score > 0 and round(score, decimals) == 0
        return f"<{10.0**-decimals:.{decimals}f}" if is_lost else f"{score:.{decimals}f}"
    if low == high:
        return f"{score:.3g}"
    is_count = high > 1 and all(float(number).is_integer() for number in (score, low, high))
    decimals = 0 if is_count else _decimals(low, high, most)
    return f"{score:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"
