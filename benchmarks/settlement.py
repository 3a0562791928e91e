"""A country from its outline alone: how long it takes, and how well its homes match real counts.

python benchmarks/settlement.py DATA [speed] [outlines] [finer] [cells]

DATA holds these public files, whose sources docs/territories.md credits:

settlement/outlines.gpkg    the outlines, each with a name
settlement/cells.csv.gz     country, lon, lat and population, at the middle of each cell
settlement/liechtenstein*   an outline, an extract of 2015, and 1 km census cells with a population
sao_miguel/                 the municipalities, and GPW's raster of counts
us_census/                  the outline of the United States
"""

import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from harness import GEOMOB, SAMPLE_DATA, run_process, sample, show

import geomob

AGENTS, CELLS_PER_DEGREE, REPEATS = 300_000, 12, 3


def homes(zones, **inputs):
    visits = geomob.simulate(zones, "daily", agents=AGENTS, hours=0.01, seed=1, **inputs)
    return visits.drop_duplicates("user")


def in_right_cell(cell_of_home, real):
    """Add up, over the cells, the smaller of the real and the simulated share of the people."""
    found = pd.Series(cell_of_home).value_counts(normalize=True, dropna=False)
    return np.minimum(found.reindex(real.index, fill_value=0), real / real.sum()).sum()


def cell_of(points):
    column, row = np.floor(points[["lon", "lat"]].to_numpy().T * CELLS_PER_DEGREE).astype(int)
    return column * 360 * CELLS_PER_DEGREE + row


def outlines(data):
    shapes = gpd.read_file(data / "settlement/outlines.gpkg")
    cells, scores = pd.read_csv(data / "settlement/cells.csv.gz"), []
    for name, outline in shapes.groupby("name", sort=False):
        own = cells[cells["country"] == name]
        real = own["population"].groupby(cell_of(own)).sum()
        found = homes(outline[["geometry"]])
        even = homes(outline[["geometry"]].assign(relevance=real.sum()), spread="even")
        scores.append(in_right_cell(cell_of(found), real))
        show(f"{name}: share of homes in the right cell", scores[-1], at_least=0.55)
        show("  spread evenly", in_right_cell(cell_of(even), real))
        show("  estimated people, over the real", found["represents"].sum() / real.sum())
    show("Mean share", np.mean(scores), at_least=0.72)


def finer(data):
    import rasterio

    outline = geomob.read_tessellation(data / "settlement/liechtenstein.geojson")[["geometry"]]
    census = gpd.read_file(data / "settlement/liechtenstein_census.gpkg")
    counted = outline.assign(relevance=census["population"].sum())
    for name, inputs, target in (
        ("spread evenly", {"spread": "even"}, None),
        ("by the picture", {}, None),
        ("by its streets", {"roads": data / "settlement/liechtenstein.osm.pbf"}, 0.8),
    ):
        cells = geomob.find_zones(homes(counted, **inputs), census)
        score = in_right_cell(cells, census["population"])
        show(f"Liechtenstein's 1 km cells, {name}", score, at_least=target)

    file = data / "sao_miguel/gpw_v411_2020_count_2020.tif"
    zones = geomob.add_relevance(geomob.read_tessellation(data / "sao_miguel/concelhos.gpkg"), file)
    with rasterio.open(file) as raster:
        people, transform = raster.read(1, masked=True).filled(0), raster.transform
    for name, inputs, target in (
        ("spread evenly", {"spread": "even"}, None),
        ("by the picture", {}, None),
        ("by its raster", {"population": file}, 0.93),
    ):
        found = homes(zones, **inputs)
        row, column = np.array(rasterio.transform.rowcol(transform, found["lon"], found["lat"]))
        score = in_right_cell(row * people.shape[1] + column, pd.Series(people.ravel()))
        show(f"São Miguel's pixels, {name}", score, at_least=target)


def cost_of(*command):
    """Return a command's seconds on the clock and on the processors, and its peak GB."""
    before = sum(os.times()[2:4])
    seconds, gigabytes = run_process(*command)
    return seconds, sum(os.times()[2:4]) - before, gigabytes


def speed(data):
    countries = data / "settlement/outlines.gpkg"
    territories = {
        "Tuscany": [SAMPLE_DATA / "tuscany.shp", "--relevance", "population"],
        "Egypt": [countries, "--where", "name = 'Egypt'"],
        "Italy": [countries, "--where", "name = 'Italy'"],
        "The United States": [data / "us_census/cb_2018_us_nation_5m.zip"],
    }
    with tempfile.TemporaryDirectory() as folder:
        week = ["--model", "daily", "--seed", "1", "-o", Path(folder, "week.gpkg"), "--overwrite"]
        runs = [
            [cost_of(*GEOMOB, "simulate", *own, *week) for own in territories.values()]
            for _ in range(REPEATS)
        ]
    least, peaks = np.min(runs, axis=0), np.max(runs, axis=0)[:, 2]
    for name, (seconds, cpu, _), peak in zip(territories, least, peaks, strict=True):
        show(f"{name}, to a mapped week: seconds", seconds)
        show("  CPU seconds", cpu)
        target = 2 if name in ("Egypt", "Italy") else None
        show("  times Tuscany's", cpu / least[0, 1], at_most=target)
        show("  peak GB", peak, at_most=2)


def cells(_):
    regions = sample("italy_regions.shp")
    grid = geomob.tessellate(regions, size_km=2, spread="even")
    for name, work in {
        "tessellate": lambda spread: geomob.tessellate(regions, size_km=2, spread=spread),
        "add_relevance": lambda spread: geomob.add_relevance(grid, regions, spread=spread),
    }.items():
        for spread in ("settled", "even"):
            began = time.process_time()
            work(spread)
            took = time.process_time() - began
            show(f"{name}, Italy's regions to {len(grid):,} cells, {spread}: CPU seconds", took)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (speed, outlines, finer, cells)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
