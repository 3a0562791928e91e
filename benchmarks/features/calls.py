"""Python's functions that no command's job covers, each beside its limit."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import geomob
from features import limits
from features.limits import DIJKSTRA, DRAWING, GROUPING, SJOIN, Limit, fastmob, reading

ZONE = "Europe/Paris"


class Call(NamedTuple):
    """A function, the names of the inputs that it takes first, and its options."""

    function: str | Callable
    inputs: str
    limit: Limit
    options: dict | None = None

    def prepare(self, given):
        work = getattr(geomob, self.function) if isinstance(self.function, str) else self.function
        names = self.inputs.split()
        inputs = [given.file(name) if "." in name else getattr(given, name) for name in names]
        return partial(work, *inputs, **(self.options or {}))


def call(name, inputs, limit, **options):
    """Name a row after its function, and after any words that follow that."""
    return {name: Call(name.split()[0], inputs, limit, options)}


def measure(name, limit=GROUPING, **options):
    return call(name, "visits", limit, **options)


def model(name, zones):
    def simulate(zones, many):
        return geomob.simulate(zones, name, agents=many["agents"], hours=168, seed=1)

    return {f"simulate {name}": Call(simulate, f"{zones} many", DRAWING)}


def _in_batches(zones, many):
    batches = geomob.simulate_batches(zones, "d-epr", agents=many["agents"], seed=1)
    return sum(batch.size for batch in batches)


def _read_batches(path):
    with geomob.read_visit_batches(path) as batches:
        return sum(map(len, batches))


def _export(folder, visits, zones):
    return geomob.export(folder / "export.gpkg", visits, zones, overwrite=True)


def _shown(visits, zones):
    return geomob.explore(visits, zones)._repr_html_()


def _report(folder, analysis):
    return geomob.write_report(folder / "report.html", analysis, overwrite=True)


def _written(name):
    return Limit(
        "the library writes the file", lambda given: limits.files_alone([], [given.folder / name])
    )


_ROWS = [
    call("read_tessellation", "zones.gpkg", reading("zones.gpkg")),
    call("read_visits csv", "records.csv", limits.SORT),
    call("read_visits parquet", "records.parquet", reading("records.parquet")),
    {"read_visit_batches": Call(_read_batches, "records.csv", limits.SORT)},
    call("read_trips", "trips.csv", reading("trips.csv")),
    call("read_flows", "commuters.csv", reading("commuters.csv")),
    call("read_roads layer", "streets.gpkg", reading("streets.gpkg")),
    call("read_roads osm", "streets.osm", reading("streets.osm")),
    call("read_survey", "diaries.csv respondents.csv", reading("diaries.csv")),
    call("prepare gps", "gps", GROUPING),
    call("prepare one history", "history", GROUPING, stops="none", locate="cluster"),
    call("find_zones", "records areas", SJOIN),
    call("add_relevance", "areas places.csv", SJOIN),
    measure("profile", fastmob("k_radius_of_gyration", k=2)),
    measure("jump_lengths", fastmob("jump_lengths", merge=True)),
    measure("waiting_times", fastmob("waiting_times", merge=True)),
    measure("distance_travelled", fastmob("distance_straight_line")),
    measure("max_distance_from_home", fastmob("max_distance_from_home"), night_timezone="UTC"),
    measure("night_home", fastmob("home_location"), timezone="UTC"),
    measure("location_ranks", fastmob("frequency_rank")),
    measure("entropy", fastmob("uncorrelated_entropy")),
    measure("real_entropy", fastmob("real_entropy")),
    measure("location_entropy", fastmob("uncorrelated_location_entropy")),
    measure("mean_square_displacement", fastmob("mean_square_displacement")),
    measure("visits_per_time", fastmob("visits_per_time_unit")),
    *map(measure, ["balance_k", "shares_by_k", "spread_over_time", "centres", "cluster_radius"]),
    *map(measure, ["cohesion", "weight_by_rank", "confounders", "location_totals", "trip_table"]),
    *map(measure, ["visited_places", "mobility_network", "places_over_time", "rank_frequency"]),
    *map(measure, ["return_times", "visitation_law", "reidentification_risk", "analyze"]),
    measure("daily_motifs", timezone=ZONE),
    measure("visits_by_hour_of_week", timezone=ZONE),
    call("analyze one history", "history", GROUPING),
    call("count_flows", "visits areas", GROUPING),
    *(call(name, "visits areas", GROUPING, every="1D") for name in ("occupancy", "presence")),
    call("mixing", "visits areas", GROUPING, every="1D"),
    call("gravity_matrix", "city", DRAWING),
    *(model(name, "towns") for name in ("epr", "d-epr", "mixed", "collective")),
    model("s-epr", "areas"),
    model("daily", "city"),
    {"simulate_batches": Call(_in_batches, "towns many", DRAWING)},
    call("road_traffic", "days region", DIJKSTRA),
    call("compare_traffic", "traffic counts.csv", reading("streets.gpkg")),
    {"export": Call(_export, "folder visits areas", _written("export.gpkg"))},
    {"explore": Call(_shown, "days city", GROUPING)},
    {"write_report": Call(_report, "folder analysis", _written("report.html"))},
]
CALLS = {name: own for row in _ROWS for name, own in row.items()}
