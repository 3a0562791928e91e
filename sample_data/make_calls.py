"""Rebuild simulated_calls.csv.gz: invented callers, moved by d-EPR among Tuscany's places."""

from pathlib import Path

import numpy as np

import geomob

HERE = Path(__file__).parent

tuscany = geomob.read_tessellation(HERE / "tuscany.shp")
towers = geomob.read_tessellation(HERE / "italy_places.csv", relevance="population")
model = geomob.DensityEPR(rho=0.4, gamma=0.5)
visits = geomob.simulate(towers, model, agents=250, hours=14 * 24, boundary=tuscany, seed=1)

# Some people call from almost every stop, and others from few.
rng = np.random.default_rng(1)
calls = visits[rng.random(len(visits)) < rng.uniform(0.3, 1, 250)[visits["user"]]]
calls = calls.assign(
    timestamp=calls["time"].dt.strftime("%Y-%m-%d %H:%M:%S"),
    caller="SIM" + calls["user"].astype(str).str.zfill(3),
    tower=calls["location"],
)
calls.sort_values("time")[["timestamp", "caller", "tower", "lon", "lat"]].to_csv(
    HERE / "simulated_calls.csv.gz", index=False, compression={"method": "gzip", "mtime": 0}
)
