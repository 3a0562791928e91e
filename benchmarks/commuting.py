"""The daily model's commuting against a census, with the flows within each zone.

python benchmarks/commuting.py FLOWS ZONES ID_COLUMN RESIDENTS_COLUMN
"""

import sys

import numpy as np
import pandas as pd
from harness import show

import geomob

AGENTS = 1_000_000


def commuters(zones, **inputs):
    """Count the agents who were seen at work, by home and workplace."""
    pairs = []
    for visits in geomob.simulate_batches(
        zones, "daily", agents=AGENTS, hours=72, seed=1, **inputs
    ):
        work = visits[visits["activity"] == "work"].groupby("user")["zone"].first()
        home = visits.groupby("user")["zone"].first()[work.index]
        pairs.append(pd.DataFrame({"origin": home, "destination": work}).astype(str))
    return pd.concat(pairs).value_counts()


def common_part(a, b):
    return np.minimum(*(a / a.sum()).align(b / b.sum(), fill_value=0)).sum()


def main(flows, zones, id, residents):
    zones, table = (
        geomob.read_tessellation(zones, id=id, relevance=residents),
        geomob.read_flows(flows),
    )
    ids, named = zones.index.astype(str), table.astype({"origin": str, "destination": str})
    inside = named[named["origin"].isin(ids) & named["destination"].isin(ids)]
    census = inside.groupby(["origin", "destination"])["flow"].sum()
    zones["arrivals"] = census.groupby("destination").sum().reindex(ids, fill_value=0).to_numpy()
    for given, inputs in {
        "residents": {},
        "jobs": {"jobs": "arrivals"},
        "the table": {"commuting": table},
    }.items():
        found = commuters(zones, **inputs)
        show(f"CPC, given {given}", common_part(census, found))
    drawn = np.random.default_rng(1).multinomial(found.sum(), census / census.sum())
    show(
        f"CPC of {found.sum():,} draws from the table",
        common_part(census, pd.Series(drawn, census.index)),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
