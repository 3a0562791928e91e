"""The page of a simulation: where people live, where they are at each hour, and how they travel."""

from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.digits import significant
from geomob.errors import counted
from geomob.geo.polygons import area_km2
from geomob.measures.by_mode import MODE_WORDS
from geomob.measures.people.profiles import ratio
from geomob.notices import CREDIT
from geomob.region.region import Region
from geomob.report.explorable.map import BOTH_WAYS, main_roads
from geomob.report.explorable.measures import Measure
from geomob.report.explorable.names import place_labels
from geomob.report.inputs import checks_of, inputs_of
from geomob.report.page import Page
from geomob.roads.works.picking import road_names
from geomob.territory.territory import Territory
from geomob.traffic.periods import PEAK_WORDS, PEAKS
from geomob.what_ifs.words import rounded

_MIDDAY, _LISTED = 12, 10
_FEWEST_AGENTS, _FEWEST_FOR_SHARES = 5, 20  # Fewer show only chance in a zone.
_PERCENT_OF_CAPACITY = (25, 50, 70, 85, 100)


class Found(NamedTuple):
    """What was counted. An array by zone has one more row, for all that lies outside."""

    zones: Territory  # those of the region, or cells if it is an outline
    region: Region
    record: dict[str, Any]
    has_days: bool  # Its agents are residents, who keep a clock.
    agents: Floats  # by home zone
    residents: Floats
    days: float  # that they all lived
    present: Floats | None  # by hour and zone, with none outside
    trips: Floats  # by home zone and mode
    km: Floats  # by mode
    minutes: Floats
    roads: gpd.GeoDataFrame | None  # by direction, with the `link` of each
    road_notes: list[str]
    built: gpd.GeoDataFrame | None


def simulation_page(found: Found) -> Page:
    """Lay out the answer, the maps and what they rest on."""
    record, zones, region = found.record, found.zones, found.region
    page = Page(
        "How people move" + f": {record['input']}" * bool(record["input"]), record.get(CREDIT)
    )
    labels, roads = place_labels(zones), None if found.roads is None else _both_ways(found.roads)
    page.answer(" ".join([*_on_people(found, labels), *_on_traffic(roads)]))
    shared = {"labels": labels, "built": found.built, "roads": main_roads(roads, "vehicles")}

    page.section("Where people live")
    residents = _as_counted(found)
    caption = "Each zone's residents." if found.has_days else "A home is the most visited place."
    page.map(zones.frame, [_crowd("Residents", residents, zones)], caption, **shared)
    if found.present is not None:
        page.section("Who is where at each hour")
        page.map(zones.frame, _by_hour(found, found.present), _hours_caption(found), **shared)
    if found.trips[:, :-1].any():
        page.section("How people travel")
        page.table(_modes_table(found))
        caption = "The share of the trips of each zone's residents, wherever they make them."
        page.map(zones.frame, _mode_shares(found), caption, **shared)
    if roads is not None:
        page.section("Traffic", " ".join(found.road_notes).replace("`", ""))
        caption = f"On a working day. {BOTH_WAYS} A peak is that of the fuller direction."
        shared |= {"roads": roads, "road_measures": _road_measures(roads)}
        page.map(zones.frame, [], caption, **shared)
        page.table(_busiest(roads))

    page.inputs(
        inputs_of(record, region.territory.frame, region.is_estimated).values(), checks_of(record)
    )
    agents, people = found.agents.sum(), found.residents.sum()
    page.note(
        f"The model '{record['model']}' simulated {counted(int(agents), 'agent')} for "
        f"{rounded(24 * found.days / people)} hours, with seed {record['seed']}."
        + f" Each stands for {rounded(people / agents)} people, so small numbers are rough."
        * bool(people > 1.05 * agents)
    )
    return page


def _as_counted(found: Found) -> Floats:
    """Return the zones' own counts of residents, if the agents stand for exactly those."""
    zones, simulated = found.zones, found.residents[:-1]
    is_everybody = found.has_days and zones.has_relevance
    if is_everybody and np.isclose(simulated.sum(), zones.relevance.sum(), 1e-7):
        return zones.relevance
    return simulated


def _on_people(found: Found, labels: pd.Index) -> list[str]:
    people, by_mode = found.residents.sum(), found.trips.sum(axis=0)
    trips, km = (own.sum() / (found.days or 1) for own in (by_mode, found.km))
    travel = f"makes {trips:,.1f} trips and travels {rounded(significant(km, 2))} km a day"
    if not found.has_days:
        lines = [f"Each of {rounded(people)} simulated people {travel}, on average."]
        if found.residents[:-1].any():
            most = found.residents[:-1].argmax()
            share = found.residents[most] / people
            lines.append(f"The largest share of them, {share:.0%}, live in {labels[most]}.")
        return lines
    lines = [f"About {rounded(people)} people live here. In the model each {travel}"]
    if by_mode[:-1].any():
        words = list(MODE_WORDS.values())
        first, second = (
            f"{by_mode[mode] / by_mode.sum():.0%} {of}{words[mode]}"
            for mode, of in zip(np.argsort(-by_mode[:-1]), ("of the trips ", ""), strict=False)
        )
        lines[0] += f": {first}, and {second}"
    lines[0] += "."
    if found.present is not None:
        gain = np.nan_to_num(found.present[_MIDDAY] - found.residents[:-1])
        if gain.max() >= _noise(found):
            lines.append(
                f"By day people gather most in {labels[gain.argmax()]}, which at midday holds "
                f"about {rounded(significant(gain.max(), 2))} more than live there."
            )
    return lines


