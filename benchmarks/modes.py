"""The default shares of modes in places that were not fitted, and the cost of routing every trip.

python benchmarks/modes.py DATA [shares|speed]

DATA holds traffic_roanoke/ (Brigham Young University's transport lab, CC0), commuting_leeds/
(Office for National Statistics), roads_porto_alegre/ (OpenStreetMap contributors, and Ipea) and
transit_porto_alegre/ (EPTC and Trensurb).
"""

import sys
from functools import partial
from pathlib import Path

import pandas as pd
from harness import best_seconds, seconds, show

import geomob

# Leeds in the census of 2011: its residents, and their cars and vans for each.
LEEDS_PEOPLE, LEEDS_CARS = 751_485, 0.44
CENSUS_MODES = {
    "foot": "walk", "bicycle": "bike", "car_driver": "car", "car_passenger": "passenger",
    "taxi": "passenger", "bus": "transit", "train": "transit",
}  # fmt: skip


def shares_of(visits):
    return 100 * visits["mode"].value_counts(normalize=True, sort=False)


def shares(data):
    roanoke = geomob.read_tessellation(data / "traffic_roanoke/zones.gpkg", relevance="population")
    found = {"Roanoke": shares_of(geomob.simulate(roanoke, "daily", cars="vehicles", seed=1))}
    by_car = found["Roanoke"][["car", "passenger"]].sum()
    show("Roanoke: % of trips by car or as passengers", by_car, at_least=80)

    leeds = geomob.read_tessellation(data / "commuting_leeds/zones.gpkg", relevance="workers")
    leeds["relevance"] *= LEEDS_PEOPLE / leeds["relevance"].sum()
    census = pd.read_csv(data / "commuting_leeds/commuters_by_mode.csv.gz")
    counted = census[[*CENSUS_MODES]].sum().groupby(CENSUS_MODES).sum()
    found["Leeds, to work: census"] = 100 * counted / counted.sum()
    for name, cars in (("defaults", None), ("its cars", LEEDS_CARS)):
        visits = geomob.simulate(leeds, geomob.DailyEPR(cars_per_person=cars), jobs="jobs", seed=1)
        found[f"  {name}"] = shares_of(visits[visits["activity"] == "work"])

    city = porto_alegre(data)
    for cars in (0.15, 0.3):
        visits = geomob.simulate(city, geomob.DailyEPR(cars_per_person=cars), seed=1)
        found[f"Porto Alegre, if it had {cars} cars a person"] = shares_of(visits)
    print(pd.DataFrame(found).T[list(found["Roanoke"].index)].round(1).to_string())


def porto_alegre(data):
    points = data / "roads_porto_alegre/poa_hexgrid.csv"
    return geomob.read_tessellation(points, relevance="population")


def week(region, agents=100_000):
    return geomob.simulate(region, "daily", agents=agents, seed=1)


def speed(data):
    roads = {"roads": data / "roads_porto_alegre/poa_osm.pbf"}
    feeds = {"transit": sorted((data / "transit_porto_alegre").glob("*.zip"))}
    for name, inputs in {"zones": {}, "roads": roads, "roads and feeds": roads | feeds}.items():
        week(geomob.Region(porto_alegre(data), **inputs), 10)  # to compile
        region = geomob.Region(porto_alegre(data), **inputs)
        show(f"Porto Alegre with {name}: seconds of preparing", seconds(partial(week, region, 10)))
        show("  seconds for a week of 100,000 people", best_seconds(partial(week, region), 1))


if __name__ == "__main__":
    for part in sys.argv[2:] or ("shares", "speed"):
        {"shares": shares, "speed": speed}[part](Path(sys.argv[1]))
