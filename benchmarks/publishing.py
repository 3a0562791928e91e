"""A release's use, its resistance to a test of membership, and its time.

python benchmarks/publishing.py DATA [use] [membership] [time]

DATA holds foursquare_us/ and us_census/. The noise cannot be seeded, so each figure is a mean.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import GEOMOB, best_seconds, run_process, sample, show
from scipy.stats import beta

import geomob
from geomob.publishing.noise import Budget
from geomob.publishing.statistics import STATISTICS, Bins, reduced
from geomob.records.table import check_visits
from geomob.territory.territory import Territory


def check_ins(data):
    folder = data / "foursquare_us"
    rows = pd.read_table(folder / "Foursquare_checkins.txt", names=["user", "location", "time"])
    venues = pd.read_table(folder / "Foursquare_poi_coos.txt", names=["location", "lat", "lon"])
    times = pd.to_datetime(rows["time"], unit="s", utc=True)
    return geomob.prepare(rows.assign(time=times).merge(venues))


def zones_of(data):
    names = "cb_2018_us_state_500k.zip", "cb_2018_us_county_20m.zip"
    return [geomob.read_tessellation(data / "us_census" / name, id="GEOID") for name in names]


def common_part(*tables):
    one, other = (own.set_index(["origin", "destination"])["flow"] for own in tables)
    one, other = one.align(other, fill_value=0)
    return 2 * np.minimum(one, other).sum() / (one.sum() + other.sum())


def use(data, repeats=5):
    """Score releases of some of the people against those same people."""
    everybody, (states, counties) = check_ins(data), zones_of(data)
    users = np.random.default_rng(0).permutation(everybody["user"].unique())
    for people, epsilon in (
        *((len(users), own) for own in (1, 0.1, 0.3, 3, 10)),
        *((own, 1) for own in (2000, 500)),
    ):
        visits, is_target = everybody[everybody["user"].isin(users[:people])], epsilon == 1
        real, is_target = geomob.count_flows(visits, states), is_target and people == len(users)
        parts, gaps = [], []
        for _ in range(repeats * (1 + 3 * is_target)):
            parts.append(common_part(real, geomob.publish(visits, states, epsilon=epsilon).flows))
        for _ in range(repeats):
            made = geomob.publish(visits, counties, epsilon=epsilon).simulate(people)
            gaps.append(
                geomob.compare(visits, {"made": made}, counties).table.at["mean_ks", "made"]
            )
        case = f"{people:,} people at epsilon {epsilon:g}"
        show(f"{case}: CPC of the states' flows", np.mean(parts), at_least=is_target * 0.75 or None)
        show(f"{case}: mean KS on counties", np.mean(gaps), at_most=is_target * 0.15 or None)
        if is_target:
            show(f"{case}: the worst CPC of {len(parts)}", min(parts))
            show(f"{case}: the worst mean KS of {len(gaps)}", max(gaps))


def membership(data, trials=2000):
    """Let an attacker who knows everybody's records guess whether the busiest person is in.

    It sees the noisy counts, from which all of a release follows, and makes the best test there is.
    """
    visits, bins = check_ins(data), Bins.of(Territory(zones_of(data)[1]))
    own = reduced(check_visits(visits[visits["user"] == visits["user"].mode()[0]]), bins)

    def evidence(is_in):
        """The others' counts are known, and only the cells that this person adds to can tell."""
        budget, total = Budget(1), 0.0
        for name in STATISTICS:
            added = own[name].amounts[own[name].amounts > 0]
            noisy = budget.spend(name, added * is_in)
            total += (np.abs(noisy.counts) - np.abs(noisy.counts - added)).sum() / noisy.scale
        return total

    inside, outside = (np.array([evidence(is_in) for _ in range(trials)]) for is_in in (1, 0))
    right = ((inside > 0).mean() + (outside <= 0).mean()) / 2
    show("Membership: share of right guesses", right, at_most=round(np.e / (1 + np.e), 3))
    # The least epsilon that any threshold proves, with 99.9% confidence.
    limits = np.quantile(outside, [0.5, 0.8, 0.9, 0.97])
    hits, false = ((own[:, None] > limits).sum(axis=0) for own in (inside, outside))
    ratios = beta.ppf(0.001, hits, trials - hits + 1) / beta.ppf(0.999, false + 1, trials - false)
    show("Membership: the epsilon that it proves", max(np.log(ratios).max(), 0), at_most=1)


def time(_):
    italy = sample("italy_places.csv")
    cells = geomob.tessellate(sample("italy_regions.shp"), shape="voronoi", points=italy)
    for name, zones in (("Tuscany", sample("tuscany.shp")), ("Italy's cells", cells)):
        visits = geomob.simulate(zones, "d-epr", agents=25_000, steps=199, seed=1)
        visits = visits[["user", "time", "location", "lon", "lat"]]
        visits.attrs = {}
        ours, theirs = (
            best_seconds(lambda own=own, v=visits, z=zones: own(v, z), 2)
            for own in (geomob.publish, geomob.analyze)
        )
        show(f"{name}, 5 million rows: seconds to publish", ours)
        show(f"{name}: publish / analyze", ours / theirs, at_most=2)
        with tempfile.TemporaryDirectory() as scratch:
            visits.to_csv(records := Path(scratch, "records.csv"), index=False)
            geomob.write_tessellation(file := Path(scratch, "zones.gpkg"), zones)
            flags = records, "--zones", file, "-o", Path(scratch, "out.gpkg"), "--overwrite"
            ours, theirs = (
                min(run_process(*GEOMOB, own, *flags) for _ in range(2))
                for own in ("publish", "analyze")
            )
        show(f"{name}: the commands' ratio", ours[0] / theirs[0], at_most=2)
        show(f"{name}: the command's GB", ours[1])


if __name__ == "__main__":
    logging.getLogger("geomob").setLevel(logging.ERROR)
    for part in sys.argv[2:] or ("use", "membership", "time"):
        globals()[part](Path(sys.argv[1]))
