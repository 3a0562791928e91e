"""Any layer of lines, read by the usual names of its columns."""

from geomob.errors import log
from geomob.io.table import Table
from geomob.io.text.values import YES
from geomob.roads.columns import ferries, tags, usual
from geomob.roads.columns.cells import among, find, words
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import read_oneway
from geomob.roads.formats import esri, gmns, os_open_roads
from geomob.roads.marks import CLOSED

ADDED = ("kmh", "drive_direction", "is_ferry")


def describe(driving: Driving) -> None:
    """Read a class, speeds, times, limits, directions, and any of OpenStreetMap's tags."""
    usual.read_class(driving)
    esri.read_each_way(driving)
    usual.read_added(driving)
    esri.refuse_unread_times(driving)
    read_oneway(driving, implied=tags.are_roundabouts(driving.table))
    tags.read_conditions(driving)
    ferries.read_access(driving)
    ferries.read_durations(driving)
    if name := find(driving.table, ["allowed_uses"]):
        log.warning(
            f"Did not read '{name}', as the roads lack GMNS's 'from_node_id' and 'to_node_id'."
        )


def was_read(table: Table) -> bool:
    """Say whether these are roads that geomob has read, which the user may since have changed."""
    return all(find(table, [name]) for name in ADDED)


def describe_again(driving: Driving) -> None:
    """Read the columns that geomob added. They overrule all others."""
    driving.is_path = among(words(driving.table, "drive_direction"), [CLOSED])
    driving.is_open &= ~driving.is_path
    stated = driving.lines.attrs.get("road_class")
    usual.find_class(driving, [*filter(None, [stated]), *_classes(driving.table)])
    driving.is_ferry = among(words(driving.table, "is_ferry"), YES)
    usual.read_speed(driving)
    read_oneway(driving)


def _classes(table: Table) -> tuple[str, ...]:
    """Name the columns in which the first reading looked for the class."""
    if gmns.fits(table):
        return gmns.CLASSES
    return os_open_roads.FUNCTION if os_open_roads.fits(table) else usual.CLASSES
