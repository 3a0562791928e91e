"""The maps in the report of a what-if."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.geo.projection import WGS84
from geomob.measures.by_mode import MODE_WORDS
from geomob.modes import TRANSIT
from geomob.report.explorable.map import BOTH_WAYS, main_roads
from geomob.report.explorable.measures import HOURS, Measure
from geomob.report.page import Page
from geomob.roads.works.picking import road_names
from geomob.traffic.periods import PEAK_WORDS
from geomob.what_ifs.answer import builds, is_about_roads
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.words import RESIDENTS, Rate, measure_of, road_measure

_DETAILS = {"Baseline": "baseline", "95% interval, low end": "low", "High end": "high"}
_LESS, _MIDDAY = "The scenario less the baseline.", 12
# Slight changes reach all over a network, so the first view is of those with this much of the most.
_OF_LARGEST = 0.15
_LEAST_KMH, _FEWEST_IN_VIEW = 2, 3


def add_maps(page: Page, result: WhatIf, measures: dict[str, pd.DataFrame]) -> None:
    """Map any roads, the zones' ``measures`` with their modes, and the hours."""
    zones, roads, rate = result.tessellation, result.roads, Rate.of(result)
    shared: dict[str, Any] = {"labels": measures[RESIDENTS].index, "built": _on_top(result)}
    is_led_by_roads = is_about_roads(result)
    if roads is not None and len(roads) and is_led_by_roads:
        _add_roads(page, result, roads, shared)
    backdrop: dict[str, Any] = shared | {"roads": main_roads(roads, "trips_per_day_baseline")}

    by_mode = {
        f"Residents' trips {rate.words} {words}": rate.applied(
            measure_of(result.zones, f"resident_{mode}_trips_per_day")
        )
        for mode, words in MODE_WORDS.items()
    }
    # Paper shows only the first, so that is one with something to show.
    leading = dict(list(by_mode.items())[TRANSIT:] if builds(result, "line") else [])
    every = (leading | measures | by_mode).items()
    ordered = sorted(every, key=lambda own: not own[1]["clear"].any())
    if (is_clear := ordered[0][1]["clear"].to_numpy()).sum() >= _FEWEST_IN_VIEW:
        seen = [zones.geometry[is_clear].to_crs(WGS84)]
        backdrop["focus"] = pd.concat(
            seen + ([] if result.built is None else [result.built.geometry])
        )
    page.map(zones, [_change(*own) for own in ordered], _LESS, **backdrop)
    if result.by_hour is not None and len(result.by_hour):
        caption = (
            "The scenario less the baseline as each hour strikes, while the changes last. It is "
            "the mean from Monday to Friday, or that of the weekend if they have no such hour."
        )
        page.map(zones, [_hourly(result.by_hour, zones.index)], caption, **backdrop)
    if roads is not None and len(roads) and not is_led_by_roads:
        _add_roads(page, result, roads, shared)


def _change(title: str, rows: pd.DataFrame) -> Measure:
    details = {words: rows[name] for words, name in _DETAILS.items() if rows[name].any()}
    return Measure(title, rows["difference"], is_change=True, clear=rows["clear"], details=details)


def _hourly(by_hour: pd.DataFrame, zones: pd.Index) -> Measure:
    """The slider starts at the hour that changes most widely, or else nearest to midday."""
    every = pd.MultiIndex.from_product([range(HOURS), zones])
    rows = measure_of(by_hour, "people").astype(float).reindex(every)
    difference, baseline, clear = (
        rows[name].to_numpy().reshape(HOURS, -1) for name in ("difference", "baseline", "clear")
    )
    sizes = np.sqrt(np.abs(np.where(clear == 1, difference, 0))).sum(axis=1)
    from_midday = np.abs(np.arange(HOURS) - _MIDDAY)
    hour = np.lexsort((from_midday, -sizes.round(), np.isnan(baseline).all(axis=1)))[0]
    return Measure(
        "People present",
        difference,
        is_change=True,
        clear=clear == 1,
        details={"Baseline": baseline},
        hour=int(hour),
    )


def _on_top(result: WhatIf) -> gpd.GeoDataFrame | None:
    """Return what was built, and the closed roads."""
    if result.roads is None or not result.roads["closed"].any():
        return result.built
    closed = result.roads[result.roads["closed"]]
    labels = road_names(closed).fillna("A road") + " is closed"
    closed = gpd.GeoDataFrame({"what": "closed road", "label": labels}, geometry=closed.geometry)
    return pd.concat([closed, result.built])


def _add_roads(page: Page, result: WhatIf, roads: gpd.GeoDataFrame, shared: dict[str, Any]) -> None:
    rows = road_measure(result)
    sizes = (rows["difference"].abs() * rows["clear"]).to_numpy()
    order = np.argsort(sizes, kind="stable")
    roads, rows, sizes = roads.iloc[order], rows.iloc[order], sizes[order]
    measures = [_change(f"Vehicles {Rate.of(result).words}", rows)]
    for peak, hours in PEAK_WORDS.items():
        before, after = roads[f"{peak}_kmh_baseline"], roads[f"{peak}_kmh_scenario"]
        measures.append(
            Measure(
                f"Speed in km/h from {hours}",
                (after - before).round(),
                is_change=True,
                clear=(after - before).abs() >= _LEAST_KMH,
                details={"Baseline": before.round(), "Scenario": after.round()},
                blank=f"under {_LEAST_KMH} km/h either way",
            )
        )
    caption = f"{_LESS} {BOTH_WAYS}"
    caption += " Closed roads are black." * bool(roads["closed"].any())
    seen = [roads.geometry[(sizes > 0) & (sizes >= _OF_LARGEST * sizes.max())]]
    if len(seen[0]) and shared["built"] is not None:
        seen.append(shared["built"].geometry)
    page.map(
        result.tessellation, [], caption, roads=roads, road_measures=measures,
        focus=pd.concat(seen), **shared,
    )  # fmt: skip
