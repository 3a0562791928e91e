"""The algorithms: one for each command."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from .command import Command
from .dialog import AUTOMATIC, COUNT, DRIVING, LINES, MAP, POINTS, POLYGONS, TABLE, TABLES

_MODELS = json.loads(Path(__file__).with_name("models.json").read_text(encoding="utf-8"))
_SAVED_MODEL = "MODEL_FILE", "Or a model from Fit", "JSON (*.json)"
_SCENARIOS = "TOML (*.toml)"


class Tessellate(Command):
    help = (
        "Cuts polygons into cells of true ground size, and gives them a population.\n"
        "The population comes from a field of the boundary, a layer of points or polygons, or a "
        "GeoTIFF of counts. A polygon's count is shared among its cells by where people live. With "
        "no count, cells get an estimate from GeoNames, or their area if the spread is even.\n"
        "For Voronoi cells, choose a layer of towers or places."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.layer("INPUT", "Boundary", POLYGONS, optional=False)
        self.box("SHAPE", "Shape", "square")
        self.box("SIZE_KM", "Cell width (km)")
        self.layer("POINTS", "Points, for Voronoi cells", POINTS)
        self.field("RELEVANCE", "Population: a field of the boundary", "INPUT", numeric=True)
        self.field("POINTS_RELEVANCE", "Or a field of the points", "POINTS", numeric=True)
        _ask_for_population(self, "Or a population layer")
        self.output("Cells", MAP)

    def amend(self, given: dict[str, Any]) -> None:
        if "POINTS" in given and given["SHAPE"] == "square":
            del given["SHAPE"]  # That is only the default, and points mean Voronoi cells.


def _ask_for_population(dialog: Command, label: str) -> None:
    dialog.layer("POPULATION", label, POINTS, POLYGONS)
    dialog.field("COLUMN", "Its field of counts", "POPULATION", numeric=True)
    dialog.file("POPULATION_FILE", "Or a population raster", "GeoTIFF (*.tif *.tiff)")
    dialog.box("SPREAD", "How people are spread within a polygon")


def _ask_for_roads(dialog: Command, use: str = "", or_times: bool = True) -> None:
    dialog.layer("ROADS", f"Roads{use}", LINES)
    dialog.file("ROADS_FILE", "Or roads from OpenStreetMap", "OpenStreetMap (*.pbf *.osm)")
    if or_times:
        dialog.box("TRAVEL_TIMES", "Or a table of travel times")
        dialog.box("TRAVEL_TIMES_UNIT", "Their unit")
        dialog.advanced("TRAVEL_TIMES_UNIT")
    for name, label in (("SPEED", "speed"), ("ROAD_CLASS", "class"), ("ONEWAY", "one-way field")):
        dialog.field(name, f"The roads' {label}, if not found by its name", "ROADS")
        dialog.advanced(name)
    dialog.box("SPEED_UNIT", "The unit of the roads' speeds")
    dialog.box("ONEWAY_CODES", "What one-way codes F, T and N are")
    dialog.advanced("SPEED_UNIT", "ONEWAY_CODES")


class TravelTimes(Command):
    help = (
        "Finds the minutes and kilometres between all pairs of zones. The roads are a layer "
        "of lines with a speed or a class, or an OpenStreetMap extract.\n"
        "With a mode, the times are from door to door. Transit needs its agencies' GTFS feeds, "
        "and a departure.\n"
        "Simulate, What if and Flows can take the table in place of the roads. Choose the same "
        "zone id there as here."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.layer("INPUT", "Zones or places", POLYGONS, POINTS, optional=False)
        self.box("ID", "Zone id")
        _ask_for_roads(self, or_times=False)
        self.box("MODE", "Mode, for times from door to door", unset=DRIVING)
        self.box("TRANSIT", "GTFS feeds, for transit")
        self.box("DEPART", "Departure, for transit, such as 08:00 or 2024-05-13 08:00")
        self.output("Travel times", TABLE)


class _OnZones(Command):
    def settings(self, *models: str) -> None:
        self.layer("INPUT", "An outline, zones or places", POLYGONS, POINTS, optional=False)
        self.field("RELEVANCE", "Relevance, such as population", "INPUT", numeric=True)
        _ask_for_population(self, "A population layer")
        self.box("ID", "Zone id")
        self.menu("MODEL", "Model", *models)
        self.file(*_SAVED_MODEL)
        daily = ", for daily" if len(models) > 1 else ""
        usual = "1,000 (up to 100,000 for daily)" if daily else "up to 100,000"
        self.box("AGENTS", f"People, if not {usual}")
        self.box("HOURS", f"Hours, if not {'2,160 (168 for daily)' if daily else 168}")
        # As text, because QGIS's box for whole numbers holds only nine digits.
        self.text("SEED", "Seed, to repeat a run")
        self.box("JOBS", f"Jobs{daily}")
        self.box("ATTRACTION", f"What draws other trips{daily}")
        self.layer("SCHOOLS", f"Schools{daily}", POINTS)
        self.box("COMMUTING", f"Flows from home to work{daily}")
        self.box("CARS", f"Cars in each zone{daily}")
        self.box("CARS_PER_PERSON", f"Cars per person{daily}")
        self.box("MODE_SHARES", f"Shares of trips{daily}, such as car=0.4,transit=0.2")
        _ask_for_roads(self, daily)
        self.box("TRANSIT", f"Public transport's GTFS feeds{daily}")
        self.box("START_TIME", "Start, if not 2025-01-06T00:00")
        self.box("TIMEZONE", f"Time zone{daily}, if not each home's own")
        self.advanced("START_TIME", "TIMEZONE")
        self.layer("BOUNDARY", "Boundary to stay inside", POLYGONS)
        for name, flag in self.command_flags().items():
            if flag["is_of_region"] and self.parameterDefinition(name) is None:
                self.box(name, flag["help"].split(". ")[0].rstrip("."))


class Simulate(_OnZones):
    help = (
        "Simulates people moving among zones or places, and maps their homes, flows and tracks.\n"
        "A country's outline is enough: its people are then estimated from GeoNames, and the map "
        "has cells and the names of towns. A field, a population layer or a raster does better.\n"
        "d-epr is drawn to zones by their relevance, such as population; cells from Tessellate "
        "have one already. s-epr jumps anywhere inside the polygons, and epr anywhere at all. "
        "collective makes its own relevance, and mixed has people who differ.\n"
        "daily gives residents, who sleep at home and go to work. Its relevance is the population, "
        "and its map shows each zone's people at night and at midday, and their trips by mode.\n"
        "The last three outputs are tables of counts, which are written only if you name them.\n"
        "To play the tracks, switch on visits or trips and open the Temporal Controller."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.settings(*_MODELS["all"])
        self.file("SCENARIO", "A scenario, for daily", _SCENARIOS)
        self.box("EVERY", "The counts' slices of time, such as 1h or 1D")
        self.box("WITHIN_ZONES", "Count the trips within one zone too")
        self.box("BY_MODE", "Count the trips between zones by mode, for daily")
        self.advanced("EVERY", "WITHIN_ZONES", "BY_MODE")
        self.output("Simulation", MAP, TABLE, optional=True)
        self.destination("PRESENCE", "People in each zone", TABLE)
        self.destination("OD", "Trips between zones", TABLE)
        self.destination("MIXING", "Residents of each zone in each zone", TABLE)


class WhatIf(_OnZones):
    help = (
        "Lets the same residents live with and without a scenario, such as a lockdown or a new "
        "factory, and maps the difference. The relevance is the population. With a bare outline, "
        "that is estimated from GeoNames.\n"
        "Red is more and blue is fewer. Grey cannot be told from noise, and shrinks as you "
        "simulate more people."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.file("SCENARIO", "Scenario", _SCENARIOS)
        self.settings("daily")
        self.map_and_report("Differences")


class _OnRecords(Command):
    def columns(self, **labels: str) -> None:
        for name, label in labels.items():
            self.box(name, f"{label}, if not found by its name")

    def classes(self) -> None:
        self.box("K", "Top locations, k")
        self.box("METHOD", "Split by")
        self.box("WEIGHT", "Rank locations by")

    def records(self, label: str = "Records") -> None:
        self.layer("INPUT", label, TABLES)
        self.file("INPUT_FILE", "Or a file of them, which QGIS need not load")
        self.columns(USER="Person", TIME="Time", LOCATION="Tower or venue id")
        self.layer("ZONES", "Zones, instead of the records' own locations", POLYGONS, POINTS)
        self.field("RELEVANCE", "Their population", "ZONES", numeric=True)
        self.field("ID", "Their id", "ZONES")
        self.box("TIME_FORMAT", "Time format, such as dayfirst")
        self.box("TIMEZONE", "Time zone, such as Europe/Rome")
        self.advanced("TIME_FORMAT", "TIMEZONE")

    def records_or_survey(self, *models: str) -> None:
        self.records("Records, or a survey's trips")
        self.box("PEOPLE", "The survey's people")
        self.menu("MODEL", "Model", AUTOMATIC, *models)

    def reading_flags(self, name: str, parameters: Any) -> set[str]:
        if name != "INPUT":
            return super().reading_flags(name, parameters)
        # A survey's flags would apply to both of its tables.
        return set() if parameters.get("PEOPLE") else {"layer", "lon", "lat", "crs"}


class Analyze(_OnRecords):
    help = (
        "Sorts the people in call, GPS or check-in records into returners, whose top k locations "
        "explain their range, and explorers. GPS logs are turned into stops first.\n"
        "The map names people and holds their tracks. The report does not, and is made to be "
        "passed around."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records()
        self.classes()
        self.map_and_report("Analysis")


class Compare(_OnRecords):
    help = (
        "Runs one agent for each observed person, and measures how near the model comes to the "
        "records. In the scores, 0 is best for rows that begin with ks.\n"
        "The map is red where the model has too many visits, and blue where too few.\n"
        "For a travel survey, choose its trips as the records, and its table of people too. Its "
        "result is a table of scores (.csv). The automatic model is daily for a survey, and "
        "otherwise d-epr."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records_or_survey(*_MODELS["all"])
        self.file(*_SAVED_MODEL)
        self.classes()
        self.map_and_report("Residuals, or scores")

    def amend(self, given: dict[str, Any]) -> None:
        # A survey has no map, which is what QGIS makes of a temporary output.
        if "PEOPLE" in given and Path(given.get("OUTPUT", "")).name == "OUTPUT.gpkg":
            given["OUTPUT"] = str(Path(given["OUTPUT"]).with_suffix(".csv"))


class Fit(_OnRecords):
    help = (
        "Fits a model to observed records, and saves it for Simulate, What if and Compare. The log "
        "describes the fitted model.\n"
        "For a travel survey, choose its trips as the records, and its table of people too. The "
        "automatic model is daily for a survey, and otherwise mixed."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records_or_survey(*_MODELS["fitted"])
        self.file("MODEL_FILE", "Or a saved model to start from", "JSON (*.json)")
        self.output("Fitted model", "JSON (*.json)", shown=False)
        self.destination("PLACES", "Places to simulate among, which hide people's homes", MAP)


class Flows(_OnRecords):
    help = (
        "Counts the trips between zones in records, trips or an origin-destination table, and "
        "draws them as lines.\n"
        "With gravity or radiation, it fits that model to the counts, and the log has its scores. "
        "To model flows where you have no records, choose only the zones and their population.\n"
        "Slices of time, and the people in each zone, are written only as a table (.csv)."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records("Records, trips or flows")
        self.box("MODEL", "Count or model", unset=COUNT)
        _ask_for_roads(self)
        self.columns(ORIGIN="Origin", DESTINATION="Destination", FLOW="Number of trips")
        self.box("CONSTRAINT", "Gravity's constraint")
        self.box("DECAY", "Gravity's decay")
        self.box("EVERY", "Slices of time, such as 1h or 1D")
        self.box("OCCUPANCY", "Count the people in each zone, not trips")
        self.box("BY_MODE", "Count each mode apart, in a table")
        self.advanced("USER", "TIME", "LOCATION", "ORIGIN", "DESTINATION", "FLOW")
        self.advanced("CONSTRAINT", "DECAY", "EVERY", "OCCUPANCY", "BY_MODE")
        self.output("Flows", MAP, TABLE)

    def reading_flags(self, name: str, parameters: Any) -> set[str]:
        # A trip has two ends, so the point that QGIS draws for it is not what geomob should read.
        return super().reading_flags(name, parameters) & {"layer"}

    def amend(self, given: dict[str, Any]) -> None:
        if "INPUT" not in given:
            if not {"ZONES", "MODEL"} <= given.keys():
                raise QgsProcessingException("Choose records to count, or zones and a model.")
            given["INPUT"] = given.pop("ZONES")


ALGORITHMS = (Tessellate, TravelTimes, Simulate, WhatIf, Analyze, Compare, Fit, Flows)
