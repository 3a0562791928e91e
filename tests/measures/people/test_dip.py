import numpy as np
import pytest
from diptest import diptest

from geomob.measures.people.dip import chance_of_dip, dip_of

SHAPES = {
    "uniform": lambda rng, size: rng.random(size),
    "normal": lambda rng, size: rng.normal(size=size),
    "two peaks": lambda rng, size: rng.beta(0.8, 0.8, size),
    "three peaks": lambda rng, size: rng.normal(3 * rng.integers(3, size=size)),
    "ties": lambda rng, size: rng.random(size).round(2),
}


@pytest.mark.parametrize(
    ("sample", "dip"),
    [([1, 2, 3, 4, 5], 0.1), ([0, 0, 1, 1], 0.25), ([0, 0, 0, 1, 1, 1, 2, 2, 2], 1 / 6)],
)
def test_hand_worked_dips(sample, dip):
    assert dip_of(np.array(sample, float)) == pytest.approx(dip)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [20, 37, 150, 1142, 8000, 50_000])
def test_another_implementation_agrees(shape, size):
    rng = np.random.default_rng(size)
    for _ in range(5):
        sample = SHAPES[shape](rng, size)
        dip, p_value = diptest(sample)
        assert dip_of(sample) == pytest.approx(dip, abs=1e-10)
        assert chance_of_dip(dip, size) == pytest.approx(p_value, abs=0.01)


def test_one_uniform_sample_in_twenty_is_significant():
    samples = np.random.default_rng(1).random((2000, 60))
    chances = np.array([chance_of_dip(dip_of(sample), 60) for sample in samples])
    assert np.mean(chances < 0.05) == pytest.approx(0.05, abs=0.015)
