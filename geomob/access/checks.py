"""Choose the mode, and refuse the options that could have no effect."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from geomob.access.changes import Travelling, is_timed
from geomob.errors import InputError, listing, require_between, require_choice
from geomob.modes import CAR, MODE_NAMES
from geomob.options import refuse
from geomob.region.region import Region
from geomob.scenarios.keys import as_hours, minutes_in
from geomob.scenarios.scenario import Scenario
from geomob.simulation.door_to_door import ONLY_FOR, require_used
from geomob.transit.departure import parsed

_MOST_MINUTES = 24 * 60


def checked_travelling(
    region: Region, options: Mapping[str, Any], named: Collection[str], scenario: Scenario | None
) -> Travelling:
    """Check the options that were set, and the inputs ``named`` in this call."""
    inputs, options = region.inputs, dict(options)
    require_between("within_minutes", options.get("within_minutes", 0), 0, _MOST_MINUTES)
    tabled = [*inputs["travel_times"].by_mode()] if "travel_times" in inputs else []
    usual = MODE_NAMES[tabled[0] if len(tabled) == 1 else CAR]
    has_line = scenario is not None and any(own.kind == "new_line" for own in scenario.changes)
    mode = options.setdefault("mode", "transit" if "transit" in inputs else usual)
    is_by_table = MODE_NAMES.index(mode) in tabled

    has_clock = mode in ONLY_FOR["depart"] and not is_by_table
    if "hourly" in options:
        hours_in(options["hourly"])
        if "depart" not in options:
            raise InputError("`hourly` adds to the count at `depart`. Give that too.")
    if "depart" in options and not has_clock and needs_depart(scenario):
        parsed(options.pop("depart"))  # It says only which changes hold.
    if is_by_table:
        given = {name: options.get(name, name in named or None) for name in ONLY_FOR}
        refuse(given, " ".join(given), "the `travel_times` give the minutes")
    elif tabled and (mode != "transit" or "transit" not in inputs or "travel_times" in named):
        raise InputError(
            f"The `travel_times` are for {listing(MODE_NAMES[own] for own in tabled)}, and `mode` "
            f"is {mode}. Name the mode that they time, in `mode` or in `travel_times_mode`."
        )
    else:
        require_used(options, named, [*inputs, *["transit"] * has_line])
    meets_traffic = has_clock and mode != "transit" and "depart" in options
    if "gateways" in named and not meets_traffic:
        raise InputError("`gateways` applies only to a car that is given `depart`.")
    return Travelling(mode, "roads" in inputs, is_by_table, meets_traffic)


def shared_out(
    modes: Sequence[str], given: Collection[str], scenario: Scenario | None
) -> dict[str | None, list[str]]:
    """Hand each mode the options that it uses. One that none uses goes to all, to be refused."""
    for mode in modes:
        require_choice("mode", mode, MODE_NAMES)
    timed = MODE_NAMES if needs_depart(scenario) else ONLY_FOR["depart"]
    users = {**ONLY_FOR, "depart": timed, "hourly": timed, "gateways": ("car", "passenger")}
    takers = {name: set(users.get(name, modes)) & set(modes) or set(modes) for name in given}
    if not modes:
        return {None: list(given)}
    return {mode: [name for name in given if mode in takers[name]] for mode in modes}


def needs_depart(scenario: Scenario | None) -> bool:
    """Say whether the time decides which of a scenario's changes hold."""
    return scenario is not None and any(map(is_timed, scenario.changes))


def hours_in(span: str) -> range:
    """Return the full hours within `hourly`, with both its ends."""
    hours = range(0)
    with suppress(InputError):
        first, last = minutes_in(span if span == "00:00-24:00" else as_hours("hourly", span))
        hours = range(math.ceil(first / 60), min(last // 60 + 1, 24))
    if len(hours) < 2:
        raise InputError(
            f'`hourly` must hold two or more full hours of one day, as "06:00-22:00" does, not '
            f"{span!r}."
        )
    return hours
