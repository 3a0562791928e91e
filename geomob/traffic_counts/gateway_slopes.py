"""How the traffic at each site answers to each gateway."""

import numpy as np
from scipy.sparse import csr_array

from geomob.compiled import Floats
from geomob.traffic.loading import RoadSystem
from geomob.traffic.outside import PASSES


def gateway_slopes(system: RoadSystem, rows: csr_array, workers: int | None) -> Floats:
    """Return, by gateway and site, the vehicles that are added as it doubles, on empty roads.

    Its visitors just double. But more traffic through it takes the other gateways' from each
    other, since their own totals stay. Each flow is then times a factor for either end.
    """
    outside, count = system.outside, system.gateway_count
    passes = outside.kind == PASSES
    visiting, entering, leaving = (
        system.loads_of(outside.vehicles * is_kind, gateway, workers) @ rows.T
        for is_kind, gateway in (
            (~passes, outside.gateway),
            (passes, outside.gateway),
            (passes, outside.last_gateway),
        )
    )
    flows = np.zeros((count, count))
    flows[outside.gateway[passes], outside.last_gateway[passes]] = outside.vehicles[passes]
    totals = np.diag(flows.sum(axis=1))
    # Where two gateways have only each other, neither can grow alone: they share the change.
    balance = totals + flows + 0.05 * (totals - flows) + 1e-9 * np.eye(count)
    factors = np.linalg.solve(balance, totals)
    return np.asarray(visiting + factors.T @ (entering + leaving))
