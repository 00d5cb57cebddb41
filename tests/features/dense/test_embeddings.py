"""With all-MiniLM-L6-v2, which is downloaded once into Hugging Face's cache."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from huggingface_hub import hf_hub_download

import softcount
from softcount.features.dense.embeddings import Embedding, Network
from softcount.store.vector_cache import VARIABLE

NAME = "Xenova/all-MiniLM-L6-v2"
ANIMALS = ["dog", "cat", "horse", "sheep", "goat", "rabbit", "tiger", "lion", "wolf", "bear", "fox", "deer"]
CITIES = ["Paris", "Berlin", "Madrid", "Rome", "London", "Vienna", "Tokyo", "Oslo", "Lisbon", "Prague", "Cairo", "Lima"]


@pytest.fixture(scope="module")
def folder():
    try:
        return [Path(hf_hub_download(NAME, file)) for file in ("onnx/model.onnx", "tokenizer.json")][1].parent
    except OSError as error:
        pytest.skip(f"{NAME} cannot be downloaded: {error}")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "cache"))


def embed(step, texts):
    return step.encode(pa.table({"text": texts}), {})


def test_a_vector_follows_the_meaning_and_not_the_batch(folder):
    texts = ["A man is eating food.", "Someone has a meal.", "Share prices fell today.", " ", "long " * 5000]
    vectors = embed(step := Embedding.of(NAME), texts)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 0, 1])
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert np.array_equal(vectors, np.concatenate([embed(step, [text]) for text in texts]))
    tokens = pa.array([text.split() for text in texts], pa.large_list(pa.large_string()))
    assert np.array_equal(vectors, embed(Embedding.of(str(folder)), tokens))


def test_a_second_run_embeds_no_row_of_the_corpus_again(folder, one_worker, monkeypatch):
    texts = [form.format(word) for form in ("{}", "the {}") for word in (*ANIMALS[:10], *CITIES[:10])]
    labelled = {"text": [ANIMALS[0], CITIES[0]], "label": ["animal", "city"]}
    model = softcount.Classifier(method="self-training", features=f"embedding:{NAME}", scheduler=one_worker)
    assert list(model.fit(texts, labelled=labelled).predict([ANIMALS[-1], CITIES[-1]])) == ["animal", "city"]
    embedded, original = [], Network.embed
    monkeypatch.setattr(Network, "embed", lambda self, texts: embedded.extend(texts) or original(self, texts))
    model.fit(texts, labelled=labelled)
    assert embedded == labelled["text"]


def test_other_weights_under_the_same_name_are_refused(folder):
    with pytest.raises(softcount.InputError, match="has changed since training"):
        embed(replace(Embedding.of(NAME), digest="0" * 32), ["text"])


def test_a_folder_without_a_working_model_is_refused(tmp_path):
    with pytest.raises(softcount.InputError, match=r"Cannot find onnx/model\.onnx"):
        Embedding.of(str(tmp_path))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(softcount.InputError, match="cannot serve as a text embedding model"):
        Embedding.of(str(tmp_path))
