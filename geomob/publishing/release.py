"""What ``publish`` returns."""

from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.models.mixed import MixedEPR
from geomob.simulation.simulate import simulate


@dataclass(frozen=True, kw_only=True, eq=False)
class Release:
    """What may be published of some records. All of it follows from noisy counts and the zones.

    Attributes
    ----------
    zones : GeoDataFrame
        The zones as given. Their ``relevance`` is the people in each, with every person shared
        among zones by their visits, and ``noise`` is the standard deviation that was added to it.
        Given columns of those names end in ``_input``.
    flows : DataFrame
        ``origin``, ``destination``, the estimated trips as ``flow``, and their ``noise``.
    model : MixedEPR
        Fitted to the noisy histograms. Its ``intervals`` say roughly how far noise could move it.
    people, people_noise : int
        About how many people have a visit in the zones, and the standard deviation of that.
    trips_noise : int
        Roughly the standard deviation of the number of all trips. Every flow is scaled to that.
    epsilon : float
        What was spent in all. Delta is 0.
    budget : DataFrame
        By statistic: its ``meaning``, its part of ``epsilon``, the ``bound`` on what one person
        adds to it, and the ``noise`` in each of its counts.
    histograms : DataFrame
        Each ``statistic``'s noisy ``count`` of the values ``up_to`` each limit, and its ``noise``.
    unlisted_share : float
        Of the trips, between pairs of zones that are too many to count each.
    warnings : list of str
        Whether the noise is too large for these zones, and what would help.
    """

    zones: gpd.GeoDataFrame = field(repr=False)
    flows: pd.DataFrame = field(repr=False)
    model: MixedEPR = field(repr=False)
    people: int
    people_noise: int
    trips_noise: int = field(repr=False)
    epsilon: float
    budget: pd.DataFrame = field(repr=False)
    histograms: pd.DataFrame = field(repr=False)
    unlisted_share: float = field(repr=False)
    warnings: list[str] = field(repr=False)
    _visits: Ints = field(repr=False)  # a thousand people's, by the noisy histogram

    def simulate(self, agents: int | None = None, seed: int | None = None) -> pd.DataFrame:
        """Make synthetic people, who record about as many visits each as the real ones did.

        Parameters
        ----------
        agents : int, optional
            How many. By default, the release's ``people``.
        seed : int, optional
            As for ``simulate``. It has no bearing on the release's noise.

        Returns
        -------
        DataFrame
            Their visits, of which any number may be shared at no further cost in epsilon.

        Examples
        --------
        >>> geomob.publish(visits, zones).simulate(agents=50)["user"].nunique()
        50
        """
        agents = self.people if agents is None else agents
        steps = np.resize(np.random.default_rng(seed).permutation(self._visits), max(agents, 0)) - 1
        return simulate(self.zones, self.model, agents=agents, steps=steps, seed=seed)
