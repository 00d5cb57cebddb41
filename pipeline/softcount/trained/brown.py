"""A saved set of word clusters, with the tokeniser that its words came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.features.text.cleaning import CLEANING_RULES, PATH
from softcount.features.text.folding import fully_folded
from softcount.features.text.long_numbers import NUMBER
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.words.word_clusters import WordClusters
from softcount.models.brown.bigrams import count_bigrams, mutual_information
from softcount.models.sequences import Sequences


@dataclass(frozen=True)
class BrownModel:
    text: Text
    tokeniser: Tokeniser
    clusters: WordClusters

    @staticmethod
    def foreign(clusters: WordClusters) -> "BrownModel":
        """Wrap the clusters of a `paths` file, which names no tokeniser, with one that could have made its words."""
        words = clusters.words
        tokeniser = Tokeniser(
            "punctuation",
            lowercase=words.equals(pc.utf8_lower(words)),
            full_folding=words.equals(fully_folded(words)),
            cleaning=bool(matches(words, f"{NUMBER}|{PATH}").any()),
            cleaning_rules=CLEANING_RULES,
        )
        clusters = replace(clusters, full_folding=tokeniser.full_folding)
        return BrownModel(Text(("text", "tokens"), "--text-column"), tokeniser, clusters)

    @property
    def inputs(self) -> Columns:
        return {"text": self.text}

    @property
    def answers(self) -> Columns:
        return {}

    def predict(self, rows: pa.Table) -> pa.Table:
        """Each row's tokens, and beside them their bit strings: null for a word in no cluster."""
        tokens = self.tokeniser.split(rows["text"])
        found = self.clusters.find(tokens.values)
        paths = pa.array(self.clusters.paths, pa.large_string()).take(pa.array(found, mask=found < 0))
        return pa.table({"tokens": tokens, "paths": pa.LargeListArray.from_arrays(tokens.offsets, paths)})

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        tokens, size = self.tokeniser.split(rows["text"]), len(self.clusters.paths)
        found = self.clusters.find(tokens.values)
        table = count_bigrams(Sequences(found, np.array(tokens.offsets))).table(size, size).toarray()
        if not table.any():
            raise InputError("No row has two words side by side that the clusters know. Check --text-column.")
        return {"ami": mutual_information(table), "coverage": float(np.mean(found >= 0))}

    def path(self, word: str) -> str | None:
        """A word's bit string, if it has one."""
        cluster = self._cluster(word)
        return None if cluster < 0 else self.clusters.paths[cluster]

    def neighbours(self, word: str, count: int) -> list[str]:
        """The other words nearest to it in the tree, if it is there."""
        cluster, spelt = self._cluster(word), self._spelt(word)[0].as_py()
        nearest = self.clusters.nearest(cluster, count + 1) if cluster >= 0 else []
        return [other for other in nearest if other != spelt][:count]

    def _cluster(self, word: str) -> int:
        return int(self.clusters.find(self._spelt(word))[0])

    def _spelt(self, word: str) -> pa.Array:
        return self.tokeniser.split(pa.array([[word]], pa.large_list(pa.large_string()))).values
