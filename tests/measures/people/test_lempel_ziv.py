import numpy as np
import pytest

from geomob.measures.people.lempel_ziv import lempel_ziv_bits


def by_searching_text(symbols):
    text, n = "".join(map(chr, symbols)), len(symbols)
    ends = (
        next((j for j in range(i + 1, n + 1) if text[i:j] not in text[:i]), n + 1) for i in range(n)
    )
    return n * np.log2(n) / sum(end - i for i, end in enumerate(ends))


def test_every_kind_of_sequence_agrees_with_searching_text():
    rng = np.random.default_rng(0)
    people = [rng.integers(kinds, size=n) for kinds in (1, 2, 3, 50) for n in (300, *range(1, 90))]
    people += [np.resize(np.arange(period), 200) for period in (2, 7, 200)]
    people += [[0, *[1] * 99], [0, *[1] * 98, 2]]  # the most states, and the most edges
    found = lempel_ziv_bits(np.cumsum([0, *map(len, people)]), np.concatenate(people))
    assert list(found) == pytest.approx([by_searching_text(person) for person in people])


def test_a_long_stay_in_one_place_has_its_closed_form():
    n = 200_000
    # From position i, the longest run seen before has min(i, n - i) symbols.
    expected = n * np.log2(n) / (n + n**2 / 4)
    assert lempel_ziv_bits(np.array([0, n]), np.zeros(n, np.int64))[0] == pytest.approx(expected)
