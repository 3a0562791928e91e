"""Invented people. NumPy alone makes them, so every version of geomob gets the same."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

START = np.datetime64("2025-01-06", "s")
RECORDS_EACH, FIXES_EACH = 100, 2000


def records(places, count):
    """Return a month of calls, mostly at a few places near home, in the order of time."""
    rng, people = np.random.default_rng(1), count // RECORDS_EACH
    points, weights = places[["lon", "lat"]].to_numpy(), places["population"].to_numpy()
    homes = rng.choice(points, (people, 1), p=weights / weights.sum())
    reach = rng.lognormal(-3, 1.2, (people, 40, 1))
    haunts = KDTree(points).query(homes + reach * rng.normal(size=(people, 40, 2)))[1]
    user = rng.integers(people, size=count)
    place = haunts[user, (rng.zipf(1.5, count) - 1) % 40]
    time = START + np.sort(rng.integers(30 * 86_400, size=count))
    lon, lat = points[place].T
    return pd.DataFrame({"user": user, "time": time, "location": place, "lon": lon, "lat": lat})


def trips(records):
    """Return the moves between those records, each in one row."""
    before = records.groupby("user").shift()
    columns = {"start_time": before["time"], "end_time": records["time"]}
    for word, end in (("start", before), ("end", records)):
        columns |= {f"{word}_lon": end["lon"], f"{word}_lat": end["lat"]}
    return pd.DataFrame(columns).dropna()


def gps_log(places, count):
    """Return a fix each minute, of people who stay for 100 minutes and then travel for 20."""
    rng, people = np.random.default_rng(2), count // FIXES_EACH
    homes = rng.choice(places[["lon", "lat"]].to_numpy(), (people, 1))
    haunts = homes + rng.normal(0, 0.03, (people, 6, 2))
    user, minute = np.indices((people, FIXES_EACH)).reshape(2, -1)
    stay, since = np.divmod(minute, 120)
    order = rng.integers(6, size=(people, stay.max() + 2))
    here, there = (haunts[user, order[user, stay + step]] for step in (0, 1))
    gone = (since[:, None] - 100).clip(0) / 20
    lon, lat = (here + gone * (there - here) + rng.normal(0, 1e-4, here.shape)).round(6).T
    return pd.DataFrame({"user": user, "time": START + 60 * minute, "lon": lon, "lat": lat})


def one_history(count):
    """Return one person's hourly stops in three dense clouds, where each point is a location."""
    rng = np.random.default_rng(3)
    lon, lat = rng.normal(rng.choice(rng.uniform(45, 46, (3, 2)), count), 2e-4).T
    time = pd.date_range("2000", periods=count, freq="h", tz="UTC")
    return pd.DataFrame({"user": 0, "time": time, "location": range(count), "lon": lon, "lat": lat})


def survey(count):
    """Return a survey's trips and people. Most make one outing on their day."""
    rng = np.random.default_rng(4)
    days = rng.choice(["mon", "tue", "wed", "thu", "fri"], count)
    people = pd.DataFrame({"person": range(count), "day": days, "weight": 100})
    person = np.flatnonzero(rng.random(count) < 0.85)
    activity = rng.choice(["work", "school", "other"], len(person), p=[0.45, 0.2, 0.35])
    km = rng.lognormal(1.2, 0.9, len(person)).clip(max=40).round(2)
    mode = np.where(km < 1.2, "walk", rng.choice(["car"] * 6 + ["transit", "bike"], len(person)))
    minutes = (5 + km * np.where(mode == "walk", 13, 2)).astype(int)
    leaves = np.where(activity == "other", rng.uniform(9, 18, len(km)), rng.normal(8, 0.7, len(km)))
    returns = leaves + 1.5 + np.where(activity == "other", 1, 7) * rng.uniform(0.7, 1.2, len(km))
    both = {"person": person, "minutes": minutes, "km": km, "mode": mode}
    ways = [
        pd.DataFrame(both).assign(
            depart=[f"{int(hour):02}:{int(hour % 1 * 60):02}" for hour in hours],
            from_activity=origin,
            to_activity=destination,
        )
        for hours, origin, destination in ((leaves, "home", activity), (returns, activity, "home"))
    ]
    return pd.concat(ways).sort_values(["person", "depart"]), people


def flows(ids, points, total):
    """Return so many trips between all pairs of points, which fall with distance."""
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    pull = np.divide(1, distance**2, where=distance > 0, out=np.zeros_like(distance))
    flow = np.random.default_rng(5).poisson(total * pull / pull.sum())
    a, b = flow.nonzero()
    return pd.DataFrame({"origin": ids[a], "destination": ids[b], "flow": flow[a, b]})
