"""Generate flows from a model."""

from collections.abc import Callable
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import softmax

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, TooLargeError, require_between
from geomob.flows.models import (
    Gravity,
    Radiation,
    all_costs,
    balanced,
    gravity_shares,
    log_decay,
    log_relevance,
    radiation_shares,
)
from geomob.flows.options import Generating
from geomob.flows.separation import Separation
from geomob.flows.table import flows_by_row, zone_totals
from geomob.frames import takes_arrow
from geomob.notices import CREDIT
from geomob.options import with_options
from geomob.resources import in_threads
from geomob.territory.territory import Territory, Zones

MOST_FLOWS = 20_000_000


@takes_arrow
@with_options
def generate_flows(
    tessellation: Zones,
    model: Gravity | Radiation,
    *,
    observed: pd.DataFrame | None = None,
    outflows: str | pd.Series | None = None,
    inflows: str | pd.Series | None = None,
    **options: Unpack[Generating],
) -> pd.DataFrame:
    """Model the flows between different zones.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places with a relevance.
    model : Gravity or Radiation
        Such as ``fit_gravity`` returns.
    observed : DataFrame, optional
        Flows whose totals leaving and entering each zone are to be kept.
    outflows, inflows : str or Series, optional
        Those totals, as a column of the zones or indexed like them. With neither these nor
        ``observed``, both are the relevance: everybody makes one trip. Only doubly constrained
        gravity takes ``inflows``.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow``, where there is any.

    Notes
    -----
    A travel time is at least one minute. With nothing to fit it to, the scale of an exponential
    decay by time is 30 minutes.

    Examples
    --------
    >>> int(geomob.generate_flows(zones, geomob.Gravity(), sample=True)["flow"].sum())
    3651152
    """
    if not isinstance(model, Gravity | Radiation):
        raise InputError(f"A `model` of flows is Gravity() or Radiation(), not {model!r}.")
    if inflows is not None and not (isinstance(model, Gravity) and model.constraint == "doubly"):
        raise InputError("Only gravity with the `constraint` doubly keeps `inflows`.")
    separation = Separation(tessellation, options)
    margins = margins_of(separation.territory, observed, outflows, inflows)
    return flows_across(separation, model, margins, options)


def flows_across(
    separation: Separation,
    model: Gravity | Radiation,
    margins: tuple[Floats, Floats],
    options: Generating,
) -> pd.DataFrame:
    """Do what ``generate_flows`` does, given what leaves each zone and what enters it."""
    sample, min_flow, seed = options["sample"], options["min_flow"], options["seed"]
    require_between("min_flow", min_flow, 0, np.inf)
    territory, (leaving, entering) = separation.territory, margins
    if not (sample or min_flow):
        _require_few(int(np.count_nonzero(leaving)) * (len(territory) - 1))
    sent: Array
    shares_of, sent = _shares(model, separation, leaving, entering)
    if sample:
        rng = np.random.default_rng(seed)
        is_free = isinstance(model, Gravity) and model.constraint == "none"
        sent = (
            rng.multinomial(round(sent.sum()), sent / sent.sum())
            if is_free
            else np.floor(sent + rng.random(len(sent))).astype(np.int64)
        )

    def block(origins: Ints) -> tuple[Ints, Ints, Array]:
        shares = shares_of(origins)
        flows: Array
        if sample:
            trips: Array = sent[origins] * shares.any(axis=1)
            flows = np.random.default_rng([seed, origins[0]]).multinomial(
                trips, shares * (1 - 1e-15)
            )
        else:
            flows = sent[origins, None] * shares
        kept = np.flatnonzero(flows >= min_flow if min_flow else flows > 0)
        row, destination = np.divmod(kept, len(territory))
        return origins[row], destination, flows[row, destination]

    found, count = [], 0
    blocks = separation.blocks(np.flatnonzero(sent))
    for part in in_threads(block, blocks, doing="Modelling the flows"):
        found.append(part)
        _require_few(count := count + len(part[0]))
    if not count:
        raise InputError("No flow is left. Lower `min_flow`, or check the zones' relevance.")
    origin, destination, flow = map(np.concatenate, zip(*found, strict=True))
    ends = {"origin": territory.ids[origin], "destination": territory.ids[destination]}
    table = pd.DataFrame(ends | {"flow": flow}, copy=False)
    if separation.credit:
        table.attrs[CREDIT] = separation.credit
    return table


def _require_few(count: int) -> None:
    if count > MOST_FLOWS:
        raise TooLargeError(
            f"That would be over {MOST_FLOWS:,} flows, too many to hold. Draw whole trips with "
            f"`sample`, or leave out small flows with a `min_flow` such as 1."
        )


def margins_of(
    territory: Territory,
    observed: pd.DataFrame | None,
    outflows: str | pd.Series | None = None,
    inflows: str | pd.Series | None = None,
) -> tuple[Floats, Floats]:
    """Return what is to leave each zone, and what is to enter it."""
    if observed is not None:
        if outflows is not None or inflows is not None:
            raise InputError("Give observed flows, or `outflows` and `inflows`, not both.")
        return zone_totals(*flows_by_row(observed, territory), len(territory))

    def totals(name: str, given: str | pd.Series) -> Floats:
        column = territory.frame.get(given) if isinstance(given, str) else given
        values = (
            pd.to_numeric(column.reindex(territory.ids), errors="coerce")
            if isinstance(column, pd.Series)
            else None
        )
        if values is None or not ((values >= 0) & np.isfinite(values)).all():
            raise InputError(f"`{name}` must be a column with a number, 0 or more, for every zone.")
        return values.to_numpy(np.float64)

    leaving = territory.relevance if outflows is None else totals("outflows", outflows)
    if inflows is None:
        return leaving, territory.relevance if territory.has_relevance else leaving
    return leaving, totals("inflows", inflows)


def _shares(
    model: Gravity | Radiation, separation: Separation, leaving: Floats, entering: Floats
) -> tuple[Callable[[Ints], Floats], Floats]:
    """Return a function that gives some origins' shares, and what each origin sends."""
    territory = separation.territory
    if isinstance(model, Radiation):
        return lambda origins: radiation_shares(
            separation.from_each(origins), origins, territory.relevance
        ), leaving
    model.require_unit(separation.is_time)
    if model.constraint == "doubly":
        entering = entering * leaving.sum() / entering.sum()
        if (leaving + entering).max() > leaving.sum() * (1 + 1e-9):
            raise InputError("One zone sends and takes more trips than all the others can match.")
        flows = balanced(all_costs(model, separation), model.steepness, leaving, entering)
        flows /= flows.sum(axis=1, keepdims=True).clip(1e-300)
        return lambda origins: flows[origins], leaving
    log_mass, is_open = log_relevance(territory), territory.relevance > 0

    def pulls(origins: Ints) -> tuple[Floats, Floats]:
        cost = model.cost(separation.from_each(origins), separation.is_time)
        log_pull = log_decay(cost, model.steepness)
        log_pull += model.destination_exponent * log_mass
        return gravity_shares(log_pull, origins, is_open)

    if model.constraint == "none":
        totals = np.concatenate([total for _, total in in_threads(pulls, separation.blocks())])
        leaving = leaving.sum() * softmax(
            np.where(is_open, model.origin_exponent * log_mass + totals, -np.inf)
        )
    return lambda origins: pulls(origins)[0], leaving
