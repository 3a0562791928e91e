"""Say in plain words what a scenario changes."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.digits import significant
from geomob.errors import counted
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.measures.by_mode import MODE_WORDS, on_timetables
from geomob.modes import MODE_NAMES
from geomob.roads.works.picking import road_names
from geomob.scenarios.kinds.new_line import NewLine
from geomob.scenarios.roads import ON_ROADS
from geomob.scenarios.scenario import Scenario
from geomob.territory.naming import zone_labels
from geomob.territory.territory import Territory
from geomob.what_ifs.intervals import AMOUNTS
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.roads import CUT_OFF

RESIDENTS = "Residents whose days change"

_NEAR_KM, _STUB_KM, _SLIGHT_SHARE = 15, 0.05, 0.0005


class Rate(NamedTuple):
    """How trips are told. A daily rate would overstate a change that lasts only some hours."""

    days: float
    words: str

    @classmethod
    def of(cls, result: WhatIf) -> Self:
        """Choose by how long the scenario's changes last."""
        days = (result.period[1] - result.period[0]) / pd.Timedelta(days=1)
        return cls(1, "a day") if days >= 1 else cls(days, "in that time")

    def applied(self, per_day: pd.DataFrame) -> pd.DataFrame:
        """Convert a measure's daily amounts."""
        return per_day.assign(**{name: self.days * per_day[name] for name in AMOUNTS})


def what_if_headlines(result: WhatIf) -> list[str]:
    """Give the totals, and the zones that gain and lose the most people and trips."""
    if not result.scenario.changes:
        return ["The scenario has no changes, so nothing differs."]
    totals, (start, end) = result.totals, result.period
    changed, home = totals.loc["people_changed"], totals.loc["home_share"]
    everybody = result.zones["people_baseline"].sum()
    about, low, high = (rounded(changed[own], most=everybody) for own in AMOUNTS[2:])
    travel = {
        "trips_per_day": "Trips",
        "km_per_day": "Kilometres",
        "hours_per_day": "Hours of travel",
    }
    rate = Rate.of(result)
    at_rate = rate.applied(totals)
    return [
        *_on_newcomers(result),
        f"The days of about {about} people change ({low} to {high}), judging by "
        f"{changed['agents']:,} of {result.agents:,} agents.",
        *_on_minutes(result),
        f"The figures below cover {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} ({start.tz}), "
        "and have 95% intervals.",
        *(_sentence(f"{text} {rate.words}", at_rate.loc[name]) for name, text in travel.items()),
        *_on_modes(result),
        f"Time at home: {_change(home, 100, ' points')}, from {home['baseline']:.1%}."
        if max(-home["low"], home["high"]) >= _SLIGHT_SHARE
        else f"Time at home: hardly changed, from {home['baseline']:.1%}.",
        *_on_roads(result),
        *(
            line
            for title, rows in zone_measures(result).items()
            if title != RESIDENTS
            for line in _extremes(title, rows)
        ),
    ]


def _on_newcomers(result: WhatIf) -> list[str]:
    people = result.scenario.newcomers
    text = f"The new homes add {people:,.0f} residents, whose own travel counts as a difference."
    return [text] * bool(people)


def _on_minutes(result: WhatIf) -> list[str]:
    less, more = (result.totals.loc[f"people_travelling_{way}"] for way in ("less", "more"))
    text = (
        f"About {rounded(less['difference'])} of them travel at least a minute less "
        f"{Rate.of(result).words}, and {rounded(more['difference'])} at least a minute more."
    )
    return [text] * bool(less["agents"] + more["agents"])


def _on_modes(result: WhatIf) -> list[str]:
    lines, rate = [], Rate.of(result)
    for mode, row in trips_by_mode(result).iterrows():
        levels = " to ".join(both_futures(row)[: 1 + bool(row["clear"])])
        lines.append(f"Trips {rate.words} {MODE_WORDS[mode]}: {_change(row)}, from {levels}.")
    if (riders := on_new_lines(result)) is not None:
        lines.append(
            f"Trips {rate.words} on the new line: {rounded(riders['difference'])} "
            f"({interval(riders)}). Some riders switch from a quicker mode, so the hours of travel "
            "can rise."
        )
    if (users := on_new_paths(result)) is not None:
        lines.append(
            f"Walks and bike rides {rate.words} that take the new way: "
            f"{rounded(users['difference'])} ({interval(users)})."
        )
    return lines + on_dead_ends(result) + on_timetables(result.record)


