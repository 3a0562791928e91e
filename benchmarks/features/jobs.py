"""Whole jobs, from files to files: each as a command, and as the Python that does the same."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

import geomob
from features.limits import DIJKSTRA, MOVES, PULLS, SORT, Limit

OUTPUTS = ("output", "report", "presence", "od", "mixing", "dataset")


class Job(NamedTuple):
    """A command's words, and a function of its files and of its options, by their Python names."""

    words: str
    python: Callable
    limit: Limit | None = None  # Besides reading its inputs and writing its outputs.
    in_plugin: bool = False  # One job for each of the plugin's algorithms.

    def spelt(self, given, folder):
        """Return the command, its files and its options, with the outputs in a folder."""

        def value(name, text):
            if name in OUTPUTS:
                return folder / text
            if text.replace(".", "").isdigit():
                return float(text) if "." in text else int(text)
            return given.file(text) if "." in text else text or True

        head, *flags = self.words.format(**given.many, cell_km=given.cell_km).split(" --")
        command, *files = head.split()
        pairs = [flag.partition(" ")[::2] for flag in flags]
        options = {name.replace("-", "_"): value(name, text) for name, text in pairs}
        return command, [given.file(name) for name in files], options


def _zones(path, options):
    """Read zones, and take the options that say how."""
    reading = {name: options.pop(name) for name in ("id", "relevance") if name in options}
    return path and geomob.read_tessellation(path, **reading)


def _visits(path, options):
    zones = _zones(options.pop("zones", None), options)
    return geomob.prepare(geomob.read_visits(path), zones), zones


def _observed(path, options):
    if "people" not in options:
        return _visits(path, options)
    return geomob.read_survey(path, options.pop("people")), _zones(options.pop("zones"), options)


def tessellate(path, output, population, **options):
    cells = geomob.tessellate(geomob.read_tessellation(path), spread="even", **options)
    geomob.write_tessellation(output, geomob.add_relevance(cells, population))


def simulate(path, model, **options):
    geomob.simulate_to_files(_zones(path, options), model, **options)


def tuned(path, model, roads, traffic_counts, **options):
    region = geomob.Region(_zones(path, options), roads=roads)
    own = {name: options[name] for name in ("agents", "seed")}
    geomob.simulate_to_files(
        *geomob.tune_to_counts(region, model, traffic_counts, **own), **options
    )


def what_if(path, scenario, output, report=None, **options):
    zones, scenario = _zones(path, options), geomob.load_scenario(scenario)
    result = geomob.what_if(zones, "daily", scenario, **options)
    geomob.write_what_if(output, result)
    if report:
        geomob.write_report(report, result)


def access(path, output, report=None, **options):
    result = geomob.accessibility(_zones(path, options), **options)
    geomob.write_access(output, result)
    if report:
        geomob.write_report(report, result)


def travel_times(path, output, **options):
    geomob.write_table(output, geomob.travel_times(_zones(path, options), **options))


def assign(links, flows, output):
    geomob.write_table(output, geomob.assign_traffic(pd.read_csv(links), geomob.read_flows(flows)))


def analyze(path, **options):
    geomob.analyze_to_files(*_visits(path, options), **options)


def invasion(path, output, **options):
    geomob.write_table(output, geomob.invasion_threshold(*_visits(path, options), **options))


def fit(path, output, **options):
    geomob.fit(*_observed(path, options), **options).save(output)


def compare(path, model, report, **options):
    observed, zones = _observed(path, options)
    geomob.write_report(report, geomob.compare(observed, model, zones, **options))


def publish(path, output, **options):
    geomob.write_release(output, geomob.publish(*_visits(path, options), **options))


def count_flows(path, output):
    geomob.write_table(output, geomob.count_flows(*_visits(path, {})))


def model_flows(path, model, output, **options):
    zones = _zones(path, options)
    geomob.write_table(output, geomob.model_flows(zones, model, **options).flows)


def fit_flows(path, zones, model, output, **options):
    zones, observed = _zones(zones, options), geomob.read_flows(path)
    result = geomob.model_flows(zones, model, observed=observed, **options)
    geomob.write_flows(output, result.flows, zones)


