"""Within a zone, homes follow a finer population, then the streets, then the picture."""

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer
from support import (
    KM_PER_DEGREE,
    at_sea,
    districts,
    geotiff,
    homes_of,
    km,
    lines,
    outline,
    places,
    polygons,
)

import geomob

ZONES = districts(A=(0, 0, 10, 10), B=(10, 0, 20, 10), relevance=[6000.0, 2000])
TOWN = 133.88, -23.70  # Alice Springs, which has only desert around it
DESERT = outline(133.5, -24, 134.3, -23.4, relevance=5000.0)


def bounds(west, south, east, north):
    return at_sea((west, south), (east, north)).ravel()


def share_in(homes, west, south, east, north):
    return (homes["x"].between(west, east) & homes["y"].between(south, north)).mean()


def sources(zones, **options):
    return geomob.simulate(zones, "daily", agents=1, hours=1, **options).attrs["homes"]


def streets(*paths):
    return lines(*paths, highway="residential")


def raster():
    """Three quarters of its people in A are in one pixel, and it has too many in B."""
    people = np.zeros((10, 20))
    people[8, 1], people[2, 7], people[4, 15] = 300, 100, 400
    return geotiff(people, bounds(0, 0, 20, 10))


def test_homes_follow_a_raster_and_the_zones_keep_their_counts():
    homes = homes_of(ZONES, population=raster())
    shares = [share_in(homes, x, y, x + 1, y + 1) for x, y in [(1, 1), (7, 7), (15, 5)]]
    assert shares == pytest.approx([0.75 * 0.75, 0.75 * 0.25, 0.25], abs=0.01)
    assert sum(shares) == pytest.approx(1) and homes["represents"].sum() == pytest.approx(8000)


def test_zones_with_no_count_take_the_rasters():
    homes = homes_of(ZONES[["geometry"]], population=raster())
    assert homes["represents"].groupby(homes["zone"]).sum().tolist() == pytest.approx(
        [400, 400], abs=2
    )


def test_a_raster_in_a_projected_crs():
    people = np.zeros((20, 20))
    people[5, 12] = 5000
    file = geotiff(people, (380_000, 7_350_000, 400_000, 7_370_000), crs=32753)
    homes = homes_of(DESERT, population=file)
    x, y = Transformer.from_crs(4326, 32753, always_xy=True).transform(homes["lon"], homes["lat"])
    assert [x.min(), x.max()] == pytest.approx([392_000, 393_000], abs=30)
    assert [y.min(), y.max()] == pytest.approx([7_364_000, 7_365_000], abs=30)


