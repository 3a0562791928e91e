"""A module for each kind of change, and the one table of them."""

from geomob.scenarios.kinds import (
    attract,
    change_roads,
    close,
    close_roads,
    limit,
    move_jobs,
    new_homes,
    new_line,
    new_roads,
    stay_home,
)
from geomob.scenarios.kinds.kind import Kind

KINDS: dict[str, type[Kind]] = {
    "stay_home": stay_home.StayHome,
    "close": close.Close,
    "limit": limit.Limit,
    "attract": attract.Attract,
    "close_roads": close_roads.CloseRoads,
    "new_homes": new_homes.NewHomes,
    "move_jobs": move_jobs.MoveJobs,
    "new_roads": new_roads.NewRoads,
    "change_roads": change_roads.ChangeRoads,
    "new_line": new_line.NewLine,
}
