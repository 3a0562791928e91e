"""The algorithms that read observed records."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from .command import Command
from .dialog import AUTOMATIC, COUNT, MAP, POINTS, POLYGONS, TABLE, TABLES
from .shared_boxes import MODELS, SAVED_MODEL, ask_for_roads


class _OnRecords(Command):
    def columns(self, **labels: str) -> None:
        for name, label in labels.items():
            self.box(name, f"{label}, if not found by its name")

    def classes(self) -> None:
        self.box("K", "Top locations, k")
        self.box("METHOD", "Split by")
        self.box("WEIGHT", "Rank locations by")

    def min_people(self) -> None:
        self.box("MIN_PEOPLE", "Fewest people behind each count (5 is fit to share)")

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
        "The map names people and holds their tracks, unless you ask for at least 5 people behind "
        "each count. The report is made to be passed around."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records()
        self.classes()
        self.min_people()
        self.box("RISK", "Measure how easily people can be picked out")
        self.box("KNOWN", "Visits that are known of a person")
        self.advanced("KNOWN")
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
        self.records_or_survey(*MODELS["all"])
        self.file(*SAVED_MODEL)
        self.layer("BOUNDARY", "Boundary to stay inside", POLYGONS)
        self.advanced("BOUNDARY")
        self.classes()
        self.min_people()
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
        self.records_or_survey(*MODELS["fitted"])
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
        ask_for_roads(self)
        self.columns(ORIGIN="Origin", DESTINATION="Destination", FLOW="Number of trips")
        self.box("CONSTRAINT", "Gravity's constraint")
        self.box("DECAY", "Gravity's decay")
        self.box("EVERY", "Slices of time, such as 1h or 1D")
        self.box("OCCUPANCY", "Count the people in each zone, not trips")
        self.box("BY_MODE", "Count each mode apart, in a table")
        self.advanced("USER", "TIME", "LOCATION", "ORIGIN", "DESTINATION", "FLOW")
        self.advanced("CONSTRAINT", "DECAY", "EVERY", "OCCUPANCY", "BY_MODE")
        self.min_people()
        self.output("Flows", MAP, TABLE)

    def reading_flags(self, name: str, parameters: Any) -> set[str]:
        # A trip has two ends, so the point that QGIS draws for it is not what geomob should read.
        return super().reading_flags(name, parameters) & {"layer"}

    def amend(self, given: dict[str, Any]) -> None:
        if "INPUT" not in given:
            if not {"ZONES", "MODEL"} <= given.keys():
                raise QgsProcessingException("Choose records to count, or zones and a model.")
            given["INPUT"] = given.pop("ZONES")
