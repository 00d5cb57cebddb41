"""An ONNX graph rewritten to multiply by its weights in 8-bit integers.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, so a text's vector would depend on the texts
beside it. Here each word piece has a scale of its own, as in LLM.int8() (Dettmers et al., 2022), which is also closer
to the exact result.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Without VNNI instructions, x86 adds two products in 16 bits. Weights up to 63 cannot overflow that, so every processor
# computes the same sums. Weights up to 127 would be a little more accurate where they do not overflow.
LARGEST_WEIGHT = 63
LARGEST_INPUT = 127
PREFIX = "eight_bits/"
CONSTANTS = {
    "one": np.float32(1),
    "zero_point": np.uint8(128),
    "step": np.float32(1 / LARGEST_INPUT),
    "tiny": np.float32(1e-30),
}


def quantised(graph_file: Path) -> bytes | None:
    """The rewritten model, or None if it has no matrix of 32-bit weights in the graph's own file."""
    model = onnx.load(graph_file, load_external_data=False)
    graph = model.graph
    opset = max(one.version for one in model.opset_import if one.domain in ("", "ai.onnx"))
    if any(tensor.data_location == tensor.EXTERNAL for tensor in graph.initializer):
        return None
    matrices = {one.name: one for one in graph.initializer if len(one.dims) == 2 and one.data_type == one.FLOAT}
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in matrices]
    if not products:
        return None

    arrays: dict[str, np.ndarray] = {PREFIX + name: np.asarray(value) for name, value in CONSTANTS.items()}
    arrays[PREFIX + "last_axis"] = np.array([-1], np.int64)
    nodes, inputs_done = [], set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in matrices:
            nodes.append(node)
            continue
        values, weights = node.input
        matrix = numpy_helper.to_array(matrices[weights])
        scales = np.abs(matrix).max(axis=0) / np.float32(LARGEST_WEIGHT) + CONSTANTS["tiny"]
        arrays |= {f"{weights}/integers": np.round(matrix / scales).astype(np.int8), f"{weights}/scales": scales}
        if values not in inputs_done:  # Queries, keys and values share their input.
            inputs_done.add(values)
            nodes += _to_integers(values, opset)
        nodes += _product(values, weights, node.output[0])

    used = {name for node in nodes for name in node.input} | {one.name for one in graph.input}
    for weights in {node.input[1] for node in products} - used:
        graph.initializer.remove(matrices[weights])
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items() if name in used)
    del graph.node[:]
    graph.node.extend(nodes)
    if all(one.domain != "com.microsoft" for one in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return bytes(model.SerializeToString())


def _to_integers(values: str, opset: int) -> list[onnx.NodeProto]:
    """scales = max |values| / 127 for each word piece, and integers = round(values / scales) + 128."""
    if opset >= 18:
        largest = helper.make_node("ReduceMax", [f"{values}/sizes", PREFIX + "last_axis"], [f"{values}/largest"])
    else:
        largest = helper.make_node("ReduceMax", [f"{values}/sizes"], [f"{values}/largest"], axes=[-1])
    return [
        helper.make_node("Abs", [values], [f"{values}/sizes"]),
        largest,
        helper.make_node("Mul", [f"{values}/largest", PREFIX + "step"], [f"{values}/steps"]),
        helper.make_node("Add", [f"{values}/steps", PREFIX + "tiny"], [f"{values}/scales"]),
        helper.make_node("Div", [values, f"{values}/scales"], [f"{values}/scaled"]),
        helper.make_node(
            "QuantizeLinear", [f"{values}/scaled", PREFIX + "one", PREFIX + "zero_point"], [f"{values}/integers"]
        ),
    ]


def _product(values: str, weights: str, result: str) -> list[onnx.NodeProto]:
    operands = [f"{values}/integers", f"{weights}/integers", PREFIX + "one", f"{weights}/scales", PREFIX + "zero_point"]
    return [
        helper.make_node("MatMulIntegerToFloat", operands, [f"{result}/unscaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{result}/unscaled", f"{values}/scales"], [result]),
    ]
