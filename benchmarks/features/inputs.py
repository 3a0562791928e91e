"""The inputs at one size. Each is made when it is first asked for."""

from functools import cached_property

import geopandas as gpd
import pyarrow as pa
import pyarrow.csv
import shapely

import geomob
from features import land, people

SIZES = {"small": 0.1, "usual": 1, "tenfold": 10}
USUAL = {
    "places": 1_200,
    "cells": 10_000,
    "zones": 100,
    "junctions": 3_000,
    "counts": 100,
    "agents": 5_000,
    "records": 100_000,
    "respondents": 2_000,
}


class Inputs:
    def __init__(self, folder, size):
        self.folder = folder / size
        self.folder.mkdir()
        self.many = {name: round(count * SIZES[size]) for name, count in USUAL.items()}

    def file(self, name):
        """Return the path of the table that this name begins with, in the format that ends it."""
        path = self.folder / name
        if path.exists():
            return path
        if name == "buses.zip":
            land.write_timetable(path, self.junctions)
        elif name == "streets.osm":
            path.write_text(land.openstreetmap(self.junctions))
        elif name == "growth.toml":
            scenario, road = land.growth(self.junctions)
            path.write_text(scenario)
            road.to_file(self.folder / "bypass.gpkg")
        elif name == "lockdown.toml":
            path.write_text('[[change]]\nkind = "stay_home"\nshare = 0.8\n')
        elif path.suffix == ".gpkg":
            getattr(self, path.stem).to_file(path, VERSION="1.3")  # for an older QGIS
        elif path.suffix == ".parquet":
            getattr(self, path.stem).to_parquet(path)
        else:
            table = pa.Table.from_pandas(getattr(self, path.stem), preserve_index=False)
            pyarrow.csv.write_csv(table, path)
        return path

    @cached_property
    def country(self):
        return land.country()

    @property
    def cell_km(self):
        return round((self.country.area.sum() / self.many["cells"]) ** 0.5 / 1000, 2)

    @cached_property
    def places(self):
        return land.places(self.many["places"])

    @cached_property
    def districts(self):
        """Polygons around the places, of which there are a tenth as many."""
        seeds = self.places[::10]
        points = gpd.GeoSeries.from_xy(seeds["lon"], seeds["lat"], crs=4326).to_crs(land.CRS)
        outline = self.country.geometry[0]
        cells = points.voronoi_polygons(extend_to=outline).intersection(outline)
        columns = {"id": range(len(cells)), "population": seeds["population"].to_numpy()}
        return gpd.GeoDataFrame(columns, geometry=cells)

    @cached_property
    def junctions(self):
        return land.junctions(self.many["junctions"])

    @cached_property
    def streets(self):
        return land.streets(self.junctions)

    @cached_property
    def zones(self):
        return land.zones(self.junctions, self.many["zones"])

    @cached_property
    def links(self):
        return land.links(self.streets)

    @cached_property
    def counts(self):
        return land.counts(self.streets, self.many["counts"])

    @cached_property
    def demand(self):
        """An hour's vehicles between some of the main streets' junctions."""
        main = self.streets.query("highway != 'residential'")["a"].drop_duplicates()
        ends = main.sample(self.many["zones"], random_state=1).to_numpy()
        points = self.junctions.reshape(-1, 2)[ends]
        return people.flows(ends, points, 3 * self.many["junctions"])

    @cached_property
    def commuters(self):
        points = shapely.get_coordinates(self.zones.centroid)
        return people.flows(self.zones["id"].to_numpy(), points, self.zones["jobs"].sum())

    @cached_property
    def records(self):
        return people.records(self.places, self.many["records"])

    @cached_property
    def trips(self):
        return people.trips(self.records)

    @cached_property
    def gps(self):
        return people.gps_log(self.places, self.many["records"])

    @cached_property
    def history(self):
        return people.one_history(self.many["records"] // 10)

    @cached_property
    def diaries(self):
        return people.survey(self.many["respondents"])[0]

    @cached_property
    def respondents(self):
        return people.survey(self.many["respondents"])[1]

    # The rest are as geomob holds them, for the calls that start from memory.

    def tessellation(self, name):
        return geomob.read_tessellation(self.file(name), id="id", relevance="population")

    @cached_property
    def towns(self):
        return self.tessellation("places.csv")

    @cached_property
    def city(self):
        return self.tessellation("zones.gpkg")

    @cached_property
    def areas(self):
        return self.tessellation("districts.gpkg")

    @cached_property
    def visits(self):
        return geomob.prepare(geomob.read_visits(self.file("records.parquet")))

    @cached_property
    def their_visits(self):
        """The same under fastmob's names."""
        names = {"user": "uid", "time": "datetime", "lon": "lng", "location": "location_id"}
        return self.records.sort_values(["user", "time"], ignore_index=True).rename(columns=names)

    @cached_property
    def analysis(self):
        return geomob.analyze(self.visits)

    @cached_property
    def region(self):
        return geomob.Region(self.city, roads=self.file("streets.gpkg"))

    @cached_property
    def days(self):
        return geomob.simulate(self.region, "daily", agents=self.many["agents"], hours=24, seed=1)

    @cached_property
    def traffic(self):
        return geomob.road_traffic(self.days, self.region)
