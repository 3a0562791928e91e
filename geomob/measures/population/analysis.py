"""What ``analyze`` returns, and the part of it that headlines need."""

from dataclasses import dataclass, field

import geopandas as gpd
import pandas as pd

from geomob.measures.people.activity import Split
from geomob.measures.people.dichotomy import Dichotomy
from geomob.measures.population.locations import Confounders
from geomob.measures.population.network import Links
from geomob.measures.risk.exposure import Exposure

MOST_SHARES_K = 10


@dataclass(frozen=True, repr=False)
class Summary:
    """The people, and as much more of an ``Analysis`` as its headlines state."""

    people: pd.DataFrame
    k: int
    method: str
    weight: str
    returner_share: float
    returner_share_interval: tuple[float, float] | None
    balance_k: int | None
    balance_k_interval: tuple[int | None, int | None]
    dichotomy: Dichotomy | None
    well_recorded: Split | None
    risk: Exposure | None = field(default=None, kw_only=True)


@dataclass(frozen=True, repr=False)
class Analysis(Summary):
    """What ``analyze`` found.

    Attributes
    ----------
    people : DataFrame
        The columns of ``profile``, ``cohesion``, ``centres`` and ``cluster_radius``, and
        ``home_zone``. With ``risk``, that of ``reidentification_risk`` too, in any zones.
    zones : GeoDataFrame
        The tessellation, or the visited places, with the columns of ``location_totals``.
    shares : dict of DataFrame
        ``shares_by_k`` for each method that these people allow.
    balance_k : int or None
        By the ``method``. None if no k up to 100 balances the classes, or nobody moves.
    by_rank, confounders
        As from ``weight_by_rank`` and ``confounders``.
    spread : DataFrame
        The mean of ``spread_over_time`` for each class and slot.
    invasion : DataFrame or None
        ``invasion_threshold`` over 100 samples from 2,000 people. None if there is no network.
    k, method, weight, notes
        The options, and the account of how the records were read and prepared, in sentences that
        hold no text from them.
    returner_share : float
        The share of returners among the people who move.
    returner_share_interval : tuple of float, or None
        Its 95% interval, from resampling people. None if nobody moves.
    balance_k_interval : tuple of int or None
        The 95% interval of the balance k. An end that lies beyond k = 100 is None.
    dichotomy : Dichotomy or None
        Hartigan's dip test on s_k: ``people``, ``dip``, ``p_value``, ``valley`` and the verdict
        ``has_two_peaks``. None if k is 1, or under 20 people have more than k locations.
    well_recorded : Split or None
        The ``people`` with a class and 50 visits or more, and the last five results among them.
        None if they are under 20. Headlines go by these, as few visits make false returners.
    risk : Exposure or None
        If it was asked for: the visits ``known``, and the share of people who are ``unique``, with
        a row for each size of place and a column for each thing that is known.
    s_by_k : DataFrame
        Each person's s_k, in a column for each k from 1 to 10.
    spread_quantiles : DataFrame
        As ``spread``, for each ``quantile`` of 0.05, 0.25, 0.5, 0.75 and 0.95.
    observed_invasion : Series or None
        A row like those of ``invasion``, at the people's own share of explorers, which is its name.
    edge_weights : DataFrame or None
        The ``edges`` of those 2,000 people's network and their mean ``trips``, by the
        ``degree_product`` of their ends, in bands that double.
    seed : int
        What fixed the resamples, and the samples of the invasion threshold.
    rank_by_person, spread_by_person, links
        What each of the ``people`` adds to ``by_rank``, ``spread`` and ``edge_weights``, by their
        row number. The figures need these to show nothing that comes from under five people.
    credit : str or None
        What a report owes to the makers of the roads that the visits were simulated on.
    """

    zones: gpd.GeoDataFrame
    shares: dict[str, pd.DataFrame]
    by_rank: pd.DataFrame
    confounders: Confounders
    spread: pd.DataFrame
    invasion: pd.DataFrame | None
    notes: list[str]
    s_by_k: pd.DataFrame
    spread_quantiles: pd.DataFrame
    observed_invasion: pd.Series | None
    edge_weights: pd.DataFrame | None
    seed: int
    rank_by_person: pd.DataFrame
    spread_by_person: pd.DataFrame
    links: Links
    credit: str | None

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.people):,} people with k = {self.k}>"
