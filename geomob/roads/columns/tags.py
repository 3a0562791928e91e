"""What OpenStreetMap's tags say of a way's state, and of who may use it."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.io.table import Table
from geomob.io.text.values import NO, YES
from geomob.roads.columns.cells import among, each, words
from geomob.roads.columns.classes import CLASS_KMH
from geomob.roads.columns.driving import BACKWARD, BOTH, FORWARD, Driving

# The first of these that is filled in decides.
ACCESS = ("motorcar", "motor_vehicle", "vehicle", "access")
BARRED, FOR_PASSENGERS, OPEN = 0, 1, 2

_ACCESS_OF = dict.fromkeys(
    (
        *NO, "private", "agricultural", "forestry", "emergency", "emergency_vehicle", "psv", "bus",
        "taxi", "share_taxi", "minibus", "military", "delivery", "residents", "restricted",
        "official", "employees", "foot", "hgv", "goods",
    ),
    BARRED,
) | dict.fromkeys(("customers", "customer", "permit"), FOR_PASSENGERS) | dict.fromkeys(
    (*YES, *ACCESS, "permissive", "designated", "destination", "public", "discouraged"), OPEN
)  # fmt: skip
BLOCKED = {
    "area": ["yes"],
    "service": ["emergency_access"],
    "impassable": ["yes"],
    "status": ["impassable"],
    "smoothness": ["impassable"],
    "hov": ["designated"],
    "construction": ["yes", *CLASS_KMH],
}
_PAVED = (
    "paved", "asphalt", "concrete", "concrete:plates", "concrete:lanes", "cement", "chipseal",
    "paving_stones", "sett", "cobblestone", "unhewn_cobblestone", "bricks", "brick", "metal",
    "metal_grid", "wood", "unknown",
)  # fmt: skip
_UNPAVED = (
    "unpaved", "gravel", "fine_gravel", "pebblestone", "compacted", "dirt", "ground", "earth",
    "clay", "sand", "grass", "grass_paver", "mud", "rock", "stone",
)  # fmt: skip
_TOP_KMH = {
    "surface": dict.fromkeys(_PAVED, np.inf) | dict.fromkeys(_UNPAVED, 30),
    "smoothness": {
        "excellent": np.inf, "good": np.inf, "intermediate": 80, "bad": 40, "very_bad": 20,
        "horrible": 10, "very_horrible": 5,
    },
}  # fmt: skip


def are_roundabouts(table: Table) -> Flags:
    """Mark the ways that are one-way without saying so."""
    return among(words(table, "junction"), ("roundabout", "circular"))


def read_conditions(driving: Driving) -> None:
    """Close what cannot be driven, and slow cars on what is rough."""
    for name, values in BLOCKED.items():
        said = words(driving.table, name)
        driving.close(has_any(said, values), said)
    for name in _TOP_KMH:
        read_roughness(driving, words(driving.table, name), name)


def read_roughness(driving: Driving, said: pd.Series, tag: str = "surface") -> None:
    """Slow cars to what a surface or a smoothness allows."""
    known = _TOP_KMH[tag]
    kmh = each(said, lambda text: min(filter(None, map(known.get, text.split(";"))), default=None))
    driving.not_understood(said, np.isnan(kmh))
    driving.top_kmh = np.fmin(driving.top_kmh, kmh)


def has_any(said: pd.Series, values: list[str] | tuple[str, ...]) -> Flags:
    """Mark the cells that are, or that list, one of some values."""
    return each(said, lambda text: not set(values).isdisjoint(text.split(";")), bool)


def access_in(said: pd.Series, merged: bool = False, mode: dict[str, int] | None = None) -> Floats:
    """Read an access tag. A list is open to all in it, unless it is of ways that were merged.

    ``mode`` has the words that mean something else than they do to a car.
    """
    known = _ACCESS_OF | (mode or {})

    def access(text: str) -> int | None:
        found = [known[part] for part in text.split(";") if part in known]
        return (min if merged else max)(found, default=None)

    return each(said, access)


def access_of(
    driving: Driving, merged: bool = False
) -> tuple[Floats, list[tuple[pd.Series, Flags]]]:
    """Return the access in each direction, and each tag with the places where it decides."""
    access, deciding = np.full(driving.is_open.shape, np.nan), []
    for name in ACCESS:
        for direction, end in ((FORWARD, "_forward"), (BACKWARD, "_backward"), (BOTH, "")):
            if end and not driving.table.named([name + end]):
                continue
            said = words(driving.table, name + end)
            own, decides = access_in(said, merged), np.zeros_like(driving.is_open)
            decides[direction] = np.isnan(access[direction])
            driving.not_understood(said, np.isnan(own) & decides.any(axis=0))
            np.copyto(access, own, where=decides)
            deciding.append((said, decides & ~np.isnan(own)))
    return access, deciding
