import numpy as np
import pytest

from softcount.errors import InputError
from softcount.store.vector_cache import VARIABLE, VectorCache

TEXTS = [f"text {number}" for number in range(3000)]
VECTORS = np.arange(3000, dtype=np.float32)[:, None]


class Counter(list):
    """Embeds a text as its number, and fails once it has been asked for too many."""

    limit = np.inf

    def __call__(self, texts):
        if len(self) > self.limit:
            raise InterruptedError
        self.extend(texts)
        return np.array([[text.split()[1]] for text in texts], np.float32)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "cache"))
    return VectorCache.of("model")


def test_an_interrupted_pass_embeds_nothing_twice(cache):
    embed = Counter()
    embed.limit = 1
    with pytest.raises(InterruptedError):
        cache.vectors(TEXTS, embed)
    embed.limit = np.inf
    for _ in range(2):
        assert np.array_equal(cache.vectors(TEXTS, embed), VECTORS)
    assert embed == TEXTS


def test_other_shards_of_the_same_texts_cost_only_their_edges(cache):
    cache.vectors(TEXTS, Counter())
    assert np.array_equal(cache.vectors(TEXTS[1000:2500], embed := Counter()), VECTORS[1000:2500])
    assert len(embed) < 300


def test_a_torn_file_is_made_again_and_the_folder_is_private(cache, tmp_path):
    cache.vectors(TEXTS, Counter())
    torn = next(tmp_path.rglob("*.npy"))
    torn.write_bytes(torn.read_bytes()[:-2])
    assert np.array_equal(cache.vectors(TEXTS, Counter()), VECTORS)
    assert (tmp_path / "cache/vectors/model").stat().st_mode & 0o077 == 0


def test_a_folder_that_cannot_be_made_is_named(cache, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match=VARIABLE):
        cache.vectors(TEXTS, Counter())