def on_new_lines(result: WhatIf) -> pd.Series | None:
    """Return the trips that ride the scenario's new lines, if it has any."""
    return _any_total(result, "new_line_trips_per_day")


def on_new_paths(result: WhatIf) -> pd.Series | None:
    """Return the walks and bike rides that its new paths or roads shorten, if it has any."""
    return _any_total(result, "new_path_trips_per_day")


def _any_total(result: WhatIf, name: str) -> pd.Series | None:
    return Rate.of(result).applied(result.totals).loc[name] if name in result.totals.index else None


def on_dead_ends(result: WhatIf) -> list[str]:
    """Point out the new lines' ends that join nothing, which may be slips of the hand."""
    count = 0 if result.built is None else int((result.built["what"] == "dead end").sum())
    return [f"The new roads have {counted(count, 'dead end')}, which the map marks."] * bool(count)


def _on_roads(result: WhatIf) -> list[str]:
    if result.roads is None:
        return []
    roads, rate = road_measure(result), Rate.of(result)
    lines = [
        *(
            _sentence(f"{text} {rate.words}", rate.applied(result.totals).loc[f"{name}_per_day"])
            for name, text in (
                ("vehicle_km", "Vehicle-km"),
                ("vehicle_hours", "Vehicle-hours"),
                ("hours_lost", "Hours lost in traffic"),
            )
        ),
        f"Traffic changes clearly on {roads['clear'].sum():,} of {len(roads):,} stretches of road. "
        "It includes the vehicles from outside.",
    ]
    if "is_new" in result.roads:
        busiest = roads["scenario"][result.roads["is_new"].to_numpy(np.bool_)].max()
        lines.append(f"The busiest new road carries {rounded(busiest)} vehicles {rate.words}.")
    if (cut_off := rate.days * result.roads.attrs.get(CUT_OFF, 0)) >= 1:
        lines.append(
            f"The closures leave {rounded(round(cut_off))} vehicles {rate.words} with no route, as "
            "at a gateway. They are on no road, so the vehicle-km and hours lost leave out that "
            "harm."
        )
    if (closed := result.roads["closed"].to_numpy()).any():
        lines.append(
            f"The busiest of the closed roads carried {rounded(roads['baseline'][closed].max())} "
            f"cars {rate.words}. Anybody whom they cut off from home while out stays where they "
            "are until a road opens."
        )
        if result.record.get("transit_times") == "timetable":
            lines.append("Public transport keeps its timetable, even on the closed roads.")
    return lines


def changes_only_ways(scenario: Scenario) -> bool:
    """Say whether it is about roads and lines alone, so that it shows best in people's minutes."""
    return all(isinstance(own.meaning(), (*ON_ROADS, NewLine)) for own in scenario.changes)


def trips_by_mode(result: WhatIf) -> pd.DataFrame:
    """Return a row of the totals for each mode."""
    rows = result.totals.loc[[f"{mode}_trips_per_day" for mode in MODE_NAMES]]
    return Rate.of(result).applied(rows).set_axis(list(MODE_NAMES))


def zone_measures(result: WhatIf) -> dict[str, pd.DataFrame]:
    """Pick the measures of zones that a reader wants first, under their titles."""
    zones, rate = result.zones.set_axis(_labels(result)), Rate.of(result)
    has_midday = zones["people_midday_baseline"].notna().any()
    title = "People at midday" if has_midday else "People present"
    return {
        title: measure_of(zones, "people_midday" if has_midday else "people"),
        f"Arrivals {rate.words}": rate.applied(measure_of(zones, "arriving_trips_per_day")),
        f"A resident's minutes of travel {rate.words}": rate.applied(
            measure_of(zones, "minutes_per_resident")
        ),
        RESIDENTS: measure_of(zones, "residents_changed").assign(
            most=result.tessellation["relevance"].to_numpy(np.float64)
        ),
    }


