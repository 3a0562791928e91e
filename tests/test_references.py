import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from geomob.compiled import inlined, kernel
from geomob.references import by_reference


@by_reference
class Scale(NamedTuple):
    factor: float
    is_on: bool


@by_reference
class Job(NamedTuple):
    values: np.ndarray
    scale: Scale
    nothing: None


@inlined
def scaled(job, row):
    return job.values[row] * job.scale.factor if job.scale.is_on else job.values[row]


@kernel
def scale_all(job):
    for row in range(len(job.values)):
        job.values[row] = scaled(job, row)


def test_kernels_read_nested_references_and_write_to_their_arrays():
    values = np.arange(3.0)
    for scale in (Scale(2.0, True), Scale(5.0, False), Scale(10.0, True)):
        scale_all(Job(values, scale, None))
    assert list(values) == [0, 20, 40]
    assert len(scale_all.signatures) == 1


def test_references_to_other_types_are_other_signatures():
    a, b = (Job(np.ones(1, kind), Scale(1.0, True), None) for kind in (np.float32, np.float64))
    assert numba.typeof(a) != numba.typeof(b)


def test_a_kernel_keeps_no_hold_on_the_arrays_and_other_compiled_code_is_refused():
    job = Job(np.arange(3.0), Scale(1.0, True), None)
    before = sys.getrefcount(job.values)
    scale_all(job)
    after = sys.getrefcount(job.values)
    assert after == before
    with pytest.raises(TypeError, match="Only a kernel"):
        numba.njit(lambda own: len(own.values))(job)
