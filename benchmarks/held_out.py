"""Fit on half of the people in your own records, and score on the other half.

python benchmarks/held_out.py RECORDS [MIN_VISITS] [--ablate] [read_visits options as name=value]
"""

import logging
import sys

import numpy as np
import pandas as pd

import geomob

SPLITS, RUNS = 3, 3
WITHOUT = {
    "differences in exploring": {"rho_spread": 0},
    "differences in reach": {"reach_spread": 0},
    "far trips": {"far": 0, "far_spread": 0},
    "the pull of home": {"home": 0, "home_spread": 0},
    "lingering": {"linger": 0},
    "distance in returns": {"return_decay": 0},
}


def scores_of_split(visits, split, ablate):
    users = np.random.default_rng(split).permutation(visits["user"].unique())
    is_seen = visits["user"].isin(users[::2])
    seen, unseen = visits[is_seen], visits[~is_seen]
    zones = geomob.visited_places(seen, min_people=1)
    rivals = {
        "d-EPR as published": geomob.DensityEPR(),
        "d-EPR fitted, unvisited": geomob.fit(
            seen, zones, model=geomob.DensityEPR(explore="unvisited")
        ),
        "mixed": geomob.fit(seen, zones),
    }
    for name, fixed in WITHOUT.items() if ablate else ():
        rivals[f"mixed without {name}"] = geomob.fit(seen, zones, fixed=fixed)
    return geomob.compare(unseen, rivals, zones, runs=RUNS).table


def held_out_scores(visits, ablate=False):
    tables = [scores_of_split(visits, split, ablate) for split in range(SPLITS)]
    means = pd.concat(tables).groupby("measure", sort=False).mean()
    return pd.concat([means.loc[["mean_ks", "returner_share"]], means["hours_of_day_overlap":]])


if __name__ == "__main__":
    logging.disable()
    path, *rest = sys.argv[1:]
    options = dict(word.split("=", 1) for word in rest if "=" in word)
    least = next((int(word) for word in rest if word.isdecimal()), 1)
    records = geomob.prepare(geomob.read_visits(path, **options), min_visits=least)
    print(f"{records['user'].nunique():,} people, {len(records):,} visits")
    print(held_out_scores(records, "--ablate" in rest).round(3).to_string())
