"""Street layers with a speed or a time for each direction: Esri's FT and TF, or AB and BA."""

import re

from geomob.errors import InputError, listing
from geomob.io.table import Table, plain_name
from geomob.roads.columns import usual
from geomob.roads.columns.cells import find
from geomob.roads.columns.driving import BACKWARD, FORWARD, Driving

# Lines that end at one point join only if these are equal.
END_LEVELS = (("f_elev", "t_elev"), ("f_zlev", "t_zlev"), ("f_zlevel", "t_zlevel"))

_MARKS = {FORWARD: ("ft", "ab"), BACKWARD: ("tf", "ba")}
# As a shapefile cuts them too. A bare 'time' may be that of an edit, so it needs a direction.
_TIME = re.compile(r"(travel|trav|drive|driving)t(i|$)|^(ft|tf|ab|ba)time|^time(ft|tf|ab|ba)$")


def read_each_way(driving: Driving) -> None:
    """Read columns such as FT_Minutes and TF_Speed, unless the user chose a speed."""
    if driving.options["speed"] is not None:
        return
    for direction in _MARKS:
        if name := _find(driving.table, direction, "speed", "kph", "kmh", "mph"):
            driving.state(usual.speeds_in(driving, name), direction)
            driving.columns["speed back" if direction == BACKWARD else "speed forward"] = name
        for unit in ("minutes", "seconds"):
            name = _find(driving.table, direction, unit, unit[:3])
            usual.read_times(driving, name, unit, direction)


def _find(table: Table, direction: int, *kinds: str) -> str | None:
    pairs = [(mark, kind) for kind in kinds for mark in _MARKS[direction]]
    return find(table, [name for a, b in pairs for name in (f"{a}_{b}", f"{b}_{a}")])


def direction_column(table: Table) -> str | None:
    """Return TransCAD's 'Dir'. Without its AB and BA columns, that may be a compass point."""
    has_marks = any(re.match("(?i)(ab|ba)_|.*_(ab|ba)$", str(name)) for name in table)
    return find(table, ["dir"]) if has_marks else None


def refuse_unread_times(driving: Driving) -> None:
    """Ask for the unit of times that would otherwise give way to a guess from the class."""
    is_settled = driving.options["road_class"] is not None or driving.options["speeds"]
    if is_settled or (driving.stated_kmh > 0).any():
        return
    unread = [name for name in driving.table if name not in driving.columns.values()]
    if names := [name for name in unread if _TIME.search(plain_name(name))]:
        raise InputError(
            f"The roads' times in {listing(names)} need a name that is their unit: 'minutes' or "
            "'seconds', or for each direction such as 'FT_Minutes' and 'TF_Minutes'. Rename "
            "them, or to go by the class instead, name its column as `road_class`."
        )