def test_every_destination_follows_it_too():
    visits = geomob.simulate(ZONES, "daily", agents=300, hours=24, population=raster(), seed=1)
    x, y = ((visits[["lon", "lat"]] - at_sea((0, 0))) / (at_sea((1, 1)) - at_sea((0, 0)))).T.values
    assert set(zip(x // 1, y // 1, strict=True)) == {(1, 1), (7, 7), (15, 5)}
    assert visits["activity"].nunique() == 4


def test_homes_gather_around_points_and_a_zone_with_none_is_even():
    points = places(*at_sea((2, 2), (8, 8)).T, [900, 300])
    homes = homes_of(ZONES, population=points)
    assert share_in(homes, 1.6, 1.6, 2.4, 2.4) == pytest.approx(0.75 * 0.75, abs=0.01)
    assert share_in(homes, 7.6, 7.6, 8.4, 8.4) == pytest.approx(0.75 * 0.25, abs=0.01)
    assert share_in(homes, 10, 0, 15, 10) == pytest.approx(0.125, abs=0.015)
    assert sources(ZONES, population=points) == "population, even"


def test_homes_fill_smaller_polygons():
    blocks = districts(a=(1, 1, 3, 2), b=(6, 6, 7, 9), c=(12, 2, 13, 3), relevance=[100.0, 200, 50])
    homes = homes_of(ZONES, population=blocks)
    shares = [share_in(homes, *own) for own in [(1, 1, 3, 2), (6, 6, 7, 9), (12, 2, 13, 3)]]
    assert shares == pytest.approx([0.25, 0.5, 0.25], abs=0.01)


def test_homes_lie_in_a_smaller_polygon_of_any_shape():
    corner = shapely.Polygon(at_sea((1, 1), (9, 1), (9, 2), (2, 2), (2, 9), (1, 9)))
    homes = homes_of(ZONES[:1], population=polygons(corner, relevance=[500.0]))
    assert shapely.contains_xy(corner.buffer(0.002), homes["lon"], homes["lat"]).mean() > 0.95


def test_a_polygon_over_two_zones_serves_both():
    homes = homes_of(ZONES, population=districts(a=(7, 4, 12, 6)))
    assert share_in(homes, 6.7, 3.7, 12.3, 6.3) > 0.99


def test_homes_lie_along_residential_streets_and_not_along_highways():
    paths = [(1, 1), (9, 1)], [(9, 1), (9, 9), (1, 9)], [(1, 9), (1, 1)]
    roads = lines(*paths, highway=["residential", "primary", "residential"])
    homes = homes_of(ZONES[:1], roads=roads)
    on_streets = share_in(homes, 0.9, 0.9, 9.1, 1.1) + share_in(homes, 0.9, 1.1, 1.1, 9.1)
    assert on_streets > 0.7 and share_in(homes, 2, 8.9, 9, 9.1) < 0.01


def test_an_extract_of_part_of_a_zone_takes_only_the_people_of_that_part():
    zone = districts(A=(0, 0, 40, 10))
    roads = streets([(0, 0), (8, 0), (8, 10), (0, 10), (0, 0)], [(0, 5), (8, 5)])
    # Into the Tanezrouft, which is dry land where nobody is known.
    zone, roads = (own.set_geometry(own.translate(29, 23)) for own in (zone, roads))
    homes = homes_of(zone, roads=roads)
    homes[["x", "y"]] -= np.array([29, 23]) * KM_PER_DEGREE
    assert share_in(homes, 8.2, 0, 40, 10) == pytest.approx(31.8 / 40, abs=0.02)
    assert share_in(homes, 8.3, 0, 10, 10) == pytest.approx(1.7 / 40, abs=0.015)
    assert share_in(homes, 0.2, 0.2, 7.8, 4.8) < 0.06
    assert sources(zone, roads=roads) == "streets, even"


@pytest.mark.parametrize(("people", "there"), [(50.0, 0.01), (4000.0, 1)])
def test_a_population_of_part_of_a_zone_takes_only_its_own_people(people, there, caplog):
    homes = homes_of(DESERT, population=geotiff(np.array([[people]]), (134.2, -24, 134.22, -23.98)))
    assert (homes["lon"].ge(134.2) & homes["lat"].le(-23.98)).mean() == pytest.approx(
        there, abs=0.005
    )
    assert ("covers only part of 1 zone" in caplog.text) == (there < 1)


def test_a_coarse_pixel_puts_nobody_out_at_sea():
    around_malta = 14, 35.6, 14.8, 36.2
    homes = homes_of(outline(*around_malta), population=geotiff(np.array([[5e5]]), around_malta))
    assert homes["lon"].between(14.1, 14.65).all() and homes["lat"].between(35.75, 36.15).all()


def test_a_models_connectors_are_no_streets():
    ring = [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]
    assert "streets" not in sources(
        ZONES[:1], roads=streets(ring).assign(facility="centroid_connector")
    )


def test_roads_in_one_polygon_place_homes_and_may_be_closed():
    ring = [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]
    assert "streets" in sources(ZONES[:1], roads=streets(ring))
    assert geomob.Region(ZONES[:1], roads=streets(ring)).travel is None  # So the sea still deters.
    closed = geomob.Scenario([geomob.Change(kind="close_roads", where="highway = 'residential'")])
    assert "streets" in sources(ZONES[:1], roads=streets(ring), scenario=closed)


def test_one_polygon_with_a_count_starts_agents_in_its_towns_if_asked():
    def in_town(spread):
        starts = geomob.simulate(DESERT, "s-epr", agents=500, steps=0, seed=1, spread=spread)
        return (km(starts["lon"], starts["lat"], *TOWN) < 10).mean()

    assert in_town(None) < 0.1 and in_town("settled") > 0.7


def test_the_order_of_sources():
    ring = shapely.box(133.52, -23.98, 134.28, -23.42).exterior
    roads = polygons(ring, highway=["residential"])
    hamlet = places([134.1], [-23.9], 100)

    def near(spot, **options):
        homes = homes_of(DESERT, **options)
        return (km(homes["lon"], homes["lat"], *spot) < 15).mean(), homes.attrs.get("homes")

    assert near(TOWN)[0] > 0.7 and near(TOWN, spread="even")[0] < 0.16
    assert near(TOWN, roads=roads)[0] < 0.05
    assert near((134.1, -23.9), roads=roads, population=hamlet)[0] == 1
    assert sources(DESERT) == "picture" and sources(DESERT, spread="even") == "even"
    assert sources(DESERT, roads=roads) == "streets"
    assert sources(DESERT, roads=roads, population=hamlet) == "population"


def test_only_a_run_that_used_the_picture_credits_it():
    def record(zones, **options):
        return str(geomob.simulate(zones, "daily", agents=1, hours=1, **options).attrs)

    assert "GeoNames" in record(DESERT)
    assert "GeoNames" not in record(DESERT, spread="even") + record(ZONES, population=raster())


@pytest.mark.parametrize("column", ["user", "time", "timestamp"])
def test_records_count_people_but_never_place_a_home(column):
    lon, lat = at_sea(*[(2, 2)] * 30, *[(15, 5)] * 10).T
    records = pd.DataFrame({"lon": lon, "lat": lat, column: np.arange(40)})
    homes = homes_of(ZONES[["geometry"]], population=records)
    assert (homes["zone"] == "A").mean() == pytest.approx(0.75, abs=0.003)
    assert share_in(homes, 1, 1, 3, 3) < 0.05
    with pytest.raises(geomob.InputError, match="records place no homes"):
        homes_of(ZONES, population=records)


def test_closed_roads_move_no_home():
    roads = streets([(1, 1), (9, 1), (19, 1)], [(1, 1), (1, 9), (19, 9), (19, 1)])
    roads["name"] = ["low", "high"]
    closed = geomob.Scenario([geomob.Change(kind="close_roads", where="name = 'low'")])
    usual, changed = (homes_of(ZONES, roads=roads, scenario=own) for own in (None, closed))
    assert usual[["lon", "lat", "zone"]].equals(changed[["lon", "lat", "zone"]])


def test_the_command_takes_a_count_and_a_finer_population(command):
    ZONES.rename(columns={"relevance": "people"}).to_file("zones.gpkg")
    line = f"simulate zones.gpkg --model daily --population {raster()} --agents 2000 --hours 1"
    line += " --seed 1 --timezone UTC"
    assert command(f"{line} --relevance people -o own.parquet").code == 0
    assert command(f"{line} --spread even -o even.parquet").code == 0
    own, even = (pd.read_parquet(f"{n}.parquet").drop_duplicates("user") for n in ("own", "even"))
    assert own["lon"].tolist() == homes_of(ZONES, population="people.tif")["lon"].tolist()
    assert even["represents"].sum() == pytest.approx(800) and even["lat"].round(2).nunique() > 8


def test_the_people_of_a_towns_point_live_along_its_streets():
    town = places(*at_sea((5, 5)).T, 10_000)  # which takes 2 km by 2
    roads = streets(
        *([(3, y), (7, y)] for y in (3, 4.5, 5.5, 7)), [(3, 3), (3, 4.5), (3, 5.5), (3, 7)]
    )
    with_streets, without = (
        homes_of(ZONES[:1], population=town, roads=own) for own in (roads, None)
    )
    assert share_in(with_streets, 3.8, 3.8, 6.2, 6.2) == 1
    assert share_in(without, 4, 4.7, 6, 5.3) == pytest.approx(0.3, abs=0.05)
    assert share_in(with_streets, 4, 4.7, 6, 5.3) < 0.1
