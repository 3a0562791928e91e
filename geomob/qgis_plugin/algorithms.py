"""The five algorithms."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingParameterString

from .command import POINTS, POLYGONS, TABLES, Command

_MODELS = Path(__file__).with_name("models.txt").read_text(encoding="utf-8").split()
_SAVED_MODEL = "MODEL_FILE", "Or a model from geomob fit", "JSON (*.json)"
_SCENARIOS = "TOML (*.toml)"


class Tessellate(Command):
    help = (
        "Cuts polygons into cells of true ground size, and gives them a population.\n"
        "The population comes from a field of the boundary, a layer of points or polygons, or a "
        "GeoTIFF of counts. With none, a cell's relevance is its area.\n"
        "For Voronoi cells, choose a layer of towers or places."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.layer("INPUT", "Boundary", POLYGONS, optional=False)
        self.choice("SHAPE", "Shape", "square", "hexagon", "h3", "voronoi")
        self.number("SIZE_KM", "Cell width (km)", whole=False)
        self.layer("POINTS", "Points, for Voronoi cells", POINTS)
        self.field("RELEVANCE", "Population: a field of the boundary", "INPUT", numeric=True)
        self.field("POINTS_RELEVANCE", "Or a field of the points", "POINTS", numeric=True)
        self.layer("POPULATION", "Or a population layer", POINTS, POLYGONS)
        self.field("COLUMN", "Its field of counts", "POPULATION", numeric=True)
        self.file("POPULATION_FILE", "Or a population raster", "GeoTIFF (*.tif *.tiff)")
        self.outputs("Cells")


class _OnZones(Command):
    def settings(self, *models: str, agents: int = 1000) -> None:
        self.layer("INPUT", "Zones or places", POLYGONS, POINTS, optional=False)
        self.field("RELEVANCE", "Relevance, such as population", "INPUT", numeric=True)
        self.field("ID", "Zone id", "INPUT")
        self.choice("MODEL", "Model", *models)
        self.file(*_SAVED_MODEL)
        self.number("AGENTS", "People", agents)
        self.number("HOURS", "Hours, if not 2,160 (168 for daily)")
        self.field("JOBS", "Jobs, for daily", "INPUT")
        self.field("ATTRACTION", "What draws other trips, for daily", "INPUT")
        self.file("COMMUTING", "Flows from home to work, for daily")
        # As text, because QGIS's box for whole numbers holds only nine digits.
        self.addParameter(
            QgsProcessingParameterString("SEED", "Seed, to repeat a run", optional=True)
        )
        self.layer("BOUNDARY", "Boundary to stay inside", POLYGONS)


class Simulate(_OnZones):
    help = (
        "Simulates people moving among zones or places, and maps their homes, flows and tracks.\n"
        "d-epr is drawn to zones by their relevance, such as population; cells from Tessellate "
        "have one already. s-epr jumps anywhere inside the polygons, and epr anywhere at all. "
        "collective makes its own relevance, and mixed has people who differ.\n"
        "daily gives residents, who sleep at home and go to work. Its relevance is the population, "
        "and its map shows each zone's people at night and at midday.\n"
        "To play the tracks, switch on visits or trips and open the Temporal Controller."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.settings(*_MODELS)
        self.file("SCENARIO", "A scenario, for daily", _SCENARIOS)
        self.outputs("Simulation")


class WhatIf(_OnZones):
    help = (
        "Lets the same residents live with and without a scenario, such as a lockdown or a new "
        "factory, and maps the difference. The relevance is the population.\n"
        "Red is more and blue is fewer. Grey cannot be told from noise, and shrinks as you "
        "simulate more people."
    )
    positional = ("INPUT", "SCENARIO")

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.file("SCENARIO", "Scenario", _SCENARIOS)
        self.settings("daily", agents=100_000)
        self.outputs("Differences", report=True)


class _OnRecords(Command):
    def classes(self) -> None:
        self.number("K", "Top locations, k", 2)
        self.choice("METHOD", "Split by", "bisector", "svm", "em")
        self.choice("WEIGHT", "Rank locations by", "visits", "dwell")

    def records(self) -> None:
        self.layer("INPUT", "Records", TABLES)
        self.file("INPUT_FILE", "Or a file of records, which is quicker if large")
        for name, label in (
            ("USER", "Person"),
            ("TIME", "Time"),
            ("LOCATION", "Tower or venue id"),
        ):
            self.field(name, f"{label}, if not found by its name", "INPUT")
        self.layer("ZONES", "Zones, instead of the records' own locations", POLYGONS, POINTS)
        self.field("RELEVANCE", "Their population", "ZONES", numeric=True)
        self.advanced(
            QgsProcessingParameterString(
                "TIME_FORMAT", "Time format, such as dayfirst", optional=True
            )
        )
        self.advanced(
            QgsProcessingParameterString(
                "TIMEZONE", "Time zone, such as Europe/Rome", optional=True
            )
        )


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
        self.outputs("Analysis", report=True)


class Compare(_OnRecords):
    help = (
        "Runs one agent for each observed person, and measures how near the model comes to the "
        "records. In the scores, 0 is best for rows that begin with ks.\n"
        "The map is red where the model has too many visits, and blue where too few."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.records()
        self.choice("MODEL", "Model", *_MODELS)
        self.file(*_SAVED_MODEL)
        self.classes()
        self.outputs("Residuals", report=True)
