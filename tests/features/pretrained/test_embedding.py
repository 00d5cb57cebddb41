"""A model's configuration, 8-bit weights and whole runs, with tiny networks whose vectors are known."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from tiny_encoder import write_encoder, write_settings

import softcount
from softcount.errors import InputError
from softcount.features.pretrained.embedding import Embedding
from softcount.features.pretrained.loading import Pretrained
from softcount.features.pretrained.network import batches
from softcount.store.records import flatten, rebuild

WORDS = ["?", "cat", "dog", "fox", "query", ":"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 16)).astype(np.float32)
UNKNOWN, CAT, DOG, FOX, QUERY, COLON = TABLE


def modules(*kinds):
    return [{"path": f"{at}_{kind}", "type": f"sentence_transformers.models.{kind}"} for at, kind in enumerate(kinds)]


def pooled_by(**settings):
    return {"modules.json": modules("Transformer", "Pooling"), "1_Pooling/config.json": settings}


def encoder(folder, files=None, runtime="onnx"):
    model = write_encoder(folder, dict(zip(WORDS, TABLE, strict=True)))
    write_settings(folder, files or {})
    return Embedding.of(model, runtime)


def embed(step, *texts):
    return step.encode(pa.table({"text": texts}), {})


def along(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, UNKNOWN + DOG + FOX),
        ({"sentence_bert_config.json": {"do_lower_case": True}}, CAT + DOG + FOX),
        ({"sentence_bert_config.json": {"max_seq_length": 2}}, UNKNOWN + DOG),
        ({"tokenizer_config.json": {"model_max_length": 1e30}, "config.json": {"max_position_embeddings": 1}}, UNKNOWN),
        (pooled_by(pooling_mode_cls_token=True, pooling_mode_mean_tokens=False), UNKNOWN),
        (pooled_by(pooling_mode="lasttoken"), FOX),
        (pooled_by(pooling_mode="weightedmean"), UNKNOWN + 2 * DOG + 3 * FOX),
        (pooled_by(pooling_mode=["max", "mean"]), np.r_[TABLE[[0, 2, 3]].max(axis=0), (UNKNOWN + DOG + FOX) / 3]),
        ({"config_sentence_transformers.json": {"prompts": {"query": "query: "}}}, UNKNOWN + DOG + FOX),
        (
            {"config_sentence_transformers.json": {"prompts": {"query": "query: "}, "default_prompt_name": "query"}},
            QUERY + COLON + UNKNOWN + DOG + FOX,
        ),
    ],
)
def test_a_model_is_used_as_its_configuration_says(tmp_path, files, expected):
    first_window = replace(encoder(tmp_path, files), most_characters=None)
    assert embed(first_window, "Cat dog fox")[0] == along(expected)


def test_a_long_row_is_read_in_windows_that_each_have_the_prompt(tmp_path):
    files = {
        "sentence_bert_config.json": {"max_seq_length": 4},
        "config_sentence_transformers.json": {"prompts": {"classification": "query: "}},
    }
    step = encoder(tmp_path, files)
    stored = replace(step, most_characters=None)
    texts = ["cat dog", "cat cat dog fox", "dog"]
    windows = embed(stored, "cat cat", "dog fox")
    assert embed(step, *texts)[1] == along(windows.sum(axis=0))
    assert np.array_equal(embed(step, *texts)[::2], embed(stored, *texts)[::2])
    assert np.array_equal(embed(stored, *texts)[1], windows[0])
    assert step.fingerprint() != stored.fingerprint()


def test_no_word_is_lost_between_windows_or_read_past_the_limit(tmp_path, monkeypatch):
    step = replace(encoder(tmp_path, {"sentence_bert_config.json": {"max_seq_length": 5}}), most_characters=300)
    network, read = type(step.pretrained.network()), []
    original = network.embed
    monkeypatch.setattr(network, "embed", lambda self, texts, how: read.extend(texts) or original(self, texts, how))
    words = np.random.default_rng(0).choice(["cat", "dog", "fox"], 90).tolist()
    for text in (" ".join(words), ":".join(words)):
        read.clear()
        embed(step, text)
        assert max(map(len, step.pretrained.network().pieces(read))) <= 5
        assert sorted("".join(read).replace(" ", "")) == sorted(text[:300].replace(" ", ""))


def test_e5_gets_the_prefix_that_only_its_card_states(tmp_path):
    assert embed(encoder(tmp_path / "e5-small-v2"), "cat")[0] == along(QUERY + COLON + CAT)
    for title, expected in (("E5-small-v2", QUERY + COLON + CAT), ("Tuned from intfloat/e5-small-v2", CAT)):
        (tmp_path / "README.md").write_text(f"---\nlicense: mit\n---\n\n# {title}\n")
        assert embed(encoder(tmp_path), "cat")[0] == along(expected)


def test_a_dense_layer_is_applied_and_saved_with_the_model(tmp_path):
    weights = np.random.default_rng(1).normal(size=(3, 16)).astype("<f4") / 4
    header = json.dumps({"linear.weight": {"dtype": "F32", "shape": [3, 16], "data_offsets": [0, 192]}}).encode()
    (tmp_path / "2_Dense").mkdir()
    (tmp_path / "2_Dense/model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + weights.tobytes())
    files = pooled_by(pooling_mode="mean") | {
        "modules.json": modules("Transformer", "Pooling", "Dense", "Normalize"),
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
    }
    stored = {}
    description = flatten(encoder(tmp_path, files), "step", stored)
    assert embed(rebuild(description, stored.get), "dog")[0] == along(np.tanh(weights @ DOG))


@pytest.mark.usefixtures("without_library")
def test_a_model_that_needs_the_library_says_which_extra_to_install(tmp_path):
    with pytest.raises(InputError, match=r"modules are Transformer, LSTM, Pooling\. Install softcount\[sentence-tr"):
        encoder(tmp_path, {"modules.json": modules("Transformer", "LSTM", "Pooling")}, "auto")
    (tmp_path / "model.onnx").unlink()
    with pytest.raises(InputError, match="no ONNX export"):
        Embedding.of(str(tmp_path))


def test_a_new_model_drops_markup_and_a_released_one_does_as_it_did(tmp_path):
    step = encoder(tmp_path, pooled_by(pooling_mode="cls"))
    vectors = embed(step, "<p>cat dog</p>", "<br/>", " ")
    assert vectors[0] == along(CAT)
    assert not vectors[1:].any()
    released = Embedding(step.model, step.digest)
    assert embed(released, "<p>cat dog</p>")[0] == along(6 * UNKNOWN + CAT + DOG)
    assert released.fingerprint() == step.digest != step.fingerprint()
    record, earlier = '<entry text="cat"/>', replace(step, cleaning_rules=1)
    assert embed(step, record).any()
    assert not embed(earlier, record).any()


@pytest.mark.parametrize("opset", [11, 18])
def test_eight_bit_vectors_are_close_and_do_not_depend_on_the_batch(tmp_path, opset):
    random = np.random.default_rng(0)
    words = {word: vector * 10.0**at for at, (word, vector) in enumerate(zip(WORDS, TABLE, strict=True))}
    model = write_encoder(tmp_path, words | {"nil": np.zeros(16)}, random.normal(size=(16, 16)), opset)
    texts = ["cat", "dog", "query", "cat fox", "nil fox"]
    exact, rounded = (embed(Embedding.of(model, runtime), *texts) for runtime in ("onnx", "onnx-8bit"))
    assert 1e-4 < np.abs(exact - rounded).max() < 0.02
    assert np.array_equal(rounded, np.vstack([embed(Embedding.of(model, "onnx-8bit"), text) for text in texts]))


@pytest.mark.parametrize(("outlier", "runtime"), [(0, "onnx-8bit"), (1000, "onnx")])
def test_eight_bits_are_chosen_only_if_they_keep_the_vectors(tmp_path, outlier, runtime):
    table = TABLE.copy()
    table[:, 0] = outlier  # It takes the whole range of the integers, and leaves none for the rest.
    model = write_encoder(tmp_path, dict(zip(["?", "the", "of", "in", ",", "."], table, strict=True)))
    assert Pretrained.of(model).runtime == runtime


def test_the_network_gives_the_state_of_each_piece(tmp_path):
    network = encoder(tmp_path).pretrained.network()
    found = {tuple(rows): network.states(pieces) for rows, pieces in batches(network.pieces(["cat dog", "", "fox"]))}
    assert found.keys() == {(0,), (2,)}
    assert found[0,][0] == pytest.approx(np.array([CAT, DOG]))


def test_a_second_run_embeds_no_row_of_the_corpus_again(tmp_path, one_worker, monkeypatch):
    texts = [f"{word} " * count for word in ("cat", "dog") for count in range(1, 21)]
    labelled = {"text": ["cat", "dog"], "label": ["feline", "canine"]}
    features = f"embedding:{encoder(tmp_path).model}"
    model = softcount.Classifier(method="self-training", features=features, scheduler=one_worker)
    assert list(model.fit(texts, labelled=labelled).predict(["dog dog", "cat cat"])) == ["canine", "feline"]
    embedded, original = [], Embedding.embed
    monkeypatch.setattr(Embedding, "embed", lambda self, texts: embedded.extend(texts) or original(self, texts))
    model.fit(texts, labelled=labelled)
    assert embedded == labelled["text"]


def test_a_run_is_not_resumed_once_its_encoder_has_changed(tmp_path, one_worker, command):
    (tmp_path / "rows.csv").write_text("text,label\ncat,a\ndog,b\nfox,\n")
    features = f"embedding:{encoder(tmp_path / 'model').model}"
    job = ["classify", tmp_path / "rows.csv", "--features", features, "--method", "supervised"]
    job += ["--out", tmp_path / "run", "--scheduler", one_worker]
    assert "mean pooling" in command(*job).err
    command(*job)
    write_settings(tmp_path / "model", pooled_by(pooling_mode="cls"))
    assert "its encoder files were different" in command(*job, status=2).err
