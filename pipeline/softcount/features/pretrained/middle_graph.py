"""An ONNX graph cut down to the layers that describe a word best."""

from collections import Counter
from pathlib import Path

import onnx

from softcount.features.pretrained.network import middle_layers
from softcount.features.pretrained.quantisation import quantised


def middle_graph(graph_file: Path, eight_bits: bool) -> bytes | None:
    """A model whose output is the mean of the middle layers, and which runs no later one.

    Returns None if the graph does not show its layers, or keeps its weights in other files.
    """
    model = onnx.load(graph_file, load_external_data=False)
    inputs = _layer_inputs(model.graph)
    if len(inputs) < 2 or any(tensor.data_location == tensor.EXTERNAL for tensor in model.graph.initializer):
        return None
    wanted = [inputs[layer] for layer in middle_layers(len(inputs))]
    if rounded := eight_bits and quantised(graph_file):
        model = onnx.load_from_string(rounded)
    graph = model.graph
    last = next(at for at, node in enumerate(graph.node) if wanted[-1] in node.output)
    del graph.node[last + 1 :], graph.output[:]
    graph.node.append(onnx.helper.make_node("Mean", wanted, ["middle_layers"]))
    graph.output.append(onnx.ValueInfoProto(name="middle_layers"))
    return bytes(model.SerializeToString())


def _layer_inputs(graph: onnx.GraphProto) -> list[str]:
    """A layer's input is known by the three matrices that multiply it, for its queries, keys and values."""
    weights = {tensor.name for tensor in graph.initializer}
    uses = Counter(node.input[0] for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights)
    return [name for name, count in uses.items() if count == 3]
