"""A hint to the processor, for kernels that know early which memory they will need."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from geomob.compiled import Array, inlined

_LINE_BYTES = 64
_IS_COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


@intrinsic
def _prefetch_address(typing: object, address: Any) -> tuple[Any, Callable[..., None]]:
    def generate(context: object, builder: Any, signature: object, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_read, for_every_cache, as_data = number(0), number(3), number(1)
        at = builder.inttoptr(arguments[0], pointer)
        builder.call(hint, [at, to_read, for_every_cache, as_data])

    return numba.void(address), generate


@inlined
def prefetch(array: Array, row: int) -> None:
    """Start to fetch a row into the cache, without waiting for it. Any number is safe."""
    if _IS_COMPILED:
        _prefetch_address(array.ctypes.data + np.uint64(row * array.strides[0]))  # type: ignore[call-arg]


@inlined
def prefetch_rows(array: Array, first: int, stop: int) -> None:
    """Do the same for a run of rows."""
    for row in range(first, stop, max(_LINE_BYTES // array.strides[0], 1)):
        prefetch(array, row)
