"""A tiny ONNX encoder for tests: each word's state is its row of a table, times a matrix."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_encoder(folder, vectors, matrix=None, opset=17):
    """`vectors` maps words to their rows, and the first word stands for unknown ones."""
    table = np.array(list(vectors.values()), np.float32)
    matrix = np.eye(table.shape[1]) if matrix is None else matrix
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("MatMul", ["rows", "matrix"], ["states"]),
        ],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["rows", "pieces"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["rows", "pieces", matrix.shape[1]])],
        [numpy_helper.from_array(table, "table"), numpy_helper.from_array(matrix.astype(np.float32), "matrix")],
    )
    folder.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", opset)])
    onnx.save(model, folder / "model.onnx")
    pieces = {"type": "WordPiece", "vocab": {word: at for at, word in enumerate(vectors)}}
    pieces |= {"unk_token": next(iter(vectors)), "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokeniser = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": pieces}
    write_settings(folder, {"tokenizer.json": tokeniser})
    return str(folder)


def write_settings(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def write_bert(folder, words):
    """A real BERT of two small layers with random weights, which needs PyTorch."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words))
