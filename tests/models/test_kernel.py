"""A kernel's results must not depend on which kernels were compiled before it. `vector_kernel` gives the rule."""

import ast
from pathlib import Path

import pytest

import softcount

# Add a call only if Numba does no floating-point arithmetic for it in a compiled helper of its own.
SAFE_CALLS = {
    *("range", "len", "enumerate", "min", "max", "np.empty", "np.zeros", "prefetch"),  # no arithmetic
    *("np.float32", "np.float64", "np.int32", "np.uint32", "np.uint64"),  # casts
    *("abs", "math.exp", "math.log", "math.lgamma", "np.log", "np.sqrt"),  # an instruction, or a call to C
    "np.dot",  # BLAS
    *("lengths.sum", "np.diff", "np.diff(offsets).max"),  # of integers, in the tagger's kernels
}


def vector_kernels(source):
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return [function for function in functions if "vector_kernel" in map(ast.unparse, function.decorator_list)]


def unsafe_operations(source):
    kernels = vector_kernels(source)
    allowed = SAFE_CALLS | {kernel.name for kernel in kernels}
    found = []
    for kernel in kernels:
        for node in ast.walk(kernel):
            if isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Pow):
                found.append(ast.unparse(node))
            elif isinstance(node, ast.Call):
                name = ast.unparse(node.func)
                if name not in allowed and not name.endswith(".copy"):
                    found.append(ast.unparse(node))
    return found


def test_vector_kernels_write_their_arithmetic_out():
    sources = [file.read_text(encoding="utf-8") for file in Path(softcount.__file__).parent.rglob("*.py")]
    sources = [source for source in sources if "@vector_kernel" in source]
    assert sources
    assert [operation for source in sources for operation in unsafe_operations(source)] == []


@pytest.mark.parametrize("operation", ["x[0] ** 2", "x.sum()", "np.mean(x)"])
def test_a_power_or_a_reduction_is_caught(operation):
    assert unsafe_operations(f"@vector_kernel\ndef f(x):\n    return {operation}") == [operation]