def _on_traffic(roads: gpd.GeoDataFrame | None) -> list[str]:
    if roads is None or not roads["vehicles"].any():
        return []
    name, vehicles = road_names(roads).iloc[-1], rounded(roads["vehicles"].iloc[-1])
    road = "The busiest road" + ("" if pd.isna(name) else f", {name},")
    way = " in one direction" * bool(roads["is_one_way"].iloc[-1])
    return [f"{road} carries up to {vehicles} vehicles a day{way}."]


def _noise(found: Found) -> float:
    return _FEWEST_AGENTS * found.residents.sum() / found.agents.sum()


def _crowd(title: str, people: Floats, zones: Territory) -> Measure:
    """Polygons are shaded by density, or the large ones would always seem the fullest."""
    if zones.is_points:
        return Measure(title, people)
    return Measure(f"{title} per km²", people / area_km2(zones.shapes), details={title: people})


def _by_hour(found: Found, present: Floats) -> list[Measure]:
    residents, hours = found.residents[:-1], np.flatnonzero(~np.isnan(present).all(axis=1))
    gain, crowd = present - residents, _crowd("People present", present, found.zones)
    hour = int(min(hours, key=lambda own: abs(own - _MIDDAY), default=_MIDDAY))
    change = Measure(
        "People present, less residents",
        gain,
        is_change=True,
        clear=np.abs(gain) >= _noise(found),
        details={"People present": present},
        blank="about as many",
    )
    return [replace(own, hour=hour) for own in ([change, crowd] if found.has_days else [crowd])]


def _hours_caption(found: Found) -> str:
    if not found.has_days:
        return "Hours are in UTC. This model knows no day or night, so they differ only by chance."
    return (
        "The mean from Monday to Friday by the local clock, or that of the weekend if the run has "
        "no such hour. Somebody on the way counts in the zone that they left."
    )


def _modes_table(found: Found) -> pd.DataFrame:
    trips = found.trips.sum(axis=0)
    table = pd.DataFrame(
        {
            "Share": [f"{own:.0%}" for own in trips / trips.sum()],
            "Trips a day": map(rounded, trips * found.residents.sum() / found.days),
            "Mean km": [f"{own:,.1f}" for own in ratio(found.km, trips)],
            "Mean min": [f"{own:,.0f}" for own in ratio(found.minutes, trips)],
        }
    )[:-1]
    return table.set_axis([words.capitalize() for words in MODE_WORDS.values()])[trips[:-1] > 0]


def _mode_shares(found: Found) -> list[Measure]:
    """The most used mode comes first."""
    trips, words = found.trips[:-1, :-1], list(MODE_WORDS.values())
    totals = np.where(found.agents[:-1] >= _FEWEST_FOR_SHARES, trips.sum(axis=1), 0)
    return [
        Measure(
            f"Trips {words[mode]}, in %",
            100 * ratio(trips[:, mode], totals),
            blank="too few agents",
        )
        for mode in np.argsort(-trips.sum(axis=0))
    ]


def _both_ways(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Give each stretch one row, with the busiest last."""
    links = roads.groupby("link")
    both = roads.drop_duplicates("link").set_index("link")
    both["vehicles"] = links["vehicles_per_day"].sum()
    both["is_one_way"] = links.size() == 1
    for peak in PEAKS:
        both[f"{peak}_kmh"] = links[f"{peak}_kmh"].min()
        both[f"{peak}_capacity_share"] = links[f"{peak}_capacity_share"].max()
    return both.sort_values("vehicles", kind="stable")


def _road_measures(roads: gpd.GeoDataFrame) -> list[Measure]:
    vehicles = roads["vehicles"].where(roads["vehicles"] >= 0.5)
    return [
        Measure("Vehicles a day", vehicles, blank="none"),
        *(
            Measure(
                f"Capacity used from {hours}, in %",
                100 * roads[f"{peak}_capacity_share"],
                details={"Speed in km/h": roads[f"{peak}_kmh"].round()},
                breaks=_PERCENT_OF_CAPACITY,
            )
            for peak, hours in PEAK_WORDS.items()
        ),
    ]


def _busiest(roads: gpd.GeoDataFrame) -> pd.DataFrame:
    """List each road at its busiest stretch."""
    most = pd.DataFrame(roads).set_axis(road_names(roads).fillna("(no name)"))[::-1]
    most = most[~most.index.duplicated()].head(_LISTED)
    fullest = most[[f"{peak}_capacity_share" for peak in PEAKS]].max(axis=1)
    return pd.DataFrame(
        {
            "Vehicles a day, at most": most["vehicles"].map(rounded),
            "Capacity used there at the peak": fullest.map("{:.0%}".format, "ignore").fillna(""),
        }
    )
