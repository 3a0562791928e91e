"""Ordnance Survey's Open Roads, which gives each link a function and a form, but no direction."""

from geomob.io.table import Table
from geomob.roads.columns import usual
from geomob.roads.columns.cells import among, find, words, words_in
from geomob.roads.columns.classes import CLASS_KMH, class_name
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import read_oneway
from geomob.roads.columns.walking import Walking, read_tags

CREDIT = "Contains OS data © Crown copyright and database right, Open Government Licence"
NODES = ("start_node", "end_node")

FUNCTION = ("road_function", "function")
_KMH = {name: CLASS_KMH[name] for name in ("motorway", "a_road", "b_road", "local_road")} | {
    "minor_road": CLASS_KMH["tertiary"],
    "local_access_road": CLASS_KMH["service"],
    "secondary_access_road": CLASS_KMH["service"],
    "restricted_local_access_road": 0,
    "restricted_secondary_access_road": 0,
}


def fits(table: Table) -> bool:
    """Say whether a layer has Ordnance Survey's columns, or its names for what roads do."""
    name = find(table, FUNCTION)
    if name is None or find(table, ["form_of_way"]):
        return name is not None
    functions = set(words_in(table[name], class_name).unique()) - {""}
    return bool(functions - {"motorway"}) and functions <= set(_KMH)


def describe(driving: Driving) -> None:
    """Take each link's speed from its function and its form."""
    usual.find_class(driving, FUNCTION)
    usual.rate_classes(driving, lambda kind: _KMH.get(kind, CLASS_KMH.get(kind)))
    form = words(driving.table, "form_of_way")
    is_dual = among(form, ["dual carriageway", "collapsed dual carriageway"])
    driving.class_kmh[is_dual & among(driving.kind, ["a_road"])] = CLASS_KMH["trunk"]
    driving.class_kmh[among(form, ["slip road"])] /= 2
    driving.close(among(form, ["guided busway"]), form)
    usual.read_added(driving)
    read_oneway(driving)


def describe_paths(walking: Walking) -> None:
    """Open the public roads, whatever speeds the user gave to cars."""
    walking.open(among(walking.kind, ["local_access_road", "secondary_access_road"]))
    walking.close(among(words(walking.table, "form_of_way"), ["guided busway"]))
    read_tags(walking)
