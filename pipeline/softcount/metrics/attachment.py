"""UAS and LAS, as the CoNLL 2018 shared task scores them when the words are given (Zeman et al. 2018).

Every word counts, punctuation too, and a relation's subtype is ignored: `nmod:poss` is `nmod`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.metrics.spans import f1, paired_bootstrap


@dataclass(frozen=True)
class Attachments:
    """How each word was attached."""

    right_heads: Bools
    predicted: Ints  # These two are positions among the `relations`.
    true: Ints
    relations: list[str]

    @staticmethod
    def of(heads: Ints, relations: pa.Array, true_heads: Ints, true_relations: pa.Array) -> "Attachments":
        both = pc.replace_substring_regex(pa.concat_arrays([relations, true_relations]), ":.*", "").dictionary_encode()
        predicted, true = np.split(np.asarray(both.indices), 2)
        return Attachments(heads == true_heads, predicted, true, both.dictionary.to_pylist())

    @property
    def right(self) -> Bools:
        return np.asarray(self.right_heads & (self.predicted == self.true))

    def scores(self) -> dict[str, Any]:
        """UAS, LAS, and how well each relation is found with its head, the commonest first."""
        kinds = self.true[self.right], self.predicted, self.true
        counts = np.column_stack([np.bincount(kind, minlength=len(self.relations)) for kind in kinds])
        ranked = sorted(zip(self.relations, counts, strict=True), key=lambda pair: (-pair[1][2], pair[0]))
        return {
            "words": len(self.true),
            "uas": float(self.right_heads.mean()),
            "las": float(self.right.mean()),
            "relations": {name: _relation_scores(own) for name, own in ranked},
        }

    def against(self, baseline: "Attachments", offsets: Ints, groups: Ints) -> dict[str, Any]:
        """The gain in LAS. A tree's words are right or wrong together, so whole sentences are resampled."""
        lengths = np.diff(offsets)
        counts = [
            np.column_stack([np.add.reduceat(one.right, offsets[:-1], dtype=int), lengths, lengths])
            for one in (self, baseline)
        ]
        compared = paired_bootstrap(counts[0], counts[1], groups)
        return {
            "baseline_uas": float(baseline.right_heads.mean()),
            "baseline_las": compared["baseline_f1"],
            "gain_interval": compared["gain_interval"],
            "p_value": compared["p_value"],
        }


def _relation_scores(counts: Ints) -> dict[str, Any]:
    right, predicted, true = counts.tolist()
    return {
        "words": true,
        "predicted_words": predicted,
        "precision": right / max(predicted, 1),
        "recall": right / max(true, 1),
        "f1": float(f1(counts)),
    }
