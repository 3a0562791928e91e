"""Esri's street layers, with a speed or a time for each direction: from-to and to-from."""

from geomob.io.roads import columns
from geomob.io.roads.cells import find
from geomob.io.roads.driving import BACKWARD, FORWARD, Driving

# Lines that end at one point join only if these are equal.
END_LEVELS = (("f_elev", "t_elev"), ("f_zlev", "t_zlev"), ("f_zlevel", "t_zlevel"))


def read_each_way(driving: Driving) -> None:
    """Read columns such as FT_Minutes and TF_Speed, unless the user chose a speed."""
    if driving.options.speed is not None:
        return
    for direction, way in ((FORWARD, "ft"), (BACKWARD, "tf")):
        if name := find(driving.table, [f"{way}_{own}" for own in ("speed", "kph", "mph")]):
            driving.state(columns.speeds_in(driving, name), direction)
            driving.columns["speed back" if direction == BACKWARD else "speed forward"] = name
        for unit in ("minutes", "seconds"):
            columns.read_times(driving, find(driving.table, [f"{way}_{unit}"]), unit, direction)
