"""The boxes that several dialogs have."""

from __future__ import annotations

import json
from pathlib import Path

from .dialog import LINES, POINTS, POLYGONS, Dialog

MODELS = json.loads(Path(__file__).with_name("models.json").read_text(encoding="utf-8"))
SAVED_MODEL = "MODEL_FILE", "Or a model from Fit", "JSON (*.json)"


def ask_for_population(dialog: Dialog, label: str) -> None:
    dialog.layer("POPULATION", label, POINTS, POLYGONS)
    dialog.field("COLUMN", "Its field of counts", "POPULATION", numeric=True)
    dialog.file("POPULATION_FILE", "Or a population raster", "GeoTIFF (*.tif *.tiff)")
    if "SPREAD" in dialog.command_flags():
        dialog.box("SPREAD", "How people are spread within a polygon")


def ask_for_roads(dialog: Dialog, use: str = "", or_times: bool = True) -> None:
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
