from importlib import import_module

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def _one_blas_thread():
    """Between the small steps of a fit, BLAS's idle threads spin, which triples its CPU time."""
    import_module("scipy.optimize")  # Only a BLAS that is loaded can be limited.
    with threadpool_limits(1, "blas"):
        yield
