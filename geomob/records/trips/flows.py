"""The one check of a table of flows."""

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.errors import InputError, listing
from geomob.territory.matching import require_ids
from geomob.territory.territory import Territory

COLUMNS = ["origin", "destination", "flow"]


def check_flows(flows: pd.DataFrame) -> pd.DataFrame:
    """Refuse a frame that is not a table of flows."""
    if not isinstance(flows, pd.DataFrame) or not set(COLUMNS) <= set(flows.columns):
        raise InputError(
            f"Flows must be a table with {listing(COLUMNS)}. Read a file with read_flows, or "
            "count visits with count_flows."
        )
    check_volumes(flows["flow"])
    return flows


def check_volumes(flow: pd.Series) -> pd.Series:
    """Refuse numbers of trips that are missing or negative."""
    if (
        not pd.api.types.is_numeric_dtype(flow)
        or not (np.isfinite(flow.astype(float)) & (flow >= 0)).all()
    ):
        raise InputError(
            f"Each '{flow.name}' must be a number, and none may be missing or negative."
        )
    return flow


def volumes_of(trips: pd.DataFrame) -> Array | None:
    """Return how many trips each row stands for, if it says. A ``flow`` is already a total."""
    if "flow" in trips:
        return check_volumes(trips["flow"]).to_numpy()
    return check_volumes(trips["represents"]).to_numpy(float) if "represents" in trips else None


def require_matchable(flows: pd.DataFrame, territory: Territory, what: str = "flows") -> None:
    """Refuse to match the codes of a file to zones that have only row numbers."""
    if "source" in flows.attrs:
        require_ids(territory.frame, pd.concat([flows["origin"], flows["destination"]]), what)
