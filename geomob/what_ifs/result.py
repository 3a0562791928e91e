"""The result of a what-if, and its tables."""

from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.scenarios.scenario import Scenario
from geomob.what_ifs.amounts import MINUTES, Scope
from geomob.what_ifs.intervals import AMOUNTS, estimate, estimate_residents, within_bounds
from geomob.what_ifs.pairing import RESIDENTS, Pairs


@dataclass(frozen=True, kw_only=True, eq=False)
class WhatIf:
    """How a scenario differs from the baseline, scaled to the real population.

    Each measure has a ``baseline``, a ``scenario``, their ``difference``, its 95% interval from
    ``low`` to ``high``, the ``agents`` who differ in it, and whether it stands ``clear`` of the
    noise. Except in the totals, those are the endings of columns: ``people_midday_difference``.
    No interval takes the baseline below zero, or above the people that there are.

    Attributes
    ----------
    totals : DataFrame
        A row each for ``home_share``, ``trips_per_day``, ``km_per_day`` by route, the
        ``hours_per_day`` that all people spend on trips, each mode's trips such as
        ``car_trips_per_day``, and ``people_changed``. ``people_travelling_less`` and
        ``people_travelling_more`` count those whose trips differ by a minute a day or more. With
        a new line, ``new_line_trips_per_day`` are the trips that ride it, and
        ``new_path_trips_per_day`` are the walks and bike rides that a new path or road shortens.
    zones : DataFrame
        By ``zone``: the ``people`` present on average and ``people_midday`` on weekdays;
        ``arriving_trips_per_day`` and ``arriving_km_per_day``, of the trips that end there; and
        ``resident_trips_per_day``, ``resident_km_per_day``, each mode's trips such as
        ``resident_car_trips_per_day``, ``residents_changed``, and the ``minutes_per_resident``
        that trips take in a day. Only the means and the counts of people leave out newcomers.
    flows : DataFrame
        ``origin`` and ``destination``, which may be the same, ``trips_per_day`` and ``km_per_day``.
    over_time : DataFrame
        By the starting ``time`` of each slice of the run: ``home_share``, ``trips_per_day`` and
        ``km_per_day``, which are daily rates however long a slice is.
    by_hour : DataFrame or None
        By ``hour`` and ``zone``: the ``people`` present as that hour strikes on a weekday, for the
        hours that the period has. There is none for over 20,000 zones.
    roads : GeoDataFrame or None
        Given roads: each stretch that is used, new or ``closed``, with its cars as
        ``trips_per_day``. The totals then have ``vehicle_km_per_day``, ``vehicle_hours_per_day``
        and ``hours_lost_per_day``.
    period : tuple of Timestamp
        From the first change's start to the last one's end. The other tables average over it.
    end : Timestamp
        Of the run.
    scenario, tessellation, agents, seed
        What was run. In place of a single polygon, the ``tessellation`` is hexagons that cover it,
        with their simulated residents as the relevance, and ``zones`` and ``flows`` are by those.
    outline : GeoDataFrame or None
        The polygons that were given, if they were only one, or a few with no counts.
    is_estimated : bool
        Whether the population is an estimate from GeoNames, and no count.
    built : GeoDataFrame or None
        The scenario's new homes, sites, roads and stops, and where its roads join: a row for each,
        with ``what`` it is and a ``label``.
    record : dict
        The settings and versions, as a map's ``run`` table holds them.

    Notes
    -----
    Measures
        A trip counts when it sets out, and its length is that of its route. Travellers count in the
        zone that they left. A ``period`` of under a day is scaled up to daily rates, and one with
        no weekday's noon takes ``people_midday`` from the weekend. ``people_travelling_more``
        includes those who choose a further place or a slower mode that a change opens to them. On
        the roads, ``trips_per_day`` is for both directions, columns such as ``am_kmh_baseline`` are
        for the worse one, and ``is_new`` marks what is built for cars.

    Intervals
        The variance comes from each agent's own difference between the two runs. That of 2.3 more
        agents is added, so that even where none differs the interval allows for three who might
        have. The end further from zero reaches about two agents further, as the uncertainty of a
        small count is lopsided. Intervals take no account of agents being dealt to zones in
        proportion, so they are too wide for a change that affects most people of some zones.

    Residents who change
        ``residents_changed`` is a zone's residents times the share of its agents who differ, with
        Wilson's interval. So the zones add up to about ``people_changed``, but not exactly.

    Roads
        Their intervals apply Student's t to ten groups of the agents. Each is widened by the
        equilibrium's own error, which more agents do not shrink.
    """

    totals: pd.DataFrame
    zones: pd.DataFrame = field(repr=False)
    flows: pd.DataFrame = field(repr=False)
    over_time: pd.DataFrame = field(repr=False)
    by_hour: pd.DataFrame | None = field(default=None, repr=False)
    roads: gpd.GeoDataFrame | None = field(default=None, repr=False)
    period: tuple[pd.Timestamp, pd.Timestamp]
    end: pd.Timestamp
    scenario: Scenario
    tessellation: gpd.GeoDataFrame = field(repr=False)
    agents: int
    seed: int
    record: dict[str, object] = field(repr=False)
    outline: gpd.GeoDataFrame | None = field(default=None, repr=False)
    is_estimated: bool = False
    built: gpd.GeoDataFrame | None = field(default=None, repr=False)


