"""Keep a planned errand or move it, so that places are chosen by their pull times their weight."""

import math

from geomob.compiled import Floats, inlined, kernel
from geomob.engine.randomness import open_keyed_stream, uniform
from geomob.geo.sphere import squared_chord, squared_chords, vector_at
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.destinations import NO_ADDRESS, Pull, draw_address
from geomob.models.daily.rows import OTHER
from geomob.scenarios.amending.race import Errand, Room, race, weight_for
from geomob.scenarios.amending.shortcuts import NO_SHORTCUT, blocks_with, pull_between
from geomob.scenarios.amending.weighing import (
    ANY_DISTANCE,
    Agent,
    Setting,
    binds,
    is_joined,
    moments_passed,
    state_at,
)

# Nobody drives further than this because the shops nearer by are shut.
_FURTHEST_SUBSTITUTE_KM = 500
_FURTHEST_CHORD2 = float(squared_chords(_FURTHEST_SUBSTITUTE_KM))
# Trial and error is quicker while most places are allowed. The race takes over after so many.
_QUICK_TRIES = 12


@kernel
def _draw(
    setting: Setting, room: Room, errand: Errand, state: int, blocks: Blocks
) -> tuple[int, float]:
    """Return a place, and a height that is even up to its weight. State 0 ignores all gains."""
    world, gains = setting.world, setting.gains
    scratch, taken = room.scratch, (errand.agent.home, errand.agent.main)
    pull = Pull(gains.mass[state], world.pull.by_band, world.pull.within_block)
    for _ in range(_QUICK_TRIES):
        address = draw_address(blocks, pull, scratch, errand.origin, taken)
        height = uniform(scratch.stream) * gains.factor[state, setting.world.joins.zone[address]]
        if height < weight_for(setting, errand, address):
            return address, height
    address = race(setting, room, errand, math.inf if state else 1.0)
    if address == NO_ADDRESS:
        return address, 0.0
    return address, uniform(scratch.stream) * weight_for(setting, errand, address)


@inlined
def _is_too_far(vectors: Floats, a: int, b: int) -> bool:
    return squared_chord(vector_at(vectors, a), vector_at(vectors, b)) > _FURTHEST_CHORD2


@inlined
def place_of_errand(
    setting: Setting, room: Room, agent: Agent, trip: tuple[int, int, bool], time: float
) -> int:
    """Return where an errand goes, or NO_ADDRESS if no place is allowed.

    ``trip`` is where the agent is, the planned address, and whether the plan also left from here.
    The draws are keyed by that address, so that a favourite place has one regular substitute.
    """
    (here, address, is_on_course), stream = trip, room.scratch.stream
    if not is_joined(setting, agent, here, agent.home, time):
        return NO_ADDRESS
    rules, count, has_gains = setting.rules, 0, False
    for rule in range(len(rules.weight)):
        if binds(setting, rule, agent, (here, OTHER), time):
            is_total = rules.is_everywhere[rule] and rules.beyond[rule] == ANY_DISTANCE
            if is_total and not rules.weight[rule]:
                return NO_ADDRESS
            room.binding[count], count = rule, count + 1
            has_gains |= rules.weight[rule] > 1
    open_keyed_stream(stream, setting.key, agent.number, address, 0)
    homeward = setting.world.rules.homeward
    origin = setting.stand_in[agent.home if uniform(stream) < homeward else here]
    errand = Errand(agent, here, origin, time, room.binding[:count])
    blocks = setting.world.blocks

    # First the losses: a place whose weight is below 1 is kept with that chance.
    weight = weight_for(setting, errand, address) if is_on_course else 0.0
    if not (is_on_course and uniform(stream) < weight):
        address, _ = _draw(setting, room, errand, setting.gains.state[0], blocks)
        if address == NO_ADDRESS or _is_too_far(setting.world.joins.vectors, origin, address):
            return NO_ADDRESS
    # Then the gains: of a draw under the full weights, the part above 1 is new.
    state = setting.gains.state[moments_passed(setting, time) * has_gains]
    if has_gains:
        rival, height = _draw(setting, room, errand, state, blocks)
        address = rival if height > 1 else address
    row = setting.shortcuts.row[setting.layout[state_at(setting, time)]]
    if row == NO_SHORTCUT:
        return address
    # And so for shortcuts: of a draw with them, the part above a place's usual pull is new.
    nearer, pull = blocks_with(setting.shortcuts, row, blocks), setting.world.pull
    rival, _ = _draw(setting, room, errand, state, nearer)
    if rival == NO_ADDRESS:
        return address
    height = uniform(stream) * pull_between(nearer, pull, origin, rival)
    return rival if height > pull_between(blocks, pull, origin, rival) else address
