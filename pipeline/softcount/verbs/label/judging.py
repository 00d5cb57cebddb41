"""Judging a sitting's answers, by running `classify` or `tag` itself on the sample."""

import csv
import io
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from softcount.active.figures import Bounded, Figures, corpus_shares
from softcount.active.folder import Folder
from softcount.active.stock import KEY, Stock, as_texts
from softcount.active.study import Verdict
from softcount.active.work import Work
from softcount.corpus.corpus import Corpus
from softcount.engine.here import Here
from softcount.engine.shards import Shards
from softcount.jobs.workspace import Learned, Workspace
from softcount.store.checkpoints import Checkpoints
from softcount.trained.counting.count import count
from softcount.trained.multi_label import AnyClassifier
from softcount.verbs.label.jobs import class_names, learning_job
from softcount.verbs.label.spec import Spec
from softcount.verbs.shared import doubts


@dataclass(frozen=True)
class SampleWorkspace(Workspace):
    """Its DATA is the sample. As with --sample, check rows stand for the whole corpus."""

    whole_corpus: Corpus = field(kw_only=True)

    def whole(self, corpus: Corpus) -> Corpus:
        return self.whole_corpus


def judge(job: Spec, stock: Stock, folder: Folder, runner: Here, work: Work) -> Verdict:
    layout, learning = folder.layout, learning_job(job)
    answers = [answer for answer in work.answers if answer.label is not None]
    data = as_texts(stock.sample["text"]).rename_columns([job.id_column, layout.text.names[0]])
    sources = {"data": data, "labelled": layout.table(answers)}
    if names := class_names(job, work):
        sources["class_names"] = names
    workspace = SampleWorkspace(learning, sources, runner, Checkpoints(), folder.scratch, whole_corpus=stock.corpus)
    learned: Learned = resolve_name(learning.trainer)(learning, workspace)

    scores, figures = learned.metrics.get("cross_validation", {}), None
    if "check_rows" in scores:
        figures = Figures.of(len(work.labelled), scores, _shares(learned.model, stock))
    weights = {one["name"]: one["weight"] for one in learned.metrics.get("candidates", ())}
    return Verdict(figures, [answers[number - 1].key for number in _doubtful_rows(learned)], weights)


def _shares(model: Any, stock: Stock) -> dict[str, Bounded]:
    """`count`, with the sample as its DATA. The check rows are then like a sample of that which was kept apart."""
    if not (isinstance(model, AnyClassifier) and model.checks):
        return {}
    rows, in_sample = len(stock.sample), np.isin(model.checks.keys, stock.sample[KEY])
    model = replace(model, checks=replace(model.checks, corpus_rows=rows, in_corpus=in_sample), corpus=None)
    counted = count(model, Shards.here(as_texts(stock.sample["text"])), rows, {}, None)
    return corpus_shares(counted, rows, stock.corpus.rows)


def _doubtful_rows(learned: Learned) -> list[int]:
    listed = learned.outputs.get(doubts.FILE)
    lines = io.StringIO(listed.decode("utf-8-sig") if isinstance(listed, bytes) else "", newline="")
    return [int(line["row"]) for line in csv.DictReader(lines)]
