"""What a run says of the rows that have none of its classes, and the largest groups of them, which may be new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import ROW
from softcount.corpus.sample import rows_numbered
from softcount.jobs.workspace import Learned
from softcount.methods.classification.space import nearest, spherical_k_means
from softcount.models.rows import Rows
from softcount.report.advice import CHECKS, evidence_of
from softcount.report.summary import Table
from softcount.verbs.classify.decisions.outsiders import Outsiders
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.review import shown_row, shown_terms, telling_words

SAMPLE_ROWS = 10_000
FEWEST_GROUPS, MOST_GROUPS, SHOWN_GROUPS = 4, 60, 10
ROWS_A_GROUP = 10  # of the sample, at the least


def with_outsiders(
    learned: Learned, data: Encoded, outsiders: Outsiders | None, sample: Rows, left_out: bool, seed: int
) -> Learned:
    """`sample` is a random part of the corpus. `left_out` says whether the outsiders were kept out of learning."""
    summary, other = learned.summary, data.labels.other
    if outsiders is None:
        if other is None:
            return learned
        note = (
            f"No row is predicted as {other}: no labelled or dev row has that label, and the labelled rows seem to "
            "cover the corpus. Label some rows with it, best in a random sample given as --dev."
        )
        return replace(learned, summary=replace(summary, notes=[note, *summary.notes]))

    groups = _groups(data, outsiders, sample.thinned(SAMPLE_ROWS), seed)
    record = {"label": other, "share": outsiders.share, "clear": outsiders.is_clear, "groups": groups}
    answer, notes = summary.answer, [_finding(outsiders, other, left_out)]
    if (evidence := evidence_of(learned.metrics)) and "test" not in learned.metrics and evidence[1] != CHECKS:
        has, (quality, *rest) = "has" if outsiders.is_clear else "may have", answer.split("\n")
        quality += f" That is for rows that have a class, and about {outsiders.share:.0%} of the corpus {has} none."
        answer = "\n".join([quality, *rest])
    if other is not None and "baseline_accuracy" in learned.metrics.get("test", ()):
        notes.append(f"On the test rows, the labels alone are credited with this model's answers of {other}.")
    results = [*summary.results, *([_table(groups)] if groups else [])]
    summary = replace(summary, answer=answer, notes=[*notes, *summary.notes], results=results)
    return replace(learned, metrics=learned.metrics | {"no_class": record}, summary=summary)


def _finding(outsiders: Outsiders, other: str | None, left_out: bool) -> str:
    seems = "is unlike every class" if outsiders.is_clear else "may be unlike every class, or only short of labels"
    note = f"About {outsiders.share:.0%} of the corpus {seems}. Such rows get low confidence"
    note += ", and are left out of learning and of the class mix." if left_out else "."
    note += " The report shows their largest groups."
    return note if other is not None else f"{note} To predict a label for them, give --other."


def _groups(data: Encoded, outsiders: Outsiders, sample: Rows, seed: int) -> list[dict[str, Any]]:
    """The largest first, each with its share of the corpus, its telling words, and its most typical row."""
    outside = np.flatnonzero(outsiders.model.chances(sample) < 0.5)
    if len(outside) < ROWS_A_GROUP:
        return []
    points = outsiders.model.space.of(sample.take(outside))
    as_large_as_classes = len(data.labels.classes) * len(outside) // max(len(sample) - len(outside), 1)
    size = min(max(as_large_as_classes, FEWEST_GROUPS), MOST_GROUPS, len(outside) // ROWS_A_GROUP)
    centres = spherical_k_means(points, size, np.random.default_rng(seed))
    groups = np.full(len(sample), -1)
    groups[outside] = nearest(points, centres)
    sizes = np.bincount(groups[outside], minlength=len(centres))

    words = [""] * len(centres)
    if terms := shown_terms(data, sample):
        name, vocabulary = terms
        words = telling_words(sample.matrices[name], groups, len(centres), vocabulary)
    numbers = sample.numbers[outside[nearest(centres, points)]]
    table = pa.concat_tables(data.corpus.read(*data.inputs).gather("examples", rows_numbered, numbers))
    places = np.searchsorted(np.array(table[ROW]), numbers)
    return [
        {"share": float(sizes[at] / len(sample)), "words": words[at], "row": shown_row(table, data.inputs, places[at])}
        for at in np.argsort(-sizes, kind="stable")[:SHOWN_GROUPS]
        if sizes[at]
    ]


def _table(groups: list[dict[str, Any]]) -> Table:
    return Table(
        "The largest groups of rows that are unlike every class",
        ["share", "telling words", "a typical row"],
        [[f"{group['share']:.1%}", group["words"], group["row"]] for group in groups],
        brief=False,
        caption="Each may be a new class, or a part of a known one that has no labelled row yet.",
    )
