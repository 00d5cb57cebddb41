"""Both runtimes against the sentence-transformers library, on a tiny BERT with random weights."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from softcount.errors import InputError
from softcount.features.pretrained.embedding import Embedding
from softcount.features.pretrained.loading import Pretrained
from softcount.features.pretrained.token_vectors import token_states
from softcount.features.structured.treebank import AT_SPACES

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
        assert replace(step, most_characters=None).embed(TEXTS) == pytest.approx(expected, abs=1e-4)
        assert step.embed(TEXTS[:3]) == pytest.approx(expected[:3], abs=1e-4)
        full = ["dog " * 7 + "cat", "dog " * 8 + "cat"]  # The prompt and the special pieces take 4 of the 12.
        assert step.pretrained.network().overflows(full, step.configuration).tolist() == [False, True]
    assert steps[0].embed(TEXTS) == pytest.approx(steps[1].embed(TEXTS), abs=1e-4)
    assert steps[1].embed(TEXTS)[3] != pytest.approx(expected[3], abs=1e-3)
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


def test_a_static_embedding_gives_each_token_its_row_and_a_bag_of_words_is_refused(tmp_path):
    write_model(tmp_path, "mean", True)
    table = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)
    static = layers.StaticEmbedding(transformers.AutoTokenizer.from_pretrained(tmp_path / "model"), table)
    for name, module in (("static", static), ("bag", layers.BoW(WORDS))):
        library.SentenceTransformer(modules=[module]).save(str(tmp_path / name), create_model_card=False)
        assert Embedding.of(str(tmp_path / name)).embed(TEXTS).any(axis=1).all()
    tokens = AT_SPACES.tokenise(pa.array(["cat dog", "fox"], pa.large_string()))
    assert token_states(Pretrained.of(str(tmp_path / "static")), tokens) == pytest.approx(table[5:8], abs=1e-2)
    with pytest.raises(InputError, match="gives no vectors for words"):
        token_states(Pretrained.of(str(tmp_path / "bag")), tokens)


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
