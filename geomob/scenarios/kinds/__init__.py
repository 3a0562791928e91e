"""A module for each kind of change, and the one table of them."""

from geomob.scenarios.kinds import attract, close, close_roads, limit, stay_home
from geomob.scenarios.kinds.kind import Kind

KINDS: dict[str, type[Kind]] = {
    "stay_home": stay_home.StayHome,
    "close": close.Close,
    "limit": limit.Limit,
    "attract": attract.Attract,
    "close_roads": close_roads.CloseRoads,
}
