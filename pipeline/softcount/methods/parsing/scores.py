"""Predicted trees against true ones, as metrics.json has it."""

from typing import Any

from softcount.methods.parsing.parser import long_sentences
from softcount.methods.parsing.trees import Trees
from softcount.methods.tagging.repeats import sentence_groups
from softcount.metrics.attachment import Attachments


def tree_scores(predicted: Trees, gold: Trees, baseline: Trees | None = None) -> dict[str, Any]:
    def attachments(trees: Trees) -> Attachments:
        return Attachments.of(trees.heads, trees.relations, gold.heads, gold.relations)

    def tag_accuracy(trees: Trees) -> float | None:
        right = (trees.tagged.tags == gold.tagged.tags)[gold.tagged.tags >= 0]
        return float(right.mean()) if len(right) else None

    ours = attachments(predicted)
    scores: dict[str, Any] = {"sentences": len(gold), "long_sentences": long_sentences(gold.tokens)}
    scores |= {"tag_accuracy": tag_accuracy(predicted), **ours.scores()}
    if baseline:
        scores["baseline_tag_accuracy"] = tag_accuracy(baseline)
        scores |= ours.against(attachments(baseline), gold.tokens.sequences.offsets, sentence_groups([gold.tokens]))
    return scores
