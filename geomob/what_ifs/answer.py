"""The two or three sentences with which a what-if's report opens."""

import pandas as pd

from geomob.digits import significant
from geomob.measures.by_mode import MODE_WORDS, on_short_feeds
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.roads import CUT_OFF
from geomob.what_ifs.words import (
    Rate,
    changes_only_ways,
    clear_changes,
    measure_of,
    named_roads,
    on_dead_ends,
    on_new_lines,
    on_new_paths,
    road_measure,
    rounded,
    trips_by_mode,
)

_ON_ROADS = {"vehicle_km_per_day": "vehicle-km", "hours_lost_per_day": "hours lost in traffic"}
_PEOPLE = ["people_changed", "people_travelling_less", "people_travelling_more"]
# A change is worth a place in the answer if it is this much of its baseline, or of the largest.
_OF_BASELINE, _OF_LARGEST = 0.001, 0.2


def what_if_answer(result: WhatIf, people: pd.DataFrame, when: str) -> str:
    """Say who is touched, how travel changes, and where. ``people`` is a measure of the zones."""
    if not result.scenario.changes:
        return "The scenario has no changes, so nothing differs."
    line = _on_line(result)
    where = _on_roads(result) or _on_takers(result, people.index) or _on_zones(people, when)
    doubts = on_dead_ends(result) + on_short_feeds(result.record) * bool(line)
    opening = line or _on_paths(result) or _who(result)
    return " ".join(
        filter(None, [_on_trips_lost(result), opening, _on_travel(result), where, *doubts])
    )


def _about(number: float) -> str:
    return rounded(significant(abs(number), 2))


def _more(number: float) -> str:
    return f"{_about(number)} {'more' if number > 0 else 'fewer'}"


def _percent(share: float, sign: str = "") -> str:
    return f"{share:{sign}.{int(abs(share) < 0.0995)}%}"


def _who(result: WhatIf) -> str:
    changed, less, more = result.totals.loc[_PEOPLE, "difference"]
    share = changed / result.zones["people_baseline"].sum()
    newcomers = result.scenario.newcomers
    whose = "today's residents" if newcomers else "the residents"
    # Other queues shift most drivers' days by some seconds, which nobody would call a change.
    if result.roads is not None and less + more:
        days = (
            f"about {_about(less)} of {whose} travel at least a minute less "
            f"{Rate.of(result).words}, and {_about(more)} at least a minute more"
        )
    elif share > 0.995:
        days = f"the days of nearly all {whose} change"
    elif changed:
        part = _percent(share) if share >= 0.001 else "under 0.1%"
        days = f"the days of about {_about(changed)} people ({part} of {whose}) change"
    else:
        days = f"the days of {whose} do not change"
    text = f"{newcomers:,.0f} more people live here; {days}." if newcomers else f"{days}."
    return text[0].upper() + text[1:]


def _on_trips_lost(result: WhatIf) -> str:
    """Those whom a closure keeps at home travel less, which would otherwise read as a gain."""
    if result.roads is None or not result.roads["closed"].any():
        return ""
    rate = Rate.of(result)
    trips = rate.applied(result.totals).loc["trips_per_day"]
    if not (trips["clear"] and trips["difference"] < 0):
        return ""
    return f"About {_about(trips['difference'])} trips {rate.words} are no longer made."


def _on_line(result: WhatIf) -> str:
    if (riders := on_new_lines(result)) is None:
        return ""
    text = (
        f"The new line carries about {_about(riders['difference'])} trips {Rate.of(result).words}."
    )
    return text if changes_only_ways(result.scenario) else f"{_who(result)} {text}"


def _on_paths(result: WhatIf) -> str:
    if (users := on_new_paths(result)) is None or is_about_roads(result):
        return ""
    trips = f"{_about(users['difference'])} walks and bike rides {Rate.of(result).words}"
    return f"About {trips} take the new path. {_who(result)}"


