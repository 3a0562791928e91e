"""Small roads in several formats, and the times along them."""

import numpy as np
import pytest
from support import at_sea, saved

import geomob
from geomob import modes
from geomob.roads.paths import paths_of

# The minutes for 10 km: at 5 km/h on foot, and with a bike at 15, 4 and 2.
WALK, RIDE, PUSH, CARRY, NO = 120, 40, 150, 300, np.inf
BARRED = [NO] * 4


def xml(kind, number, inner, tags):
    spelt = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
    return f'<{kind} id="{number}">{inner}{spelt}</{kind}>'


def osm(*ways, in_a_row=False, routes=()):
    """Write ways of 10 km, each as its tags, side by side or in a row. Routes list their ways."""
    points = at_sea(*((10 * step, 0) for step in range(len(ways) + 1)))
    parts = [f'<node id="{i + 1}" lon="{x}" lat="{y}"/>' for i, (x, y) in enumerate(points)]
    for number, tags in enumerate(ways, 1):
        first = number if in_a_row else 1
        parts.append(xml("way", number, f'<nd ref="{first}"/><nd ref="{first + 1}"/>', tags))
    for number, (members, tags) in enumerate(routes, 1):
        inner = "".join(f'<member type="way" ref="{way}" role=""/>' for way in members)
        parts.append(xml("relation", number, inner, {"type": "route", "route": "ferry"} | tags))
    return saved(f'<?xml version="1.0"?><osm version="0.6">{"".join(parts)}</osm>', "roads.osm")


def rule(access_type, between=None, **when):
    return {"access_type": access_type, "when": when or None, "between": between}


def takes(*minutes):
    return pytest.approx(list(minutes), 1e-3, nan_ok=True)


def walked_and_cycled(roads, walk_kmh=5):
    """Total the minutes of all links: on foot forward and backward, and then by bike."""
    try:
        paths = paths_of(geomob.read_roads(roads))
    except geomob.InputError as error:
        if "Nor may walkers" not in str(error):
            raise
        return BARRED
    if paths is None:
        return BARRED
    minutes = np.vstack([paths.minutes(mode, walk_kmh) for mode in (modes.WALK, modes.BIKE)])
    # A ferry has a link for each direction, if their times differ.
    return np.where(
        np.isinf(minutes).all(axis=1), NO, minutes.sum(axis=1, where=minutes < NO)
    ).tolist()
