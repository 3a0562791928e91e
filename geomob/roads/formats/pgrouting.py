"""pgRouting's edges, whose cost is negative in a direction that cannot be driven."""

from geomob.io.table import Table
from geomob.roads.columns import ferries, tags, usual
from geomob.roads.columns.cells import find
from geomob.roads.columns.driving import BACKWARD, BOTH, FORWARD, Driving
from geomob.roads.columns.oneway import SHUT, directions_in, drive, oneway_column

NODES = ("source", "target")

_ONE_WAY_CODES = {"2": 0, "unknown": 0, "3": SHUT}  # osm2pgrouting's own


def fits(table: Table) -> bool:
    """Say whether a layer has a cost for the way back, or one in seconds."""
    return find(table, ["reverse_cost", "reverse_cost_s", "cost_s"]) is not None


def close_lone_costs(driving: Driving) -> None:
    """With no cost for the way back, one that closes an edge takes it out of the network."""
    table = driving.table
    has_nodes = all(find(table, [name]) for name in NODES)
    name = find(table, ["cost_s"] + ["cost"] * has_nodes)
    if name and not find(table, ["reverse_cost", "reverse_cost_s"]):
        usual.read_costs(driving, name, BOTH)


def describe(driving: Driving) -> None:
    """Read directions from the costs. Only those in seconds give a time: 'cost' has no unit."""
    table = driving.table
    usual.read_class(driving)
    usual.read_speed(driving)
    # A shapefile cuts both reverse costs to 'reverse_co', and then numbers the second.
    back = ["reverse_cost_s", "reverse__1"] + ["reverse_co"] * (not table.named(["cost"]))
    for direction, seconds, cost in (
        (FORWARD, ["cost_s"], "cost"),
        (BACKWARD, back * bool(table.named(["cost_s"])), "reverse_cost"),
    ):
        if name := table.first(*seconds):
            usual.read_times(driving, name, "seconds", direction)
        elif name := find(table, [cost]):
            usual.read_costs(driving, name, direction)
    driving.state(driving.stated_kmh[FORWARD], BACKWARD)
    usual.read_usual_times(driving)
    usual.read_limits(driving, unit="km/h" if find(table, ["maxspeed_forward"]) else None)
    if oneway_column(driving) or not find(table, ["reverse_cost", "reverse_cost_s"]):
        drive(driving, directions_in(driving, oneway_column(driving), more=_ONE_WAY_CODES))
    tags.read_conditions(driving)
    ferries.read_access(driving)
    driving.notes.append("A negative cost closes a direction.")
    if "class" not in driving.columns:
        driving.notes.append("With no `road_class`, all are taken to be for cars.")
