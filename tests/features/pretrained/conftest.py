import pytest

from softcount.features.pretrained import loading
from softcount.store.vector_cache import VARIABLE


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "vectors"))


@pytest.fixture
def without_library(monkeypatch):
    """As if only the `embeddings` extra were installed."""
    monkeypatch.setattr(loading, "is_installed", lambda runtime: runtime != loading.LIBRARY)
