"""Invented land: a country with places, and a city with zones, streets and buses."""

import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

CRS, MIDDLE = 32631, np.array([500_000, 5_200_000])  # far from any sea
BLOCK_METRES, COUNTRY_METRES = 200, 200_000
CLASSES = {16: "primary", 8: "secondary", 4: "tertiary"}  # of every so many streets


def degrees(metres):
    points = gpd.GeoSeries(shapely.points(metres), crs=CRS).to_crs(4326)
    return points.x.to_numpy().round(6), points.y.to_numpy().round(6)


def country():
    """Return an outline with a ragged border of 5,000 corners."""
    angles, waves = np.linspace(0, 2 * np.pi, 5000, endpoint=False), np.arange(2, 400)
    phases = np.random.default_rng(1).uniform(0, 2 * np.pi, len(waves))
    radii = COUNTRY_METRES * (1 + 0.15 * np.sin(np.outer(angles, waves) + phases) @ (1 / waves))
    corners = MIDDLE + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return gpd.GeoDataFrame(geometry=[shapely.Polygon(corners)], crs=CRS)


def places(count):
    """Return towns that gather in districts, with a long tail of sizes."""
    rng = np.random.default_rng(2)
    districts = rng.uniform(-0.5, 0.5, (40, 2))
    spots = rng.choice(districts, count) + rng.normal(0, 0.06, (count, 2))
    lon, lat = degrees(MIDDLE + COUNTRY_METRES * spots)
    people = rng.lognormal(7, 1.3, count).astype(int) + 1
    return pd.DataFrame({"id": range(count), "lon": lon, "lat": lat, "population": people})


def junctions(count):
    """Return a square of crooked blocks, as an array of rows, columns and metres."""
    steps = BLOCK_METRES * (np.arange(side := round(count**0.5)) - side / 2)
    square = MIDDLE + np.stack(np.meshgrid(steps, steps), axis=-1)
    return square + np.random.default_rng(3).uniform(-50, 50, square.shape)


def _blocks(nodes):
    """Return the two junctions and the class of each street's blocks. A few are missing."""
    numbers = np.arange(len(nodes) ** 2).reshape(len(nodes), -1)
    streets = np.concatenate([numbers, numbers.T])
    street = np.tile(np.arange(len(nodes)), 2).repeat(len(nodes) - 1)
    highway = np.select([street % every == 0 for every in CLASSES], CLASSES.values(), "residential")
    blocks = pd.DataFrame({"a": streets[:, :-1].ravel(), "b": streets[:, 1:].ravel()})
    is_built = np.random.default_rng(4).random(len(blocks)) < 0.6
    return blocks.assign(highway=highway)[is_built | (highway != "residential")]


def streets(nodes):
    blocks, flat = _blocks(nodes), nodes.reshape(-1, 2)
    a, b = flat[blocks["a"]], flat[blocks["b"]]
    bends = (a + b) / 2 + np.random.default_rng(5).uniform(-15, 15, a.shape)
    lines = shapely.linestrings(np.stack([a, bends, b], axis=1))
    return gpd.GeoDataFrame(blocks, geometry=lines, crs=CRS).reset_index(drop=True)


def openstreetmap(nodes):
    """Return the same streets as OpenStreetMap's XML."""
    points = enumerate(zip(*degrees(nodes.reshape(-1, 2)), strict=True), 1)
    lines = [f'<node id="{id}" lon="{lon}" lat="{lat}"/>' for id, (lon, lat) in points]
    lines += [
        f'<way id="{id + 1}"><nd ref="{a + 1}"/><nd ref="{b + 1}"/>'
        f'<tag k="highway" v="{highway}"/></way>'
        for id, a, b, highway in _blocks(nodes).itertuples()
    ]
    return "\n".join(['<?xml version="1.0"?>', '<osm version="0.6">', *lines, "</osm>"])


