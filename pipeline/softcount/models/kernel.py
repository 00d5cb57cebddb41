"""The decorators for hot loops."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from threading import Lock
from types import FunctionType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Python takes about a microsecond for each element, and Numba half a second to start. Higher limits spare more
# processes that start, and let more calls be slow.
SMALL_INPUT = 10_000  # elements of a light kernel's first argument
SLOW_SECONDS = 0.002
LINE = 16  # numbers of 32 bits in a line of the cache, which is what `prefetch` brings

_handing_over = Lock()


def kernel(function: Function) -> Function:
    """Compile on the first call, cache the result on disk, and run without the GIL.

    Call a kernel with one set of argument types, and let it call only kernels of its own file: Numba's cache has
    no lock, and does not notice an edit to another file. Division by zero follows NumPy, so that loops vectorise.
    """
    return cast(Function, Kernel(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be regrouped to vectorise. One processor still gives one answer.

    Write its floating-point arithmetic out: `x * x` for `x ** 2`, and a loop for `values.sum()`. Numba compiles the
    helper behind such an operation once in a process, with the fastmath flags of the first kernel to use it, and
    every later kernel gets that copy. The bits of both kinds of kernel would then depend on the order in which they
    were compiled, and the cache on disk would keep them. `tests/models/test_kernel.py` lists the calls that are safe.
    """
    return cast(Function, Kernel(function, fastmath={"reassoc", "contract", "nsz"}))


def kernel_by_precision(function: Function) -> dict[str, Function]:
    """A kernel for `float32` and another for `float64`. Each has its own name, and so its own file in the cache."""
    kernels = {}
    for precision in ("float32", "float64"):
        copy = FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ = f"{function.__qualname__}_{precision}"
        kernels[precision] = cast(Function, Kernel(copy))
    return kernels


def light_kernel(function: Function) -> Function:
    """A kernel on the way from a text to its prediction, which Python runs for as long as that is quick.

    So a process that serves short texts never starts Numba, which takes as long as all the rest of its start. Python
    and Numba must give the same bits: use `math`, and cast where they would promote `uint8` or `float32` differently.
    `tests/features/text/test_light_kernels.py` compares the two.
    """
    return cast(Function, LightKernel(function))


def light_kernel_beside(with_numpy: Function) -> Callable[[Function], Function]:
    """A light kernel whose loops would be too slow in Python. Until Numba is started, `with_numpy` gives its bits."""
    return lambda function: cast(Function, LightKernel(function, with_numpy))


def subkernel(function: Function) -> Function:
    """A function that only a light kernel calls. It is compiled or interpreted as its caller is."""
    return cast(Function, Subkernel(function))


def prefetch(array: Any, index: int) -> None:
    """In a kernel, start to bring a contiguous array's element at a flat `index` into the cache. Any index is safe."""


class Kernel:
    """A function that is handed to Numba when it is first needed, so that importing its module does not import that."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, options
        self._compiled: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._compiled or self.compiled())(*arguments, **named)

    def __reduce__(self) -> str:
        """A kernel is pickled by its name, as a function is."""
        return self.function.__qualname__

    def compiled(self) -> Any:
        with _handing_over:
            if self._compiled is None:
                compiled = _numba().njit(nogil=True, error_model="numpy", **self.options)(self.function)
                with suppress(RuntimeError):  # no writable folder for the cache: every process compiles for itself
                    compiled.enable_caching()
                self._compiled = compiled
        return self._compiled


class LightKernel(Kernel):
    def __init__(self, function: Callable[..., Any], interpreted: Callable[..., Any] | None = None) -> None:
        super().__init__(function)
        self.interpreted, self.proved_slow = interpreted or function, False

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if "numba" in sys.modules or self.proved_slow or arguments[0].size > SMALL_INPUT:
            return super().__call__(*arguments, **named)
        start = time.thread_time()
        result = self.interpreted(*arguments, **named)
        self.proved_slow = time.thread_time() - start > SLOW_SECONDS
        return result


class Subkernel(Kernel):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)


@cache
def _numba() -> Any:
    """Import Numba, and tell it what a kernel is, so that one can call another, and what `prefetch` means."""
    import numba
    from numba.extending import lower_builtin, type_callable, typeof_impl

    typeof_impl.register(Kernel, lambda kernel, context: numba.typeof(kernel.compiled()))
    type_callable(prefetch)(lambda context: lambda array, index: numba.none)
    lower_builtin(prefetch, numba.types.Array, numba.types.Integer)(_emit_prefetch)
    return numba


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from numba.core.cgutils import int32_t, ir, voidptr_t

    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(start, [arguments[1]]), voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
    instruction = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], kind)
    builder.call(instruction, [address, int32_t(0), int32_t(3), int32_t(1)])  # to read, into every level, as data
    return context.get_dummy_value()
