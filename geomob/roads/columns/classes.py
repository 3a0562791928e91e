"""The classes of road that are known by name, and how fast cars go on each."""

import re

# Mean speeds in free traffic, junctions included. OpenStreetMap's classes come first.
CLASS_KMH = {
    "motorway": 90, "trunk": 80, "primary": 60, "secondary": 50, "tertiary": 40,
    "unclassified": 25, "residential": 25, "road": 25, "service": 15, "living_street": 10,
    "motorway_link": 45, "trunk_link": 40, "primary_link": 30, "secondary_link": 25,
    "tertiary_link": 20, "ferry": 20, "shuttle_train": 50,
    "freeway": 90, "interstate": 90, "expressway": 80, "highway": 80, "arterial": 50,
    "principal_arterial": 60, "major_arterial": 60, "minor_arterial": 50, "collector": 40,
    "major_collector": 40, "minor_collector": 40, "local": 25, "street": 25, "ramp": 40,
    "a_road": 60, "b_road": 50, "classified_unnumbered": 40, "major_road": 60, "minor_road": 25,
    "local_road": 25, "not_classified": 25, "unknown": 25,
}  # fmt: skip
CARRIERS = ("ferry", "shuttle_train")

_NOT_FOR_CARS = re.compile(
    "footway|path|steps|pedestrian|cycleway|bridleway|track.*|corridor|platform|busway|elevator|"
    "bus_guideway|bus_stop|raceway|escape|emergency_bay|services|rest_area|via_ferrata|ladder|"
    "construction|proposed|planned|abandoned|disused|razed|no|trail|rail.*|sidewalk|crosswalk|"
    "bikeway|walkway"
)


def class_name(word: str) -> str:
    """Spell a class as OpenStreetMap does."""
    return re.sub(r"[\s-]+", "_", word)


def class_kmh(kind: str) -> float | None:
    """Return a class's speed, which is 0 if it is not for cars and None if it is not known.

    A line that was merged from several ways is as slow as the slowest. A car can cross a stretch
    of track between roads, but not one of steps.
    """
    parts = kind.split(";")
    parts = [part for part in parts if part != "track"] or parts
    known = [0 if _NOT_FOR_CARS.fullmatch(part) else CLASS_KMH.get(part) for part in parts]
    return min((kmh for kmh in known if kmh is not None), default=None)