def _labels(result: WhatIf) -> pd.Index:
    """Name the zones, and an outline's cells by the towns in or near them."""
    zones = result.tessellation
    if result.outline is None or len(result.outline) == len(zones):
        return zone_labels(zones)
    ids = zones.index.to_series()
    towns = zones["town"].astype("string")
    labels, is_named = towns + " (" + ids + ")", towns.notna().to_numpy()
    if is_named.any():  # Most small cells hold no town's centre.
        centres = unit_vectors(*Territory(zones).anchors)
        chords, nearest = KDTree(centres[is_named]).query(centres)
        near = ids + " (near " + towns[is_named].iloc[nearest].set_axis(ids.index) + ")"
        labels = labels.fillna(near.where(arcs_km(chords**2) <= _NEAR_KM))
    return pd.Index(labels.fillna(ids))


def road_measure(result: WhatIf) -> pd.DataFrame:
    """Return the trips on each stretch of road."""
    return Rate.of(result).applied(measure_of(result.roads, "trips_per_day"))


def named_roads(result: WhatIf) -> pd.DataFrame:
    """Add the roads' names, and leave out stubs, such as that from a new join to its junction."""
    assert result.roads is not None
    rows = road_measure(result).assign(name=road_names(result.roads))
    return rows[result.roads["km"] >= _STUB_KM]


def measure_of(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Take one measure's columns, under their endings."""
    names = {f"{name}_{ending}": ending for ending in (*AMOUNTS, "agents", "clear")}
    return pd.DataFrame(table).filter(items=list(names)).rename(columns=names)


def rounded(number: float, sign: str = "", most: float = np.inf, whole_from: float = 10) -> str:
    """Write a number with no more digits than a simulation can stand behind.

    One that would be rounded up past the ``most`` that is possible is given as that. Only those
    below ``whole_from`` have decimals.
    """
    if abs(number) < whole_from:
        return np.format_float_positional(
            round(number, 6) + 0, 3 if abs(number) >= 1 else 2, fractional=False, trim="-",
            sign=bool(sign),
        )  # fmt: skip
    return f"{min(significant(number, 3), most):{sign},.0f}"


def both_futures(row: pd.Series) -> list[str]:
    """Write the baseline and the scenario, with enough digits to show a clear difference."""
    levels = [row["baseline"], row["scenario"]]
    if not row["clear"] or abs(row["difference"]) < 10:
        return [rounded(level) for level in levels]
    decimals = min(2 - int(np.log10(abs(row["difference"]))), 0)
    return [f"{round(level, decimals):,.0f}" for level in levels]


def interval(row: pd.Series, scale: float = 1) -> str:
    """Write the ends of a difference's interval."""
    most = row.get("most", np.inf)
    return " to ".join(rounded(scale * row[end], "+", most, 10 * scale) for end in ("low", "high"))


def _change(row: pd.Series, scale: float = 1, unit: str = "") -> str:
    if not row["clear"]:
        return f"no clear change ({interval(row, scale)}{unit})"
    way = "up" if row["difference"] > 0 else "down"
    # Whole points could take a share past 100%.
    size = rounded(scale * abs(row["difference"]), whole_from=10 * scale)
    return f"{way} by {size}{unit} ({interval(row, scale)})"


def _sentence(subject: str, row: pd.Series) -> str:
    return f"{subject}: {_change(row)}, from {rounded(row['baseline'])}."


def clear_changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the changes that are not noise, the largest first."""
    return rows[rows["clear"]].sort_values("difference", key=abs, ascending=False)


def _extremes(subject: str, rows: pd.DataFrame) -> list[str]:
    clear = clear_changes(rows)
    extremes = clear[~(clear["difference"] > 0).duplicated()]
    return [
        f"{subject} change clearly in {len(clear):,} of {len(rows):,} zones.",
        *(_sentence(f"{subject} in {zone}", row) for zone, row in extremes.iterrows()),
    ]
