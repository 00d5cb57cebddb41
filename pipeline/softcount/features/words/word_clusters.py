"""Words in clusters at the leaves of a binary tree, and wcluster's `paths` file, which holds the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.files import File
from softcount.corpus.formats import unreadable
from softcount.corpus.formats.text.lines import line_batches
from softcount.errors import InputError
from softcount.features.text.folding import fully_folded
from softcount.features.text.vocabulary import positions_among_many

PATHS_LINE = r"^ *(?P<path>[01]+) *\t(?P<word>[^\t]*)\t *(?P<count>\d{1,18})\s*$"


@dataclass(frozen=True)
class WordClusters:
    words: pa.Array  # the commonest first
    counts: Ints  # (words,)
    clusters: Ints  # (words,) int32: a position in `paths`
    paths: tuple[str, ...]  # each cluster's bit string, sorted, so that a subtree is a run of clusters
    full_folding: bool = False  # whether the words are spelt as `fully_folded` spells them

    @staticmethod
    def of(words: pa.Array, counts: Ints, classes: Ints, paths: Sequence[str]) -> "WordClusters":
        """Put words and clusters in order. `classes` gives each word's position in `paths`."""
        order = pc.sort_indices(pa.table({"n": -counts, "word": words}), [("n", "ascending"), ("word", "ascending")])
        ranks = np.argsort(np.argsort(paths)).astype(np.int32)
        return WordClusters(words.take(order), counts[order], ranks[classes[order]], tuple(sorted(paths)))

    def find(self, words: pa.Array) -> Ints:
        """Each word's cluster, or -1 if it has none."""
        places = positions_among_many(fully_folded(words) if self.full_folding else words, self.words)
        return np.where(places < 0, np.int32(-1), self.clusters[places])

    def prefixes(self, bits: int) -> tuple[tuple[str, ...], Ints]:
        """The tree cut at a depth: the distinct prefixes of this many bits, and each cluster's position among them."""
        distinct, places = np.unique([path[:bits] for path in self.paths], return_inverse=True)
        return tuple(distinct.tolist()), places

    def members(self, count: int) -> list[list[str]]:
        """Each cluster's commonest words."""
        order = np.argsort(self.clusters, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(self.clusters))[:-1])
        return [self.words.take(group[:count]).to_pylist() for group in groups]

    def nearest(self, cluster: int, count: int) -> list[str]:
        """A cluster's words and then those of ever larger subtrees around it, the commonest first within each."""
        own = self.paths[cluster]
        shared = np.sum([np.strings.startswith(self.paths, own[: bit + 1]) for bit in range(len(own))], axis=0)
        return list(self.words.take(np.argsort(-shared[self.clusters], kind="stable")[:count]).to_pylist())


def format_paths(clusters: WordClusters) -> bytes:
    """A line for each word: bit string, word and count. A tab or line end within a token is written as a space."""
    words = pc.replace_substring_regex(clusters.words, r"[\t\r\n]", " ").to_pylist()
    paths, counts = np.array(clusters.paths, object)[clusters.clusters], clusters.counts.tolist()
    order = np.argsort(clusters.clusters, kind="stable").tolist()
    return "".join(f"{paths[at]}\t{words[at]}\t{counts[at]}\n" for at in order).encode()


def read_paths(file: File) -> WordClusters:
    """Read what `format_paths` or wcluster wrote. Blank lines are skipped."""
    batches = []
    with unreadable(file):
        for first, lines in line_batches(file):
            cells = pc.extract_regex(lines, PATHS_LINE)
            bad = pc.and_(cells.is_null(), pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
            if (at := pc.index(bad, True).as_py()) >= 0:
                raise InputError(
                    f"{file}, line {first + at}: {lines[at].as_py()[:60]!r} is not a line of a `paths` file, which "
                    "has a bit string, a word and a count, with tabs between them. Name such a file, or a run's folder."
                )
            batches.append(cells.drop_null())
    if not sum(map(len, batches)):
        raise InputError(f"{file} lists no words. Name a `paths` file, or the folder of a finished run.")
    paths, words, counts = pa.concat_arrays(batches).flatten()
    encoded = pc.dictionary_encode(paths)
    return WordClusters.of(
        words, np.array(counts.cast(pa.int64())), np.array(encoded.indices), encoded.dictionary.to_pylist()
    )
