"""The decorators that compile kernels, and the array types that kernels take."""

import hashlib
import os
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numpy.typing import NDArray

from geomob.errors import log

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]

# Unlike `int`, this gives one type of integer in a kernel, even for a constant. numba compiles a
# helper anew for each type and each constant that it is given.
widened: Callable[[int], int] = np.int64  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., object])

# Without numba's runtime a kernel cannot allocate, but neither does it count references to
# shared arrays, which would make threads fight over one cache line.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_OPTIONS["no_cfunc_wrapper"] = True  # No kernel is called from C.


def kernel(function: Function) -> Function:
    """Compile a serial function that allocates nothing, and keep the result on disk."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # Compiled code wraps its random words around, and divides by zero, without a warning.
        return np.errstate(all="ignore")(function)
    # Unless it is told not to, a kernel that a helper calls is inlined too, at every call.
    dispatcher = numba.njit(**_OPTIONS, forceinline=False)(function)
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(_cache_folder(function))  # type: ignore[attr-defined]
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # Nowhere is writable, so each run compiles.
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    return cast(Function, _Helper(function))


class _Helper:
    """Kernels get a version that Python cannot call, as that door is slow to compile."""

    def __init__(self, function: Callable[..., object]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        options: dict[str, Any] = _OPTIONS | {"forceinline": True}
        self._for_python = numba.njit(**options)(function)
        options["no_cpython_wrapper"] = True
        self._for_kernels = numba.njit(**options)(function)

    @property
    def _numba_type_(self) -> object:
        return numba.typeof(self._for_kernels)

    def __call__(self, *arguments: object, **named: object) -> object:
        return self._for_python(*arguments, **named)


def template(function: Function) -> Function:
    """Paste a helper that takes other helpers as arguments into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def unfixed(count: int) -> list[int]:
    """Count from 0 in numbers that are ``widened``."""
    return [widened(number) for number in range(count)]


class _FirstCompile(event.Listener):
    """Says once that a kernel turned out not to be on disk."""

    _has_spoken = False

    def on_start(self, compiling: event.Event) -> None:
        if not self._has_spoken and compiling.data["dispatcher"].__module__.startswith("geomob"):
            self._has_spoken = True
            log.info("Compiling for this machine, which takes a few seconds the first time only.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())


def _cache_folder(function: Callable[..., object]) -> Path:
    """Name the cache after every file that a kernel draws on: numba watches only its own."""
    digests = sorted(_digests(function.__globals__, {}).values())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("geomob")
    return Path(root, hashlib.sha256(b"".join([_digest(__file__), *digests])).hexdigest()[:16])


def _digests(namespace: dict[str, Any], found: dict[str, bytes]) -> dict[str, bytes]:
    # Numbers are compiled in, and may have been imported from a file that has no kernel.
    numbers = [value for value in namespace.values() if isinstance(value, int | float | np.integer)]
    found[namespace["__file__"]] = _digest(namespace["__file__"]) + repr(numbers).encode()
    for value in list(namespace.values()):
        is_compiled = isinstance(value, _Helper) or numba.extending.is_jitted(value)
        if is_compiled and value.py_func.__globals__["__file__"] not in found:
            _digests(value.py_func.__globals__, found)
    return found


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()
