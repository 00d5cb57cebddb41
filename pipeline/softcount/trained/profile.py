"""What a classifier keeps of the corpus that it learned from, to tell whether later data is like it.

Words are hashed, and the model's own vocabulary is not used: that was chosen from the corpus, so any fresh rows would
seem to have too many unknown words.
"""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.sample import openings
from softcount.evaluation.drift import Moments, drift
from softcount.features.encoder import Encoder
from softcount.features.text.bags import Analyser

BUCKETS = 1 << 14
SHOWN_WORDS, SHOWN_RISE = 8, 4.0  # the most words, and the least rise of one in standard errors


@dataclass(frozen=True)
class Difference:
    commoner_words: list[str]  # the most telling first


@dataclass(frozen=True)
class Profiler:
    """Turns rows into the features that are compared: which words they have, and any numbers and categories."""

    roles: tuple[str, ...]  # the columns of text
    analyser: Analyser
    others: Encoder  # of the other columns

    def features(self, rows: pa.Table) -> tuple[Matrix, list[str]]:
        """The matrix, and the commonest word of each of its first columns."""
        parts, names = [], []
        for role in self.roles:
            bags = self.analyser.bags(openings(rows[role]))
            words = bags.terms.to_pylist()
            buckets = np.array([crc32(word.encode()) % BUCKETS for word in words], int)
            hashing = sparse.csr_array((np.ones(len(words)), buckets, np.arange(len(words) + 1)), (len(words), BUCKETS))
            parts.append((bags.counts @ hashing).sign())
            names += _commonest_words(words, buckets, np.bincount(bags.counts.indices, minlength=len(words)))
        parts += map(sparse.csr_array, self.others.encode(rows).matrices.values())
        return sparse.hstack(parts, "csr"), names


@dataclass(frozen=True)
class CorpusProfile:
    profiler: Profiler
    moments: Moments

    @staticmethod
    def of(profiler: Profiler, sample: pa.Table) -> "CorpusProfile":
        return CorpusProfile(profiler, Moments.of(profiler.features(sample)[0]))

    def difference(self, sample: pa.Table) -> Difference | None:
        """None if these rows are like the corpus's, or are too few to tell."""
        matrix, names = self.profiler.features(sample)
        found = drift(self.moments, matrix)
        return Difference(_risen(names, found.rises[: len(names)])) if found.is_real else None


def text_roles(inputs: Columns) -> tuple[str, ...]:
    return tuple(role for role, column in inputs.items() if isinstance(column, Text))


def _commonest_words(words: list[str], buckets: Ints, uses: Ints) -> list[str]:
    names, rarest_first = np.full(BUCKETS, "", object), np.argsort(uses, kind="stable")
    names[buckets[rarest_first]] = np.array(words, object)[rarest_first]
    return list(names)


def _risen(names: list[str], rises: Floats) -> list[str]:
    return [names[at] for at in np.argsort(-rises, kind="stable")[:SHOWN_WORDS] if rises[at] > SHOWN_RISE]
