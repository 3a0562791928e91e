"""Run the kernels on small inputs, and pickle the results to the file named."""

import sys
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import pandas as pd

import geomob
from geomob.calibration import matching
from geomob.geo.hilbert import hilbert_keys
from geomob.models.daily import addresses, mover
from geomob.roads.routes import Routes
from geomob.scenarios import mover as changed_mover
from geomob.territory.territory import Territory

SAMPLE_DATA = Path(__file__).parents[1] / "sample_data"
CHANGES = geomob.Scenario(
    [
        geomob.Change(kind="stay_home", start="2025-01-06T10:00", end="2025-01-06T11:00"),
        geomob.Change(kind="limit", max_km=10, share=0.5),
        geomob.Change(kind="close", zones=["Prato"]),
        geomob.Change(kind="attract", zones=["Firenze"], factor=3),
    ]
)
ROADS = SAMPLE_DATA / "invented_roads.geojson"
LINKS = pd.DataFrame({"from_node": [1, 1, 2], "to_node": [3, 2, 3], "minutes": 1, "capacity": 9})
DEMAND = pd.DataFrame({"origin": [1, 2], "destination": 3, "flow": [30, 5]})
FEED = SAMPLE_DATA / "invented_gtfs"
CLOSED = geomob.Scenario(
    [geomob.Change(kind="close_roads", zones=["Prato"], start="2025-01-06T11:00", end="2025-01-07")]
)
BUILT = geomob.Scenario(
    [
        *geomob.load_scenario(SAMPLE_DATA / "growth.toml").changes,
        geomob.Change(kind="new_line", stops=FEED / "stops.txt", every_minutes=60, kmh=90),
    ]
)
MEASURES = (
    geomob.centres,
    geomob.cluster_radius,
    geomob.cohesion,
    geomob.distance_travelled,
    geomob.max_distance_from_home,
    geomob.real_entropy,
)


def gps_log(visits):
    """Four fixes a few metres apart for each visit, over its first half hour."""
    fixes = visits.loc[visits.index.repeat(4), ["user", "lon", "lat"]].reset_index(drop=True)
    minutes = 600 * (fixes.index // 4) + 10 * (fixes.index % 4)
    fixes["time"] = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(minutes, unit="min")
    fixes[["lon", "lat"]] += np.random.default_rng(0).normal(0, 1e-4, (len(fixes), 2))
    return fixes


def loads(zones):
    routes, pairs = Routes(Territory(zones), ROADS), np.arange(len(zones) ** 2)
    return pd.DataFrame(routes.loads(pairs, np.ones(len(pairs))))


@patch.multiple(matching, _ROUNDS=1, _VISITS_PER_TRIAL=500, _FEWEST_AGENTS=20)
@patch.multiple(addresses, FEWEST_BLOCKS=20, MOST_BLOCKS=20)
@patch.multiple(mover, TRIAL_AGENTS=100)
@patch.multiple(changed_mover, TRIAL_AGENTS=100)
def results():
    zones = geomob.read_tessellation(SAMPLE_DATA / "tuscany.shp", relevance="population")
    zones = zones.nlargest(40, "relevance").set_index("name")
    models = {
        "d-epr": geomob.DensityEPR(),
        "unvisited": geomob.DensityEPR(explore="unvisited"),
        "epr": geomob.EPR(),
        "s-epr": geomob.SpatialEPR(),
        "collective": geomob.CollectiveEPR(),
        "mixed": geomob.MixedEPR(),
    }
    found = {
        name: geomob.simulate(zones, model, agents=20, hours=60, seed=1)
        for name, model in models.items()
    }
    visits = found["d-epr"]
    towns = zones.set_geometry(zones.centroid)
    # In plain Python, the traffic of all Tuscany would take longer than everything else together.
    valley = zones.to_crs(4326).cx[10.4:11.3, 43.65:43.9]
    roads = gpd.read_file(ROADS).query("`class` == 'primary'").cx[10.4:11.3, 43.65:43.9]
    return found | {
        "scenario": geomob.simulate(towns, "daily", agents=40, hours=60, seed=1, scenario=CHANGES),
        "daily": geomob.simulate(towns, "daily", agents=20, hours=60, seed=1),
        "closed roads": geomob.simulate(
            valley, "daily", agents=40, hours=60, seed=1, roads=roads, scenario=CLOSED
        ),
        "built": geomob.what_if(
            valley, "daily", BUILT, agents=40, hours=24, seed=1, roads=roads
        ).totals,
        "by hour": geomob.what_if(towns, "daily", CHANGES, agents=20, hours=30, seed=1).by_hour,
        "loads": loads(zones),
        "assigned": geomob.assign_traffic(LINKS, DEMAND),
        "transit": geomob.travel_times(towns[:5], mode="transit", transit=FEED, depart="08:00"),
        "curve": pd.DataFrame({"key": hilbert_keys(*visits[["lon", "lat"]].to_numpy().T)}).astype(
            str
        ),
        "stops": geomob.prepare(gps_log(visits[:100])),
        "people": geomob.analyze(visits, zones).people,
        "by dwell": geomob.analyze(found["epr"], zones, weight="dwell").people,
        "flows": geomob.count_flows(visits, zones),
        "hourly flows": geomob.count_flows(visits, zones, every="1h"),
        "occupancy": geomob.occupancy(visits, zones),
        "mixing": geomob.mixing(visits, zones, every="6h"),
        "invasion": geomob.invasion_threshold(visits, zones, sample_size=2, samples=5),
        "risk": pd.DataFrame(geomob.reidentification_risk(visits, 4)),
        "motifs": geomob.daily_motifs(visits),
        "homes": pd.DataFrame(geomob.night_home(visits, timezone="UTC")),
        "measures": pd.concat([measure(visits) for measure in MEASURES], axis=1),
        **{
            f"fit {name}": pd.DataFrame([geomob.fit(visits, zones, model=name).parameters()])
            for name in ("d-epr", "mixed")
        },
    }


if __name__ == "__main__":
    pd.to_pickle(results(), sys.argv[1])
