"""Rows as bags of word clusters, so that a word in no labelled row shares features with words that are in some."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.features.text.bags import Analyser, Bags
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.word_clusters import WordClusters

BITS = (6, 10)  # the lengths of the prefixes. Shorter ones are shared by more words, and say less of each


@dataclass(frozen=True, kw_only=True)
class PrefixAnalyser(Analyser):
    """A word's terms are its bit string, and the shorter prefixes of it that name larger clusters."""

    clusters: WordClusters

    @property
    def gives_words(self) -> bool:
        return False

    def bags_of(self, tokens: Tokens) -> Bags:
        words, paths = super().bags_of(tokens), self.clusters.paths
        pairs = [(at, prefix) for at, path in enumerate(paths) for prefix in {path, *(path[:bits] for bits in BITS)}]
        clusters, prefixes = zip(*pairs, strict=True)
        terms, places = np.unique(prefixes, return_inverse=True)
        # A last, empty row is for the words in no cluster, which are found at -1.
        named = sparse.csr_array((np.ones(len(pairs), np.float32), (clusters, places)), (len(paths) + 1, len(terms)))
        counts = words.counts @ named[self.clusters.find(words.terms)]
        used = np.unique(counts.indices)
        counts = counts[:, used]
        counts = sparse.csr_array((counts.data, *sparse.safely_cast_index_arrays(counts)), counts.shape)
        return Bags(pa.array(terms[used].tolist(), pa.large_string()), counts, words.filled_rows)