def tables_of(
    pairs: Pairs,
    scope: Scope,
    ids: pd.Index,
    residents: Floats,
    agents: int,
    has_changes: bool,
    newcomers: float = 0,
) -> dict[str, pd.DataFrame]:
    """Lay out all the agents' sums for a ``WhatIf``. ``ids`` and ``residents`` are by zone."""
    flows = pairs["flows", "trips_per_day"]
    keys: dict[str, Ints] = {
        "totals": np.arange(1),
        "zones": np.arange(len(ids)),
        "flows": np.union1d(flows.baseline.keys, flows.agents.keys),
        "over_time": np.arange(len(scope.edges) - 1),
    }
    if scope.hours:
        keys["by_hour"] = np.flatnonzero(~np.isnan(scope.hours.struck))
    # With given starts, only the zones that have agents are simulated.
    population = min(pairs["zones", "people"].baseline.amounts.sum(), residents.sum())
    most = dict.fromkeys(("people", "people_midday"), population + newcomers)
    most |= {"people_changed": population, "residents_changed": residents, "home_share": 1}
    found: dict[str, dict[str, pd.DataFrame]] = {table: {} for table in keys}
    simulated = pairs[RESIDENTS].baseline.at(keys["zones"])
    for (table, name), paired in pairs.items():
        if (table, name) == RESIDENTS:
            continue
        if name == "residents_changed":
            rows = estimate_residents(paired, residents)
        else:
            rows = estimate(paired, keys[table], agents, population)
        if name == "home_share":
            rows[AMOUNTS] /= population
        elif (table, name) == MINUTES:
            rows[AMOUNTS] /= np.where(simulated > 0, simulated, residents.clip(1))[:, None]
        rows = found[table][name] = within_bounds(rows, most.get(name, np.inf))
        # Without a change, or before the first, there is no doubt that nothing differs.
        if not has_changes:
            rows[["low", "high"]] = 0.0
        elif table == "over_time":
            rows.loc[scope.edges[1:] <= scope.period[0], ["low", "high"]] = 0.0
    found["zones"]["people_midday"].loc[np.isnan(scope.midday_count), AMOUNTS] = np.nan

    origin, destination = np.divmod(keys["flows"], len(ids))
    ends = pd.DataFrame({"origin": ids[origin], "destination": ids[destination]})
    hourly = {}
    if scope.hours:
        hour, zone = np.divmod(keys["by_hour"], len(ids))
        index = pd.MultiIndex.from_arrays([hour, ids[zone]], names=["hour", "zone"])
        hourly["by_hour"] = _side_by_side(found["by_hour"]).set_axis(index)
    return hourly | {
        "totals": pd.concat(found["totals"], names=["measure"]).droplevel(1),
        "zones": _side_by_side(found["zones"]).set_axis(ids.rename("zone")),
        "flows": ends.join(_side_by_side(found["flows"])),
        "over_time": _side_by_side(found["over_time"]).set_axis(scope.local(scope.edges[:-1])),
    }


def _side_by_side(measures: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([rows.add_prefix(f"{name}_") for name, rows in measures.items()], axis=1)
