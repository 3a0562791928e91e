"""Time assign_traffic beside AequilibraE, and score it against the best known flows.

python benchmarks/assignment.py FOLDER --rival PYTHON

The folder holds NAME_links.csv.gz and NAME_flows.csv.gz for each network, with all the columns
that assign_traffic takes and any best_known vehicles. Ours are from bstabler/TransportationNetworks
on GitHub, and are for research only. Berlin's zones are each split into a source and a sink.
PYTHON is that of an environment with AequilibraE 2, which runs this file too.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

GAP = 1e-4


def read(links_file):
    flows_file = links_file.with_name(links_file.name.replace("_links", "_flows"))
    return pd.read_csv(links_file), pd.read_csv(flows_file)


def objective(links, vehicles):
    """Beckmann's sum of the integrals of the links' costs, which the equilibrium minimises."""
    delay = links["alpha"] / (links["beta"] + 1) * (vehicles / links["capacity"]) ** links["beta"]
    return (vehicles * (links["minutes"] * (1 + delay) + links["toll_minutes"])).sum()


def timed(work):
    """Return the result, the seconds and the seconds of CPU."""
    began, used = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - began, time.process_time() - used


def run_rival(links, flows):
    os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"  # Drawing its bars would count against it.
    from aequilibrae.matrix import AequilibraeMatrix
    from aequilibrae.routing.network import Network
    from aequilibrae.traffic import TrafficAssignment, TrafficClass
    from aequilibrae.traffic.vdf import bpr

    zones = np.union1d(flows["origin"], flows["destination"])
    matrix = np.zeros((len(zones), len(zones)))
    ends = tuple(zones.searchsorted(flows[end]) for end in ("origin", "destination"))
    np.add.at(matrix, ends, flows["flow"])
    demand = AequilibraeMatrix(index=zones)
    demand["car"] = matrix
    table = links.rename(columns={"from_node": "a_node", "to_node": "b_node"})
    table = table.assign(link_id=links.index + 1, direction=1, modes="c")
    table["minutes"] = table["minutes"].clip(lower=1e-6)  # It refuses 0.
    shape = {"block_centroid_flows": False, "compact": True, "remove_dead_ends": True}
    cars = TrafficClass(
        mode="c",
        cost="minutes",
        demand=demand,
        fixed_cost_field="toll_minutes",
        graph_options=shape,
    )
    assignment = TrafficAssignment(
        network=Network(table, centroids=zones),
        classes=[cars],
        time_field="minutes",
        capacity_field="capacity",
        vdf=bpr,
        name_mapping={"alpha": "alpha", "beta": "beta"},
        algorithm="bfw",
    )
    cores = len(os.sched_getaffinity(0))
    loads, *times = timed(lambda: assignment.execute(max_iterations=2000, rgap=GAP, cores=cores))
    vehicles = loads["car_tot"].reindex(table["link_id"], fill_value=0).to_numpy()
    rounds = len(assignment.assignment.convergence_report["rgap"])
    assert assignment.assignment.rgap <= GAP
    print(json.dumps([*times, rounds, objective(links, vehicles)]))


def compare(file, rival):
    from harness import show

    import geomob

    name, (links, flows) = file.name.partition("_links")[0], read(file)
    tight = objective(links, geomob.assign_traffic(links, flows, 1e-6)["vehicles"])
    if "best_known" in links:
        above = tight / objective(links, links["best_known"]) - 1
        show(f"{name}: billionths from the best objective, at 1e-6", 1e9 * abs(above), at_most=1e4)
    loaded, seconds, cpu = timed(lambda: geomob.assign_traffic(links, flows, GAP))
    runs = {"geomob": (seconds, cpu, loaded.attrs["rounds"], objective(links, loaded["vehicles"]))}
    if rival:
        printed = subprocess.check_output([rival, __file__, file, "--as-rival"], text=True)
        runs["AequilibraE"] = json.loads(printed.splitlines()[-1])
    for who, (taken, used, rounds, reached) in runs.items():
        about = f"{rounds} rounds, {used:.2f} s of CPU, objective {reached / tight - 1:+.0e}"
        show(f"{name}: {who}'s ms ({about})", 1000 * taken)
    if rival:
        show(f"{name}: times as fast", runs["AequilibraE"][0] / seconds, at_least=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rival", metavar="PYTHON")
    parser.add_argument("--as-rival", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_rival:
        run_rival(*read(arguments.path))
    else:
        for links_file in sorted(arguments.path.glob("*_links.csv*")):
            compare(links_file, arguments.rival)