COUNTED = "--id id --relevance population"
PLACES, CITY = f"places.csv {COUNTED}", f"zones.gpkg {COUNTED}"
RUN = "--agents {agents} --seed 1"
DAILY = f"--model daily {RUN}"
ROADS, BUSES = "--roads streets.gpkg", "--transit buses.zip"
BY_BUS = f"{ROADS} {BUSES} --mode transit --depart 08:00"
SURVEY = f"diaries.csv --people respondents.csv --zones zones.gpkg {COUNTED}"
MAP, TABLE, PAGE = "--output map.gpkg", "--output table.parquet", "--report page.html"

JOBS = {
    "tessellate": Job(
        f"tessellate country.gpkg --size-km {{cell_km}} --population places.csv {MAP}",
        tessellate,
        in_plugin=True,
    ),
    "travel-times car": Job(
        f"travel-times zones.gpkg --id id {ROADS} {TABLE}", travel_times, DIJKSTRA, in_plugin=True
    ),
    "travel-times transit": Job(
        f"travel-times zones.gpkg --id id {BY_BUS} {TABLE}", travel_times, DIJKSTRA
    ),
    "assign": Job(f"assign links.csv demand.csv {TABLE}", assign, DIJKSTRA),
    "access": Job(
        f"access {CITY} --to jobs {ROADS} --mode bike {MAP} {PAGE}", access, DIJKSTRA, True
    ),
    "simulate papers": Job(f"simulate {PLACES} --model d-epr {RUN} {MAP}", simulate),
    "simulate dataset": Job(
        f"simulate {PLACES} --model d-epr {RUN} --hours 168 --dataset run", simulate
    ),
    "simulate outline": Job(f"simulate country.gpkg {DAILY} {MAP} {PAGE}", simulate, None, True),
    "simulate counts": Job(
        f"simulate {CITY} {DAILY} --presence p.csv --od od.csv --mixing m.parquet", simulate
    ),
    "simulate plans": Job(f"simulate {CITY} {DAILY} --hours 24 --output plans.xml.gz", simulate),
    "simulate roads": Job(f"simulate {CITY} {DAILY} {ROADS} {BUSES} {MAP}", simulate, DIJKSTRA),
    "simulate tuned": Job(
        f"simulate {CITY} {DAILY} --hours 24 {ROADS} --traffic-counts counts.csv {MAP}",
        tuned,
        DIJKSTRA,
    ),
    "what-if lockdown": Job(
        f"what-if zones.gpkg lockdown.toml {COUNTED} {RUN} {MAP} {PAGE}", what_if, in_plugin=True
    ),
    "what-if roads": Job(
        f"what-if zones.gpkg growth.toml {COUNTED} {RUN} --hours 24 {ROADS} {MAP}",
        what_if,
        DIJKSTRA,
    ),
    "analyze calls": Job(f"analyze records.csv {MAP} {PAGE}", analyze, SORT, in_plugin=True),
    "analyze gps": Job(f"analyze gps.csv {MAP}", analyze),
    "invasion": Job(f"invasion records.csv {TABLE}", invasion, SORT),
    "fit records": Job("fit records.csv --output model.json", fit, SORT, in_plugin=True),
    "fit survey": Job(f"fit {SURVEY} --output model.json", fit),
    "compare records": Job(f"compare records.csv --model d-epr {PAGE}", compare, SORT, True),
    "compare survey": Job(f"compare {SURVEY} {DAILY} {PAGE}", compare),
    "publish": Job(
        "publish records.csv --zones districts.gpkg --epsilon 1 --output open", publish, SORT
    ),
    "flows counted": Job(f"flows records.csv {TABLE}", count_flows, MOVES, in_plugin=True),
    "flows fitted": Job(f"flows commuters.csv --zones {CITY} --model gravity {MAP}", fit_flows),
    "flows gravity": Job(f"flows {PLACES} --model gravity --sample {TABLE}", model_flows, PULLS),
    "flows radiation": Job(
        f"flows {PLACES} --model radiation --sample {TABLE}", model_flows, PULLS
    ),
}