def builds(result: WhatIf, *what: str) -> bool:
    """Say whether the scenario builds any of some things."""
    return result.built is not None and bool(result.built["what"].isin(what).any())


def is_about_roads(result: WhatIf) -> bool:
    """Say whether it builds, changes or closes roads."""
    roads = result.roads
    return roads is not None and (builds(result, "road", "changed road") or roads["closed"].any())


def _on_travel(result: WhatIf) -> str:
    """Take the modes that change most, and then the time that travel takes."""
    rate, modes = Rate.of(result), clear_changes(trips_by_mode(result))
    totals, sizes = rate.applied(result.totals), modes["difference"].abs()
    modes = modes[sizes >= _OF_LARGEST * sizes.max()].head(2)
    rows = {f"trips {MODE_WORDS[mode]}": row for mode, row in modes.iterrows()}
    others = {"hours_per_day": "hours of travel"} | _ON_ROADS
    rows |= {others[name]: totals.loc[name] for name in others if name in totals.index}
    parts = [
        f"{_more(row['difference'])} {words}"
        + (f" ({_percent(row['difference'] / row['baseline'], '+')})" if row["baseline"] else "")
        for words, row in rows.items()
        if row["clear"] and abs(row["difference"]) >= _OF_BASELINE * row["baseline"]
    ][:3]
    if not parts:
        return "Travel as a whole hardly changes."
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"{'Each day' if rate.days == 1 else 'In that time'} there are about {listed}."


def _extremes(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the largest clear change, and the largest the other way unless it is slight."""
    clear = clear_changes(rows)
    sizes = clear["difference"].abs()
    return clear[
        ~(clear["difference"] > 0).duplicated().to_numpy()
        & (sizes >= _OF_LARGEST * sizes.max()).to_numpy()
    ]


def _on_roads(result: WhatIf) -> str:
    """Tell of the roads if the scenario is about them."""
    roads = result.roads
    if roads is None or not is_about_roads(result):
        return ""
    is_new = roads.get("is_new", pd.Series(False, roads.index)).astype(bool)
    rows, words, parts = named_roads(result), Rate.of(result).words, []
    if is_new.any():
        busiest = _about(road_measure(result)["scenario"][is_new].max())
        parts.append(f"The new road carries up to {busiest} vehicles {words}")
    for _, row in _extremes(rows[~is_new[rows.index]]).iterrows():
        name = "a road with no name" if pd.isna(row["name"]) else row["name"]
        way = "rises" if row["difference"] > 0 else "falls"
        amount = _about(row["difference"]) + ("" if parts else f" vehicles {words}")
        subject = "it" if len(parts) > is_new.any() else "traffic" if parts else "Traffic"
        parts.append(f"{subject} {way} most on {name}, by {amount}")
    if (cut_off := Rate.of(result).days * roads.attrs.get(CUT_OFF, 0)) >= 1:
        vehicles = _about(round(cut_off))
        parts.append(f"{'about' if parts else 'About'} {vehicles} vehicles have no route")
    return "; ".join(parts) + "." * bool(parts)


def _on_takers(result: WhatIf, labels: pd.Index) -> str:
    if not builds(result, "line"):
        return ""
    rate, rows = Rate.of(result), measure_of(result.zones, "resident_transit_trips_per_day")
    gains = clear_changes(rate.applied(rows).set_axis(labels)).query("difference > 0")
    if gains.empty or gains.index[0].startswith("zone "):  # An id means nothing to a reader.
        return ""
    return (
        f"The residents of {gains.index[0]} take it up most, with about "
        f"{_more(gains['difference'].iloc[0])} trips by public transport {rate.words}."
    )


def _on_zones(people: pd.DataFrame, when: str) -> str:
    parts = [
        f"{_more(row['difference'])}{' people' * (not number)} in {zone}"
        for number, (zone, row) in enumerate(_extremes(people).iterrows())
    ]
    return f"{when} there are about {', and '.join(parts)}." if parts else ""
