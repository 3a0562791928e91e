"""Gravity by travel time against gravity by distance, on a census that lists both flows and times.

python benchmarks/by_time.py TABLE ZONES ID_COLUMN JOBS_COLUMN

Such a table has times only for the pairs that have a flow. Taking the others to have no route would
tell the model by time where the flows are, so gravity by distance is held to the same pairs.
"""

import sys

from harness import show

import geomob
from geomob.geo.sphere import haversine_km
from geomob.territory.matching import zones_named
from geomob.territory.territory import Territory


def main(table, zones, id, jobs):
    zones = geomob.read_tessellation(zones, id=id, relevance=jobs)
    flows, times = geomob.read_flows(table), geomob.read_travel_times(table, mirror=True)
    a, b = (zones_named(zones, times[end]) for end in ("origin", "destination"))
    lon, lat = Territory(zones).anchors
    # Distances go in as times, with a minute for each 100 m, which is the least of either.
    distances = times.assign(minutes=10 * haversine_km(lon[a], lat[a], lon[b], lat[b]))
    for name, given in {"time": times, "distance": distances, "distance, all pairs": None}.items():
        for decay in ("power", "exponential"):
            result = geomob.model_flows(zones, observed=flows, decay=decay, travel_times=given)
            show(f"100 × CPC by {name}, {decay} decay", 100 * result.common_part)


if __name__ == "__main__":
    main(*sys.argv[1:])
