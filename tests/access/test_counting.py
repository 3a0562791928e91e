"""What each zone reaches, by hand and against a plain count over the travel times."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from support import at_sea, districts, lines, times_table, towns
from timetables import MINUTES_PER_KM, MONDAY, feed, points

import geomob
from geomob import InputError, accessibility

# A walker at 6 km/h needs 10 minutes from A to B, 25 on to C, and 45 on to D.
ROW = towns([100, 200, 300, 400], A=(0, 0), B=(1, 0), C=(3.5, 0), D=(8, 0))
ROW = ROW.assign(jobs=[1, 20, 300, 0])
STREET = lines([(0, 0), (8, 0)], highway=["residential"])
ON_FOOT = {"mode": "walk", "walk_kmh": 6, "roads": STREET}


def clinics(*kms, **columns):
    shapes = shapely.points(at_sea(*[(km, 0) for km in kms]))
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=4326)


def test_a_column_by_hand():
    access = accessibility(ROW, "jobs", **ON_FOOT)
    assert access.index.name == "zone"
    assert access["reachable"].to_dict() == {"A": 21, "B": 321, "C": 320, "D": 0}
    assert access["nearest_minutes"].tolist() == pytest.approx([0, 0, 0, 45], abs=0.01)
    assert access["people"].tolist() == [100, 200, 300, 400]
    assert access.geometry.equals(ROW.geometry)


def test_exactly_the_limit_counts_and_no_route_keeps_its_row():
    table = times_table(AB=30, BA=30.001, AC=31, CA=29, BC=5, CB=5)
    access = accessibility(ROW, "jobs", travel_times=table)
    assert access["reachable"].tolist() == [21, 320, 321, 0]
    assert access["nearest_minutes"].isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "car"},
        {"mode": "bike", "walk_kmh": 4},
        {"mode": "transit", "transit": "sample_data/invented_gtfs", "depart": "08:00"},
    ],
    ids=lambda options: options["mode"],
)
def test_it_is_a_plain_count_over_the_travel_times(tuscany, options):
    zones = tuscany.assign(shops=np.arange(len(tuscany)) % 3)
    region = geomob.Region(zones, roads="sample_data/invented_roads.geojson")
    times = geomob.travel_times(region, **options)
    times["shops"] = times["destination"].map(zones["shops"])
    limit = times.loc[times["minutes"].between(50, 70) & (times["shops"] > 0), "minutes"].iloc[0]
    access = accessibility(region, "shops", within_minutes=limit, **options)
    counted = (times["shops"] * (times["minutes"] <= limit)).groupby(times["origin"]).sum()
    nearest = times["minutes"].where(times["shops"] > 0).groupby(times["origin"]).min()
    np.testing.assert_array_equal(access["reachable"], counted)
    np.testing.assert_array_equal(access["nearest_minutes"], nearest)


def test_points_count_one_each_even_at_one_address_or_else_their_amounts():
    layer = clinics(0.5, 0.5, 6, beds=[10, 5, 100])
    access = accessibility(ROW, layer, within_minutes=27, **ON_FOOT)
    assert access["reachable"].tolist() == [2, 2, 1, 1]
    assert access["nearest_minutes"].tolist() == pytest.approx([5, 5, 25, 20], abs=0.01)
    layer.to_crs(3857).to_file("clinics.gpkg")
    table = pd.DataFrame({"lon": layer.geometry.x, "lat": layer.geometry.y, "Beds": layer["beds"]})
    table.to_csv("clinics.csv", index=False)
    grounds = layer.set_geometry(shapely.buffer(layer.geometry.to_numpy(), 1e-4), crs=4326)
    for to in (layer, "clinics.gpkg", "clinics.csv", table, grounds):
        beds = accessibility(ROW, to, amount="beds", within_minutes=27, **ON_FOOT)
        assert beds["reachable"].tolist() == [15, 15, 100, 100]


def test_transit_reaches_a_point_by_a_ride_and_a_walk():
    bus = feed("A 08:05, B 08:20", "A 09:40, B 09:55")
    options = {"transit": bus, "depart": f"{MONDAY} 08:00", "window_minutes": 1}
    access = accessibility(points(), points({"clinic": 30.5}), hourly="7:30-09:00", **options)
    walk = 0.5 * MINUTES_PER_KM
    assert access["nearest_minutes"].tolist()[:2] == pytest.approx([20 + walk, walk], abs=0.02)
    assert access.filter(like="reachable").loc["A"].to_dict() == {
        "reachable": 1,
        "reachable_at_08": 1,
        "reachable_at_09": 0,
    }


def test_those_with_no_car_follow_the_zones_cars():
    zones = districts(A=(0, 0, 2, 2), B=(2, 0, 4, 2), C=(4, 0, 6, 2))
    region = geomob.Region(zones.assign(cars=[0, 2000, 5000]), cars="cars")
    access = accessibility(region, "relevance", travel_times=times_table(AB=5))
    # Each car serves 1.15 drivers.
    assert access["people_without_car"].tolist() == pytest.approx([10_000, 7700, 4250])


def test_zones_need_no_people():
    access = accessibility(ROW.drop(columns="relevance"), "jobs", **ON_FOOT)
    assert "people" not in access
    assert "1 zone can reach none at all." in geomob.headlines(access)


def test_the_region_s_jobs_are_the_default_and_the_car_is_the_usual_mode():
    access = accessibility(geomob.Region(ROW, jobs="jobs", roads=STREET))
    assert (access.attrs["mode"], access["reachable"].tolist()) == ("car", [321] * 4)


def test_the_frame_behaves_like_any_other():
    access = accessibility(ROW, clinics(1), **ON_FOOT)
    access.to_parquet("plain.parquet")
    assert geomob.write_table("plain.csv", access).notes == ["The shapes are left out."]
    assert pd.read_csv("plain.csv", index_col="zone")["reachable"].tolist() == [1, 1, 1, 0]
    assert len(pd.concat([access, access.copy()])) == 8
    assert geomob.headlines(access.loc[["A", "B"]])[2] == "Every resident can reach some."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": None}, "Say what people want to reach"),
        ({"to": "shops"}, "no column 'shops' for `to`"),
        ({"to": "shops.csv"}, "There is no file 'shops.csv'"),
        ({"to": ROW["jobs"]}, "`to` is the name of a column"),
        ({"to": STREET}, "has lines"),
        ({"to": clinics(900)}, "892 km from the zones"),
        ({"to": clinics(1, beds=[-1]), "amount": "beds"}, "negative 'beds'"),
        ({"to": clinics(1, 2, beds=[1, None]), "amount": "beds"}, "blank for 1 of the 2 points"),
        ({"amount": "jobs"}, "`amount` is for a layer of points"),
        ({"to": "relevance", "jobs": "jobs"}, "`jobs` applies only"),
        ({"gateways": pd.DataFrame()}, "`gateways` applies only"),
        ({"within_minutes": -1}, "`within_minutes` must be between"),
        ({"depart": "08:00"}, "`depart` applies only"),
        ({"hourly": "06:00-09:00"}, "`hourly` adds to the count at `depart`"),
        ({"hourly": "22:00-05:00"}, "two or more full hours"),
        ({"roads": None}, "Give the `roads`"),
        ({"roads": None, "travel_times": times_table(AB=5)}, "are for 'car', and `mode` is walk"),
        (
            {"roads": None, "travel_times": times_table(AB=5), "mode": "car"},
            "`walk_kmh` does not apply",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        accessibility(ROW, **{"to": "jobs"} | ON_FOOT | options)
