"""What a result rests on: each input as given, estimated or assumed, and what has been checked."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd

from geomob.digits import significant
from geomob.measures.by_mode import on_short_feeds
from geomob.settlement.towns import ESTIMATED_FROM, holds_estimate

# The figures are those of the manual, and a test holds them to it.
CHECKED = {
    "days": "Days and modes were compared with one travel survey, of Hérault in France, to which "
    "the defaults were partly fitted. They give 3.07 trips a weekday there, against 3.99. In "
    "Leeds, 73% drive to work in the model and 53% in the census.",
    "commuting": "Given each zone's jobs, 84% of Leeds's commuters go between the right areas, and "
    "58% without. Toronto's much smaller zones score 27% and 11%.",
    "traffic": "Traffic was compared with counts in two regions. The typical error at a site "
    "(%RMSE) was 33% in Roanoke, with its gateways given, and 101% in Cambridgeshire, without. "
    "Expect less elsewhere, and trust main roads more than side streets.",
    "times": "Travel times were compared only with other routers, and not with real trips. The "
    "median difference was 3.7% by car in Malta, and 4.5% by public transport in Porto Alegre.",
    "papers": "This model comes from research on how far and how often people move. It knows no "
    "roads, nights or weekends, and its counts for a zone have not been checked.",
    "change": "Forecasts of a change have not been checked against any real before-and-after.",
    "here": "This report compares nothing with observations of this place.",
}
_HOMES = {
    "population": "the population that was given",
    "streets": "residential streets",
    "picture": "the towns of GeoNames",
}
_HABITS = ("trips_per_day", "trip_km", "worker_share", "pupil_share")


class Basis(NamedTuple):
    """A row of the box of inputs."""

    name: str
    status: Literal["given", "estimated", "assumed"]
    words: str


def inputs_of(
    record: Mapping[str, Any], zones: pd.DataFrame, is_estimated: bool = False
) -> dict[str, Basis]:
    """Say what stands behind each input of the daily model, under a key to pick it by.

    The keys are population, homes, jobs, attraction, schools, cars, roads, gateways (if there are
    roads), transit, week and modes. Another model has only population, week and roads.
    """
    parameters = record.get("parameters") or {}
    parameters = json.loads(parameters) if isinstance(parameters, str) else parameters

    def given(name: str, words: str = "From {}.") -> str | None:
        """A frame has no file's name, but it has a hash."""
        if record.get(name) is None and record.get(f"{name}_sha256") is None:
            return None
        return words.format(record.get(name) or "a table")

    def set_to(*names: str) -> str:
        found = [
            f"{name} = {significant(own, 3) if isinstance(own, float) else own}"
            for name in names
            if (own := parameters.get(name)) is not None
        ]
        return f"Set to {', '.join(found)}." if found else ""

    if record.get("model", "daily") != "daily":
        return _of_papers_model(record, zones, is_estimated)
    column = "The zones' column '{}'."
    rows = {
        "population": _population(record, zones, is_estimated),
        "homes": _homes(str(record.get("homes") or "")),
        "jobs": _either(
            "Jobs",
            given("commuting", "The commuters in {}.") or given("jobs", column),
            "Jobs lie where people live.",
        ),
        "attraction": _either(
            "Shops and other places", given("attraction", column), "They follow jobs and people."
        ),
        "schools": _either("Schools", given("schools"), "One for every few hundred pupils."),
        "cars": _either(
            "Cars",
            given("cars", column) or set_to("cars_per_person"),
            "As many for each person as in the surveys behind the week's habits.",
        ),
        "roads": _either(
            "Roads",
            given("roads", "From {}. Speeds and capacities that it lacks go by the class of road.")
            or given("travel_times", "No roads, but the travel times in {}."),
            "None. Trips follow straight lines, with a usual detour and speed.",
        ),
        "gateways": _either(
            "Traffic from outside",
            given("gateways"),
            "By the class of each road that leaves the region. It is often half of all traffic.",
        ),
        "transit": _either(
            "Public transport",
            (
                given("transit")
                and " ".join([f"The timetables of {record['transit']}.", *on_short_feeds(record)])
            )
            or (record.get("transit_times") == "table" and "The table of travel times.")
            or None,
            "No timetable. A usual speed and wait hold everywhere.",
        ),
        "week": _week(parameters.get("week") is not None, set_to(*_HABITS)),
        "modes": Basis("Shares of the modes", "given", set_to("mode_shares"))
        if set_to("mode_shares")
        else Basis(
            "Shares of the modes", "estimated", "From each trip's times, and who has a car."
        ),
    }
    if not given("roads"):
        del rows["gateways"]
    return rows


def checks_of(record: Mapping[str, Any]) -> list[str]:
    """Say how far the results of a run like this have been checked against real data."""
    if record.get("model") != "daily":
        return [CHECKED["papers"], CHECKED["here"]]
    wanted = {"traffic": "roads_sha256", "change": "scenario_sha256"}
    names = ("change", "days", "commuting", "traffic", "here")
    return [CHECKED[name] for name in names if name not in wanted or record.get(wanted[name])]


def _of_papers_model(
    record: Mapping[str, Any], zones: pd.DataFrame, is_estimated: bool
) -> dict[str, Basis]:
    numbers = json.loads(record.get("parameters") or "{}")
    listed = ", ".join(f"{key} = {own:g}" for key, own in numbers.items() if type(own) is float)
    return {
        "population": _population(record, zones, is_estimated)._replace(name="Relevance of places"),
        "week": Basis("Habits", "assumed", f"The laws of '{record['model']}'. {listed}".strip()),
        "roads": Basis("Travel", "assumed", "Moves follow straight lines, and take no time."),
    }


def _either(name: str, given: str | None, assumed: str) -> Basis:
    return Basis(name, "given", given) if given else Basis(name, "assumed", assumed)


def _population(record: Mapping[str, Any], zones: pd.DataFrame, is_estimated: bool) -> Basis:
    if "relevance" not in zones:
        return Basis("Population", "assumed", "None was given, so every place counts alike.")
    people = zones["relevance"].sum()
    if is_estimated or holds_estimate(zones):
        about = f"About {significant(people, 3):,.0f}. It is an estimate, from {ESTIMATED_FROM}."
        return Basis("Population", "estimated", f"{about} Every number of people rests on it.")
    # The zones' counts may have been added from a file that the run never saw.
    zones_words = f"in the zones of {record['input']}" if record.get("input") else "in the zones"
    source = f"from {record['population']}" if record.get("population") else zones_words
    return Basis("Population", "given", f"{people:,.0f} in all, {source}.")


def _homes(sources: str) -> Basis:
    followed = [words for name, words in _HOMES.items() if name in sources]
    if not followed:
        return Basis("Homes", "assumed", "Spread evenly in each zone, or around each place.")
    words = f"Within a zone they follow {' and '.join(followed)}."
    return Basis("Homes", "given" if sources == "population" else "estimated", words)


def _week(is_fitted: bool, settings: str) -> Basis:
    name = "The week's habits"
    if is_fitted:
        return Basis(name, "estimated", f"Fitted to a travel survey. {settings}".strip())
    words = "geomob's own, from surveys of the United States and of Hérault in France."
    return Basis(name, "assumed", f"{words} {settings}".strip())
