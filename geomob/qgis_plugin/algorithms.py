"""The algorithms: one for each command. Those here start from zones."""

from __future__ import annotations

from typing import Any

from .command import Command
from .dialog import DRIVING, MAP, PAGE, POINTS, POLYGONS, TABLE
from .on_records import Analyze, Compare, Fit, Flows
from .shared_boxes import MODELS, SAVED_MODEL, ask_for_population, ask_for_roads
from .study import Study

_DEPARTURE = "Departure, as 08:00 or 2024-05-13 08:00"
_DRAWING = (
    "The scenario is a file, or layers that you have drawn, or both. Draw new roads as lines, a "
    "site as a point or a polygon, and a line's stops as points in order. You need not save them."
)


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
        ask_for_population(self, "Or a population layer")
        self.output("Cells", MAP)

    def amend(self, given: dict[str, Any]) -> None:
        if "POINTS" in given and given["SHAPE"] == "square":
            del given["SHAPE"]  # That is only the default, and points mean Voronoi cells.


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
        ask_for_roads(self, or_times=False)
        self.box("MODE", "Mode, for times from door to door", unset=DRIVING)
        self.box("TRANSIT", "GTFS feeds, for transit")
        self.box("DEPART", _DEPARTURE)
        self.field(
            "RELEVANCE", "Population, for the traffic that a car meets", "INPUT", numeric=True
        )
        self.output("Travel times", TABLE)


class _OnZones(Study):
    def ask_for_the_rest(self) -> None:
        """Give a box to each input of the region that has none yet."""
        for name, flag in self.command_flags().items():
            if flag["is_of_region"] and self.parameterDefinition(name) is None:
                self.box(name, flag["help"].split(". ")[0].rstrip("."))

    def zones(self) -> None:
        self.layer("INPUT", "An outline, zones or places", POLYGONS, POINTS, optional=False)
        self.field("RELEVANCE", "Relevance, such as population", "INPUT", numeric=True)

    def settings(self, *models: str) -> None:
        ask_for_population(self, "A population layer")
        self.box("ID", "Zone id")
        self.menu("MODEL", "Model", *models)
        self.file(*SAVED_MODEL)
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
        self.box("MODE_SHARES", "Shares of trips, as car=0.4,transit=0.2")
        ask_for_roads(self, daily)
        self.box("TRANSIT", f"Public transport's GTFS feeds{daily}")
        self.layer("GATEWAYS", f"Gateways, where roads leave{daily}", POINTS)
        self.box("START_TIME", "Start, if not 2025-01-06T00:00")
        self.box("TIMEZONE", f"Time zone{daily}, if not each home's own")
        self.advanced("CARS_PER_PERSON", "MODE_SHARES", "GATEWAYS", "START_TIME", "TIMEZONE")
        self.layer("BOUNDARY", "Boundary to stay inside", POLYGONS)
        self.ask_for_the_rest()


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
        "The report and the three tables of counts are written only if you name them.\n"
        "To play the tracks, switch on visits or trips and open the Temporal Controller."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.zones()
        self.settings(*MODELS["all"])
        self.layer("TRAFFIC_COUNTS", "Traffic counts to tune to, for daily", POINTS)
        self.field("TRAFFIC_COUNTS_COUNT", "Their vehicles a day", "TRAFFIC_COUNTS", numeric=True)
        self.ask_for_scenario("A scenario, for daily", folded=True)
        self.box("EVERY", "The counts' slices of time, such as 1h or 1D")
        self.box("WITHIN_ZONES", "Count the trips within one zone too")
        self.box("BY_MODE", "Count the trips between zones by mode, for daily")
        self.advanced("TRAFFIC_COUNTS", "TRAFFIC_COUNTS_COUNT", "EVERY", "WITHIN_ZONES", "BY_MODE")
        self.output("Simulation", MAP, TABLE, optional=True)
        self.destination("REPORT", "Report", PAGE)
        self.destination("PRESENCE", "People in each zone", TABLE)
        self.destination("OD", "Trips between zones", TABLE)
        self.destination("MIXING", "Residents of each zone in each zone", TABLE)
        self.ask_to_keep()


class WhatIf(_OnZones):
    help = (
        "Lets the same residents live with and without a scenario, such as a lockdown or a new "
        "factory, and maps the difference. The relevance is the population. With a bare outline, "
        "that is estimated from GeoNames.\n"
        f"{_DRAWING}\n"
        "Red is more and blue is fewer. Grey cannot be told from noise, and shrinks as you "
        "simulate more people."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.zones()
        self.settings("daily")
        self.ask_for_scenario("A scenario's file")
        self.advanced("POPULATION", "COLUMN", "POPULATION_FILE", "SPREAD", "MODEL", "MODEL_FILE")
        self.advanced("ATTRACTION", "SCHOOLS", "COMMUTING", "CARS", "TRAVEL_TIMES", "BOUNDARY")
        self.map_and_report("Differences")
        self.ask_to_keep()


class Access(_OnZones):
    help = (
        "Counts what each zone can reach in some minutes from door to door, such as jobs or "
        "hospitals, and finds the time to the nearest. The relevance is the population.\n"
        "Transit needs its agencies' GTFS feeds, and a departure. The automatic mode is transit "
        "if there is a feed, and otherwise car.\n"
        f"With a scenario, it maps who gains and who loses. {_DRAWING}"
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.zones()
        self.box("ID", "Zone id")
        self.field("TO", "What to reach: a field of the zones", "INPUT", numeric=True)
        self.layer("TO_POINTS", "Or a layer of points", POINTS)
        self.field("AMOUNT", "Their amounts, if not 1 each", "TO_POINTS", numeric=True)
        self.box("MODE", "Mode")
        self.box("WITHIN_MINUTES", "Within (minutes)")
        ask_for_roads(self)
        self.box("TRANSIT", "Public transport's GTFS feeds")
        self.box("DEPART", _DEPARTURE)
        self.box("CARS", "Cars in each zone")
        self.ask_for_scenario("A scenario's file")
        self.box("HOURLY", "Also each hour of a span, as 06:00-22:00")
        ask_for_population(self, "A population layer")
        self.box("JOBS", "Jobs, for the traffic at the departure")
        self.advanced("HOURLY", "POPULATION", "COLUMN", "POPULATION_FILE", "JOBS", "TRAVEL_TIMES")
        self.ask_for_the_rest()
        self.map_and_report("Access")
        self.ask_to_keep()


ALGORITHMS = (Tessellate, TravelTimes, Simulate, WhatIf, Access, Analyze, Compare, Fit, Flows)