def zones(nodes, count):
    """Return Voronoi cells over the streets, with ten people for each junction."""
    rng, low, high = np.random.default_rng(6), nodes[0, 0], nodes[-1, -1]
    seeds = shapely.multipoints(low + (high - low) * rng.beta(2, 2, (count, 2)))
    city = shapely.box(*low, *high)
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=city))
    cells = shapely.segmentize(shapely.intersection(cells, city), 100)
    people, jobs = rng.lognormal(0, [[0.5], [1.2]], (2, count))
    columns = {
        "id": range(count),
        "population": (10 * len(nodes) ** 2 * people / people.sum()).round(),
        "jobs": (4 * len(nodes) ** 2 * jobs / jobs.sum()).round(),
    }
    return gpd.GeoDataFrame(columns, geometry=cells, crs=CRS)


def links(streets):
    """Return both directions of each street, as `assign_traffic` takes them."""
    is_minor = streets["highway"] == "residential"
    one_way = pd.DataFrame({"from_node": streets["a"], "to_node": streets["b"]}).assign(
        minutes=0.06 * streets.length / np.where(is_minor, 30, 50),
        capacity=np.where(is_minor, 400, 1200),
    )
    back = one_way.rename(columns={"from_node": "to_node", "to_node": "from_node"})
    return pd.concat([one_way, back], ignore_index=True)


def counts(streets, count):
    """Return counts of vehicles on the main streets."""
    sites = streets.query("highway != 'residential'").sample(count, random_state=7)
    lon, lat = degrees(shapely.get_coordinates(sites.interpolate(0.4, normalized=True)))
    vehicles = np.random.default_rng(7).lognormal(7.5, 0.5, count).round()
    return pd.DataFrame({"lon": lon, "lat": lat, "count": vehicles})


def write_timetable(path, nodes):
    """Write a GTFS feed with a bus along each primary street, every quarter of an hour."""
    numbers = np.arange(len(nodes) ** 2).reshape(len(nodes), -1)
    lines = np.concatenate([numbers[::16, ::2], numbers.T[::16, ::2]])
    lines = np.concatenate([lines, lines[:, ::-1]])
    line, leaves = np.indices((len(lines), 64)).reshape(2, -1)
    trip, call = np.indices((len(line), lines.shape[1])).reshape(2, -1)
    minute = 360 + 15 * leaves[trip] + line[trip] % 15 + call
    clock = [f"{own // 60:02}:{own % 60:02}:00" for own in minute]
    stops = np.unique(lines)
    lon, lat = degrees(nodes.reshape(-1, 2)[stops])
    days = "monday tuesday wednesday thursday friday saturday sunday"
    tables = {
        "agency": {"agency_name": ["Buses"], "agency_timezone": "Europe/Paris"},
        "calendar": {"service_id": [1], "start_date": 20250101, "end_date": 20251231}
        | dict.fromkeys(days.split(), 1),
        "routes": {"route_id": range(len(lines)), "route_type": 3},
        "stops": {"stop_id": stops, "stop_lon": lon, "stop_lat": lat},
        "trips": {"route_id": line, "service_id": 1, "trip_id": range(len(line))},
        "stop_times": {"trip_id": trip, "stop_id": lines[line[trip], call], "stop_sequence": call}
        | dict.fromkeys(["arrival_time", "departure_time"], clock),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as feed:
        for name, columns in tables.items():
            feed.writestr(f"{name}.txt", pd.DataFrame(columns).to_csv(index=False))


def growth(nodes):
    """Return a scenario of new homes in the middle, and the new road that it names."""
    (lon,), (lat,) = degrees([MIDDLE])
    scenario = f"""
        [[change]]
        kind = "new_homes"
        people = {len(nodes) ** 2 // 5}
        lon = {lon}
        lat = {lat}
        [[change]]
        kind = "new_roads"
        lines = "bypass.gpkg"
        kmh = 90
    """
    far = 4 * (len(nodes) // 6)
    road = shapely.LineString([nodes[4, 4], nodes[far, far]])
    return scenario, gpd.GeoDataFrame(geometry=[road], crs=CRS)
