"""How far each source of labels can be trusted, and which rows they dispute, for metrics.json."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.labels.answers.matching import firsts, joint
from softcount.labels.answers.table import UNNAMED, Answers
from softcount.models.classification.dawid_skene import FEWEST_TELLING, DawidSkene, Votes

NO_NAME = "(no source)"
CONFUSIONS = 3  # listed for each source
MOST_SOURCES = 1000  # that are listed. A column with more is hardly one of annotators


def has_sources(answers: Answers) -> bool:
    """A column that differs from row to row, and so holds addresses or the like, names no annotators."""
    return bool(answers.names) and (2 * len(answers.names) <= len(answers.merged) or answers.are_shared)


def source_name(answers: Answers, source: int) -> str:
    return NO_NAME if source == UNNAMED else answers.names[source]


def coverage(answers: Answers) -> dict[int, dict[str, Any]]:
    """For each source, the busiest first: the rows that it answered, their share, and those that another did too."""
    pairs = np.unique(np.column_stack([answers.rows, answers.sources]), axis=0)
    rows, sources = pairs.T
    counts, shared = Counter(sources.tolist()), Counter(sources[np.bincount(rows)[rows] > 1].tolist())
    return {
        source: {"rows": count, "coverage": count / len(answers.merged), "shared_rows": shared[source]}
        for source, count in counts.most_common(MOST_SOURCES)
    }


def source_metrics(answers: Answers, votes: Votes, model: DawidSkene, classes: Sequence[str]) -> dict[str, Any]:
    """By name. `accuracy` is None where nothing can tell."""
    counts, found = model.expect(votes).verdicts, {}
    heard = np.asarray(votes.opinions.any(axis=1))
    agrees = votes.cast.T @ (heard[:, None] * np.eye(len(classes))[votes.opinions.argmax(axis=1)])
    for source, entry in coverage(answers).items():
        own = np.flatnonzero(votes.sources == source + 1)
        can_tell, said = min(counts[own].sum() + 1e-6, entry["shared_rows"]) >= FEWEST_TELLING, votes.said[own]
        compared = agrees[own].sum()
        found[source_name(answers, source)] = entry | {
            "rule": bool(votes.is_rule[own].any()),
            "accuracy": float(model.accuracies[source + 1]) if can_tell else None,
            "confusions": _confusions(counts[own], said, classes) if can_tell else [],
            "agreement_with_classifier": float(agrees[own, said].sum() / compared) if compared else None,
        }
    return found


def _confusions(counts: Floats, said: Ints, classes: Sequence[str]) -> list[dict[str, Any]]:
    """`counts` (verdicts, true classes) are one source's. A confusion must be expected on at least one row."""
    wrong = counts * ~np.eye(len(classes), dtype=bool)[said]
    verdicts, truths = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:CONFUSIONS], wrong.shape)
    return [
        {"true": classes[truth], "said": classes[said[verdict]], "rows": round(float(wrong[verdict, truth]), 1)}
        for verdict, truth in zip(verdicts, truths, strict=True)
        if wrong[verdict, truth] >= 1
    ]


def disputed(answers: Answers) -> Bools:
    """(rows,): whether answers that count give different replies to one question."""
    counted, content = answers.counted, answers.content
    asked = joint(answers.rows, content.question)[counted]
    differs = content.said[counted] != content.said[counted][firsts(asked)]
    return np.bincount(answers.rows[counted], differs, len(answers.merged)) > 0
