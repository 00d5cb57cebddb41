"""Predicted trees against true ones, as metrics.json has it."""

from typing import Any

from softcount.methods.parsing.parser import long_sentences
from softcount.methods.parsing.trees import Trees
from softcount.methods.tagging.repeats import sentence_groups
from softcount.metrics.attachment import Attachments


def tree_scores(predicted: Trees, gold: Trees, baseline: Trees | None = None) -> dict[str, Any]:
    def attachments(trees: Trees) -> Attachments:
        return Attachments.of(trees.heads, trees.relations, gold.heads, gold.relations)

    right_tags = (predicted.tagged.tags == gold.tagged.tags)[gold.tagged.tags >= 0]
    scores = {
        "sentences": len(gold),
        "long_sentences": long_sentences(gold.tokens),
        "tag_accuracy": float(right_tags.mean()) if len(right_tags) else None,
    }
    if baseline:
        offsets, groups = gold.tokens.sequences.offsets, sentence_groups([gold.tokens])
        scores |= attachments(predicted).against(attachments(baseline), offsets, groups)
    return scores | attachments(predicted).scores()
