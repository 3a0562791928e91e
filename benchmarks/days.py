"""How believable the daily model's people are in Tuscany and, given one, beside a real survey.

python benchmarks/days.py [TRIPS PEOPLE ZONES RESIDENTS_COLUMN]
"""

import sys

import numpy as np
import pandas as pd
from harness import sample, show

import geomob
from geomob.geo.sphere import haversine_km


def trips_of(visits):
    there = visits.groupby("user")[["time", "lon", "lat"]].shift(-1)
    km = haversine_km(visits["lon"], visits["lat"], there["lon"], there["lat"])
    hours = (there["time"] - visits["time"] - visits["duration"]) / pd.Timedelta(hours=1)
    return pd.DataFrame({"km": km, "kmh": km / hours}).dropna()


def week(zones, agents, among=None):
    """Simulate a week, and keep the people who live among some of the zones."""
    visits = geomob.simulate(zones, "daily", agents=agents, seed=1)
    homes = visits.groupby("user")["zone"].transform("first")
    return visits if among is None else visits[homes.isin(among)]


def tuscany():
    zones, regions = (
        sample(f"{name}.shp").set_index("name") for name in ("tuscany", "italy_regions")
    )
    agents = 50_000
    visits = week(zones, agents)
    trips, homes = trips_of(visits), visits[visits["activity"] == "home"]
    nights = pd.date_range("2025-01-06 03:00", periods=7, tz="Europe/Rome")
    asleep = [
        (night - homes["time"]).between(pd.Timedelta(0), homes["duration"]) for night in nights
    ]
    show(
        "At home at 03:00, on the worst night: %",
        100 * min(map(np.sum, asleep)) / agents,
        at_least=90,
    )
    expected = agents * zones["relevance"] / zones["relevance"].sum()
    found = visits.groupby("user")["zone"].first().value_counts()[zones.index]
    show(
        "Homes against the census: chi-squared a zone", ((found - expected) ** 2 / expected).mean()
    )
    show("Trips a day", len(trips) / agents / 7)
    show("Kilometres a day", trips["km"].sum() / agents / 7, at_least=10)
    show("Top speed in km/h", trips["kmh"].max(), at_most=150)

    places = sample("italy_places.csv")
    tuscan = places.index[places.to_crs(zones.crs).within(zones.union_all())]
    for name, own in {
        "municipalities": visits,
        "2 km cells": week(
            geomob.add_relevance(geomob.tessellate(zones, size_km=2), zones), agents
        ),
        "municipalities, among Italy's other regions": week(
            pd.concat([zones, regions.drop("Toscana")]), 8 * agents, zones.index
        ),
        "Tuscany's places": week(places.loc[tuscan], agents),
        "Tuscany's places, among Italy's": week(places, 8 * agents, tuscan),
    }.items():
        show(f"Median trip in km: {name}", trips_of(own)["km"].median())

    for days in (7, 30, 90):
        visits = geomob.simulate(zones, "daily", agents=10_000, hours=24 * days, seed=1)
        kinds = geomob.profile(visits)["kind"].dropna()
        show(f"Over {days} days: % of 2-returners", 100 * (kinds == "returner").mean())
        show("  balance k", geomob.balance_k(visits))


def beside_survey(trips, people, zones, residents):
    survey = geomob.read_survey(trips, people)
    zones = geomob.read_tessellation(zones, relevance=residents)
    print(geomob.compare(survey, "daily", zones))
    scores = []
    for seed in range(5):
        ids = np.random.default_rng(seed).permutation(survey.people.index)
        model = geomob.fit(survey.of(ids[::2]), zones)
        scores.append(geomob.compare(survey.of(ids[1::2]), {"fitted": model}, zones).table)
    print("Fitted to a random half and scored on the rest, five times:")
    print(
        pd.concat(scores)
        .groupby(level=0, sort=False)
        .agg(["min", "mean", "max"])
        .round(3)
        .to_string()
    )


if __name__ == "__main__":
    beside_survey(*sys.argv[1:]) if sys.argv[1:] else tuscany()
