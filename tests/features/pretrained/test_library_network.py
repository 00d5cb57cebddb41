"""Both runtimes against the sentence-transformers library, on a tiny BERT with random weights."""

import numpy as np
import pyarrow as pa
import pytest

from softcount.errors import InputError
from softcount.features.pretrained.embedding import Embedding

library = pytest.importorskip("sentence_transformers", reason="the sentence-transformers extra is not installed")
layers = pytest.importorskip("sentence_transformers.models")
torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog", "fox", "about", ":"]
TEXTS = ["cat", "Dog fox", "fox cat dog cat", "dog " * 30 + "cat"]


class States(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, input_ids, attention_mask):
        return self.network(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def write_model(folder, mode, include_prompt):
    """A model as the library saves it, with an ONNX export beside it."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(WORDS), initializer_range=0.5, **sizes)
    transformers.BertModel(config).save_pretrained(folder / "bert")
    (folder / "bert/vocab.txt").write_text("\n".join(WORDS))
    model = library.SentenceTransformer(
        modules=[
            layers.Transformer(str(folder / "bert"), max_seq_length=12),
            layers.Pooling(16, pooling_mode=mode, include_prompt=include_prompt),
            layers.Dense(16, 8),
        ],
        prompts={"topic": "about: "},
        default_prompt_name="topic",
        device="cpu",
    )
    model.save(str(folder / "model"), create_model_card=False)
    names, ids = ["input_ids", "attention_mask"], torch.ones((2, 5), dtype=torch.int64)
    torch.onnx.export(
        States(transformers.BertModel.from_pretrained(folder / "bert", attn_implementation="eager")).eval(),
        (ids, ids.clone()),
        folder / "model/model.onnx",
        input_names=names,
        dynamic_axes={name: {0: "rows", 1: "pieces"} for name in names},
        dynamo=False,
    )
    return model


@pytest.mark.parametrize(
    ("mode", "include_prompt"), [("cls", True), ("mean", False), ("weightedmean", False), ("max", True)]
)
def test_both_runtimes_give_the_vectors_of_the_library(tmp_path, mode, include_prompt):
    expected = write_model(tmp_path, mode, include_prompt).encode(TEXTS, normalize_embeddings=True)
    steps = [Embedding.of(str(tmp_path / "model"), runtime) for runtime in ("onnx", "sentence-transformers")]
    for step in steps:
        assert step.encode(pa.table({"text": TEXTS}), {}) == pytest.approx(expected, abs=1e-4)
    exported, original = (step.pretrained.network() for step in steps)
    for special in (True, False):
        assert exported.pieces(TEXTS[:3], special) == original.pieces(TEXTS[:3], special)
    pieces = np.array(exported.pieces(["cat dog", "fox fox"]))
    assert exported.states(pieces) == pytest.approx(original.states(pieces), abs=1e-4)


def test_a_model_with_no_export_is_run_by_the_library_and_other_weights_are_noticed(tmp_path):
    model = write_model(tmp_path, "mean", True)
    (tmp_path / "model/model.onnx").unlink()
    step = Embedding.of(str(tmp_path / "model"))
    assert step.runtime == "sentence-transformers"
    model[2].linear.bias.data += 1
    model.save(str(tmp_path / "model"), create_model_card=False)
    with pytest.raises(InputError, match="has changed since training"):
        step.embed(TEXTS)


@pytest.mark.parametrize("missing_layers", [0, 1])
def test_loading_reports_weights_that_are_missing_but_not_a_head_that_is_unused(tmp_path, caplog, missing_layers):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(WORDS), **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    config.num_hidden_layers += missing_layers
    config.save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS))
    transformers.logging.add_handler(caplog.handler)
    try:
        Embedding.of(str(tmp_path)).embed(TEXTS)
    finally:
        transformers.logging.remove_handler(caplog.handler)
    assert ("LOAD REPORT" in caplog.text) == bool(missing_layers)
