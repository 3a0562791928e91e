"""Random numbers: one SFC64 stream for each agent and purpose.

A stream depends only on the seed and the agent's number, so workers and batches cannot change it.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.errors import require_whole

Words = NDArray[np.uint64]

CLOCK, MOVES, STARTS, TRAITS, ADDRESSES, WORKPLACES, CHANGES = range(7)

_U = np.uint64
_IRRATIONAL_STEPS = _U(0x9E3779B97F4A7C15), _U(0x6A09E667F3BCC909)  # the golden ratio, and √2


def checked_seed(seed: int | None) -> int:
    """Return the user's seed, or draw one short enough for any program to store exactly."""
    if seed is None:
        return secrets.randbelow(10**15)
    require_whole("seed", seed, 0)
    return int(seed)


def stream_key(seed: int, purpose: int) -> Words:
    """Derive the key from which every agent's stream for one purpose begins."""
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose,))
    return np.asarray(sequence.generate_state(3, np.uint64), np.uint64)


def new_stream() -> Words:
    """Allocate a stream's state, padded so that two threads never share a cache line."""
    return np.empty(32, np.uint64)[12:16]


@inlined
def next_word(stream: Words) -> np.uint64:
    """Return 64 random bits."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> _U(11))
    stream[1] = c + (c << _U(3))
    stream[2] = ((c << _U(24)) | (c >> _U(40))) + word
    stream[3] = counter + _U(1)
    return word


@inlined
def uniform(stream: Words) -> float:
    """Return a number in [0, 1)."""
    return fraction(next_word(stream))


@kernel
def open_stream(stream: Words, key: Words, agent: int, turn: int) -> None:
    """Put a stream at the beginning of an agent's sequence. Each ``turn`` is a fresh one."""
    stream[0] = key[0] + _U(agent) * _U(0x9E3779B97F4A7C15)
    stream[1] = key[1] + _U(turn) * _U(0xD1B54A32D192ED03)
    stream[2] = key[2]
    stream[3] = _U(1)
    for _ in range(16):
        next_word(stream)


@inlined
def _scrambled(word: np.uint64) -> np.uint64:
    """Spread every bit of a word over all of them, as SplitMix64 does."""
    word = (word ^ (word >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> _U(27))) * _U(0x94D049BB133111EB)
    return word ^ (word >> _U(31))


@inlined
def nth_word(origin: np.uint64, number: int) -> np.uint64:
    """Return any word of SplitMix64's sequence. A loop over these becomes vector instructions."""
    return _scrambled(origin + _U(number) * _U(0x9E3779B97F4A7C15))


@inlined
def halves(word: np.uint64) -> tuple[int, int]:
    """Cut a word into two numbers of 32 bits."""
    return np.int64(word >> _U(32)), np.int64(word & _U(0xFFFFFFFF))  # type: ignore[return-value]


@inlined
def fraction(word: np.uint64) -> float:
    """Turn a word into a number in [0, 1)."""
    return float(np.int64(word >> _U(11))) * 2.0**-53


@inlined
def _keyed_word(key: Words, agent: int, day: int, step: int, purpose: int) -> np.uint64:
    own = nth_word(key[0], agent)
    moment = _U(((day + 2**41) << 20) + ((step & 0xFFFF) << 4) + purpose)
    return _scrambled(_scrambled(own ^ key[1]) + _scrambled(moment ^ key[2]))


@inlined
def keyed_uniform(key: Words, agent: int, day: int, step: int, purpose: int) -> float:
    """Return a number in [0, 1) that depends on no earlier draw. Purposes are below 13."""
    return fraction(_keyed_word(key, agent, day, step, purpose))


@inlined
def open_keyed_stream(stream: Words, key: Words, agent: int, day: int, step: int) -> None:
    """Begin a stream that depends on no earlier draw, for a choice that takes many."""
    for word in range(3):
        stream[word] = _keyed_word(key, agent, day, step, 13 + word)
    stream[3] = _U(1)


def dealt(key: Words, agents: Ints, sequence: int) -> Floats:
    """Return a number in [0, 1) for each agent, so that any first few agents leave no gap.

    Each of the two sequences goes round in steps of an irrational size, from where the key says.
    """
    words = agents.astype(np.uint64) * _IRRATIONAL_STEPS[sequence] + key[0]
    return (words >> _U(11)) / 2**53


def uniforms(key: Words, agents: Ints, count: int, turn: int = 0) -> Floats:
    """Return the first ``count`` uniform numbers of each agent's stream, one agent to a column."""
    numbers = np.empty((count, len(agents)))
    _fill_uniforms(new_stream(), key, agents, turn, numbers)
    return numbers


@kernel
def _fill_uniforms(stream: Words, key: Words, agents: Ints, turn: int, numbers: Floats) -> None:
    for column in range(len(agents)):
        open_stream(stream, key, agents[column], turn)
        for row in range(len(numbers)):
            numbers[row, column] = uniform(stream)
