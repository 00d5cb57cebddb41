"""The decorator for hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on the first call, cache the result on disk, and run without the GIL.

    Call a kernel with one set of argument types, and let it call only kernels of its own file: Numba's cache has
    no lock, and does not notice an edit to another file. Division by zero follows NumPy, so that loops vectorise.
    """
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be regrouped to vectorise. One processor still gives one answer.

    Write its floating-point arithmetic out: `x * x` for `x ** 2`, and a loop for `values.sum()`. Numba compiles the
    helper behind such an operation once in a process, with the fastmath flags of the first kernel to use it, and
    every later kernel gets that copy. The bits of both kinds of kernel would then depend on the order in which they
    were compiled, and the cache on disk would keep them. `tests/models/test_kernel.py` lists the calls that are safe.
    """
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no writable folder for the cache: every process compiles for itself
        compiled.enable_caching()
    return cast(Function, compiled)
