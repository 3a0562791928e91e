"""Assign a table of flows to a table of links."""

from typing import TypeGuard, Unpack

import numpy as np
import pandas as pd

from geomob.assignment.equilibrium import Links, equilibrium
from geomob.assignment.links import NODES, link_columns, read_links
from geomob.assignment.options import GAP, Assigning
from geomob.compiled import Ints
from geomob.errors import InputError, counted, listing, log, require_between
from geomob.files import AnyPath
from geomob.frames import takes_arrow
from geomob.io.records.trips import read_flows
from geomob.io.text.ids import id_text
from geomob.options import with_options
from geomob.records.trips.table import ENDS

_LEAST_GAP = 1e-12  # Rounding hides anything less.
_MOST_NAMED = 5


@takes_arrow
@with_options
def assign_traffic(
    links: pd.DataFrame | AnyPath,
    flows: pd.DataFrame | AnyPath,
    gap: float = GAP,
    **options: Unpack[Assigning],
) -> pd.DataFrame:
    """Route vehicles over congested links, until no driver could gain by changing route.

    A link takes ``minutes * (1 + alpha * (vehicles / capacity) ** beta)``.

    Parameters
    ----------
    links : DataFrame or path
        A row for each direction: ``from_node``, ``to_node``, free-flow ``minutes`` and
        ``capacity``. Optionally ``alpha`` (0.15), ``beta`` (4) and ``toll_minutes``, which
        steers routes without being travel time.
    flows : DataFrame or path
        Vehicles between nodes, in the period of the capacities, as ``read_flows`` takes them.
    gap : float, default 1e-4
        Stop when the quickest routes would save at most this share of all minutes and tolls.

    Returns
    -------
    DataFrame
        The links, in order, with ``vehicles`` and ``congested_minutes``. Its ``attrs`` hold the
        ``gap`` reached, the ``rounds``, the ``vehicles_assigned``, and the ``vehicles_left_out``
        for want of a route.

    Notes
    -----
    The method is Dial's Algorithm B, and the ``workers`` never change a result. Nodes may have any
    ids. Several links may join two nodes, and equal ones carry equal shares. ``minutes`` may be 0,
    and an infinite ``capacity`` never congests. Every row of the flows is assigned, whatever its
    mode. A warning names the largest that have no route, or an end on no link.

    Examples
    --------
    >>> import pandas as pd
    >>> links = pd.DataFrame({"from_node": "A", "to_node": "B", "minutes": [10, 20]})
    >>> links = links.assign(capacity=1000, alpha=1, beta=1)
    >>> flows = pd.DataFrame({"origin": ["A"], "destination": ["B"], "flow": [4000]})
    >>> geomob.assign_traffic(links, flows)[["vehicles", "congested_minutes"]]
       vehicles  congested_minutes
    0    3000.0               40.0
    1    1000.0               40.0
    """
    require_between("gap", gap, _LEAST_GAP, 1)
    rows = read_links(links)
    columns, demand = link_columns(rows), flows if _is_read(flows) else read_flows(flows)
    ids = [*(columns[name] for name in NODES), *(demand[name] for name in ENDS)]
    (tail, head, origin, destination), nodes = _numbered(ids)
    amount = demand["flow"].to_numpy(np.float64)
    numbers = {name: columns[name].to_numpy() for name in columns.columns.drop(list(NODES))}
    network = Links(tail, head, fixed=np.zeros(len(rows)), **numbers)
    _refuse_overflow(network, amount.sum())

    found = equilibrium(network, len(nodes), origin, destination, amount, gap, **options)

    linked = max(tail.max(), head.max()) + 1  # The links' nodes are numbered first.
    is_left_out = (found.is_unrouted | (origin >= linked)) & (amount > 0)
    is_assigned = ~is_left_out & (origin != destination) & (amount > 0)
    if is_left_out.any():
        _report_left_out(demand[is_left_out], nodes[linked:], amount[is_assigned].sum())
    if not is_assigned.any():
        raise InputError("Nothing can be assigned, as no vehicle goes from one node to another.")
    if staying := amount[~is_left_out & ~is_assigned].sum():
        log.info(f"Flows that end where they begin use no link: {_vehicles(staying)}.")
    if found.gap > gap:
        log.warning(
            f"Stopped at a gap of {found.gap:.2g} after {counted(found.rounds, 'round')}, short "
            f"of the {gap:g} asked for. Raise `most_rounds`."
        )
    result = rows.assign(vehicles=found.vehicles, congested_minutes=found.minutes)
    result.attrs = rows.attrs | {
        "gap": found.gap,
        "rounds": found.rounds,
        "vehicles_assigned": float(amount[is_assigned].sum()),
        "vehicles_left_out": float(amount[is_left_out].sum()),
    }
    return result


def _is_read(flows: object) -> TypeGuard[pd.DataFrame]:
    """Say whether flows are already sound, since reading them can take longer than assigning."""
    if not isinstance(flows, pd.DataFrame) or list(flows) != [*ENDS, "flow"]:
        return False
    amount = flows["flow"].to_numpy()
    are_numbers = amount.dtype.kind in "iuf" and (np.isfinite(amount) & (amount >= 0)).all()
    return bool(are_numbers) and all(flows[end].dtype == np.int64 for end in ENDS)


def _numbered(ids: list[pd.Series]) -> tuple[list[Ints], pd.Index]:
    """Give numbers to the nodes in some columns, in order of appearance. 7 and '7' are one."""
    if not all(column.dtype == np.int64 for column in ids):
        ids = [id_text(column).to_pandas() for column in ids]
    numbers, nodes = pd.factorize(pd.concat(ids, ignore_index=True))
    return np.split(numbers, np.cumsum([len(column) for column in ids[:-1]])), pd.Index(nodes)


def _refuse_overflow(links: Links, vehicles: float) -> None:
    """Refuse a link whose time could be infinite, since it would then pass for closed."""
    with np.errstate(all="ignore"):
        worst = links.minutes_at(np.full(len(links.tail), vehicles)) + links.toll_minutes
    if not (worst < 1e200).all():
        row = np.argmin(worst < 1e200)
        raise InputError(
            f"The link on row {row}, with a capacity of {links.capacity[row]:g} and a beta of "
            f"{links.beta[row]:g}, could take more minutes than can be counted. Mend it."
        )


def _report_left_out(flows: pd.DataFrame, unlinked: pd.Index, assigned: float) -> None:
    flows = flows.groupby(list(ENDS), as_index=False).sum()
    largest = flows.sort_values("flow", ascending=False, kind="stable").head(_MOST_NAMED)
    pairs = ", ".join(f"{a} to {b} ({flow:,.6g})" for a, b, flow in largest.itertuples(index=False))
    cause = f"{counted(len(flows), 'flow')} with no route: {pairs}"
    cause += " and smaller ones." if len(flows) > len(largest) else "."
    if len(unlinked):
        cause += f" These ends are on no link: {listing(unlinked, _MOST_NAMED)}."
    if not assigned:
        raise InputError(
            f"Nothing can be assigned. Found {cause} The flows' ends must be nodes of the links, "
            "and a two-way road needs a row for each direction."
        )
    log.warning(f"Left out {_vehicles(flows['flow'].sum())}, in {cause}")


def _vehicles(amount: float) -> str:
    return counted(amount, "vehicle") if amount >= 1 else f"{amount:.2g} vehicles"
