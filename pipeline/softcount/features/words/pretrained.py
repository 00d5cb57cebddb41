"""What a pretrained encoder gives a tagger: each token's vector in its sentence, or a table of vectors for words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.patterns import matches, replaced
from softcount.engine.shards import Runner, Shards
from softcount.features.pretrained.loading import Pretrained
from softcount.features.pretrained.token_vectors import token_states
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions
from softcount.models.tagging.chain import each_token

MOST_STATIC_WORDS = 30_000  # Each costs a run of the encoder. This takes in the whole of BERT's vocabulary.
STATIC_DIMENSIONS = 128  # 64 and 256 gave no better students, on draws from the sets of benchmarks/entities.py.
TASK_WORDS = 2000  # that one task encodes
WORD_MARKS = (("^[▁Ġ]", ""),)  # with which SentencePiece and GPT-2 spell the start of a word


@dataclass(frozen=True)
class TokenEncoder:
    """Contextual vectors, standardised so that any encoder suits the same learning rate, and no dimension dominates."""

    pretrained: Pretrained
    centre: Floats
    scales: Floats

    @staticmethod
    def fitted(pretrained: Pretrained, sample: Tokens) -> "TokenEncoder":
        states = token_states(pretrained, sample)
        variances = states.var(axis=0)
        least = variances.mean() / 4 or 1  # A dimension may hardly vary in a small sample.
        return TokenEncoder(pretrained, states.mean(axis=0), np.sqrt(np.maximum(variances, least)))

    def vectors(self, tokens: Tokens) -> Floats:
        return np.asarray((token_states(self.pretrained, tokens) - self.centre) / self.scales)


@dataclass(frozen=True)
class StaticVectors:
    """The encoder's vectors for the words of its own vocabulary, each read by itself, as in Model2Vec.

    They tell a student about names that are in neither the tagged sentences nor the raw text.
    """

    words: pa.Array
    vectors: Floats  # (words + 1, dimensions) float16. The last row is for any other word.

    def find(self, words: pa.Array) -> Ints:
        """A word is looked up as it is written, then in lower case, and then in any case, as `london` needs."""
        lower = pc.utf8_lower(words)
        found = positions(lower, pc.utf8_lower(self.words), len(self.words))
        for spelling in (lower, words):
            closer = positions(spelling, self.words)
            found = np.where(closer >= 0, closer, found)
        return found


def distil_static_vectors(pretrained: Pretrained, seen: pa.Array, cluster: Runner) -> StaticVectors:
    """Encode the vocabulary on the workers, and reduce it by PCA. Of a large one, the words in `seen` come first."""
    spellings = pc.unique(replaced(pa.array(pretrained.network().spellings(), pa.large_string()), WORD_MARKS))
    words = spellings.filter(matches(spellings, r"^[\pL\pN][\pL\pM\pN]*$"))
    is_new = ~np.asarray(pc.is_in(pc.utf8_lower(words), pc.utf8_lower(seen)))
    words = words.take(np.sort(np.argsort(is_new, kind="stable")[:MOST_STATIC_WORDS]))
    parts = Tokens(words, each_token(np.arange(len(words) + 1))).cut(TASK_WORDS)
    states = np.vstack(Shards.spread(cluster, "vocabulary", parts).gather("embed", _states, pretrained))
    states -= states.mean(axis=0)
    _, axes = np.linalg.eigh((states.T @ states).astype(np.float64))
    reduced = states @ axes[:, : -STATIC_DIMENSIONS - 1 : -1].astype(np.float32)
    return StaticVectors(words, np.pad(reduced / (reduced.std() or 1), ((0, 1), (0, 0))).astype(np.float16))


def _states(tokens: Tokens, pretrained: Pretrained) -> Floats:
    return token_states(pretrained, tokens)
