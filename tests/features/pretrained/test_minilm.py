"""With all-MiniLM-L6-v2, if it is in Hugging Face's cache. Any run that names the model puts it there."""

import numpy as np
import pyarrow as pa
import pytest
from huggingface_hub import constants, try_to_load_from_cache

from softcount.features.pretrained.embedding import Embedding

EXPORT, ORIGINAL = "Xenova/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["A man is eating food.", "Someone has a meal.", "Share prices fell today.", "tall " * 200 + "short " * 5000]


def require(model, file):
    if not isinstance(try_to_load_from_cache(model, file), str):
        pytest.skip(f"{model} has not been downloaded")


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    require(EXPORT, "onnx/model.onnx")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def embed(step, texts):
    return step.encode(pa.table({"text": texts}), {})


def test_a_vector_follows_the_meaning_and_not_the_batch():
    texts = [*TEXTS, "A cat is chasing mice.", " "]
    vectors = embed(step := Embedding.of(EXPORT), texts)
    assert step.runtime == "onnx-8bit"
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 1, 1, 0])
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert np.array_equal(vectors, np.concatenate([embed(step, [text]) for text in texts]))
    tokens = pa.array([text.split() for text in texts], pa.large_list(pa.large_string()))
    assert np.array_equal(vectors, embed(step, tokens))


def test_every_runtime_gives_the_vectors_of_the_library():
    library = pytest.importorskip("sentence_transformers", reason="the sentence-transformers extra is not installed")
    require(ORIGINAL, "model.safetensors")
    expected = library.SentenceTransformer(ORIGINAL).encode(TEXTS)
    assert embed(Embedding.of(ORIGINAL, "sentence-transformers"), TEXTS) == pytest.approx(expected, abs=1e-5)
    assert embed(Embedding.of(EXPORT, "onnx"), TEXTS) == pytest.approx(expected, abs=1e-4)
    assert (embed(Embedding.of(EXPORT), TEXTS) * expected).sum(axis=1).min() > 0.98
