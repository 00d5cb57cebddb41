"""The kinds of features that --features and --views name, and learning them from the corpus."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from softcount.arrays import Matrix
from softcount.corpus.columns import ROW, Column, Columns, Text
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.errors import InputError, nearest
from softcount.features.bags import Analyser
from softcount.features.encoder import Encoder, Step
from softcount.features.lsa import learn_lsa
from softcount.features.terms import Terms, learn_terms
from softcount.models.rows import Rows
from softcount.tasks.classify.spec import Spec
from softcount.tasks.sources import analyser, term_settings, text_column
from softcount.tasks.workspace import Workspace

CHARACTER_RUNS = (3, 4, 5)
COLUMN = "column"

Learnt = tuple[Step, Shards[Matrix]]


@dataclass
class Featuriser:
    """Learns each set of features once, when it is first asked for. A name is a kind, or `kind:argument`."""

    job: Spec
    workspace: Workspace
    corpus: Corpus
    labelled: pa.Table
    learnt: dict[str, Learnt] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Learnt:
        if name not in self.learnt:
            kind, _, argument = name.partition(":")
            self.learnt[name] = KINDS[kind](self, argument)
        return self.learnt[name]

    def encode(self, names: Iterable[str]) -> tuple[Encoder, Shards[Rows]]:
        """What makes these features, and the corpus as they show it."""
        matrices = {name: self[name][1] for name in names}
        encoder = Encoder({name: step for name, (step, _) in self.learnt.items()}).only(matrices)
        empty = self.corpus.read().map(_bare)
        return encoder, reduce(lambda rows, name: rows.zip(matrices[name]).map(_with, name), matrices, empty)

    def terms(self, role: str, analyser: Analyser) -> Learnt:
        given, counted = self.labelled[role].combine_chunks(), "label" in self.corpus.columns
        return learn_terms(self.corpus.read(role), role, analyser, term_settings(self.job), given, counted)


def _words(features: Featuriser, argument: str) -> Learnt:
    return features.terms("text", analyser(features.job))


def _characters(features: Featuriser, argument: str) -> Learnt:
    return features.terms("text", replace(analyser(features.job), characters=CHARACTER_RUNS))


def _column(features: Featuriser, name: str) -> Learnt:
    return features.terms(f"{COLUMN}:{name}", analyser(features.job))


def _lsa(features: Featuriser, argument: str) -> Learnt:
    terms, matrices = features["words"]
    assert isinstance(terms, Terms)
    shape = features.corpus.rows, len(terms.vocabulary)
    lsa = learn_lsa(matrices, "words", shape, features.job.dimensions, features.job.seed)
    return lsa, matrices.map(lsa.project)


KINDS: dict[str, Callable[[Featuriser, str], Learnt]] = {
    "words": _words,
    "characters": _characters,
    "lsa": _lsa,
    COLUMN: _column,
}


def feature_names(job: Spec) -> tuple[str, ...]:
    """What the model sees. A view that is no kind of features is a column."""
    views = [view if view.partition(":")[0] in KINDS else f"{COLUMN}:{view}" for view in job.views]
    for name in job.features:
        if name.partition(":")[0] not in KINDS:
            raise InputError(f"--features cannot be {name!r}.{nearest(name, list(KINDS))}")
    return tuple(dict.fromkeys(views or job.features or ["words"]))


def input_columns(job: Spec) -> Columns:
    """The columns that those features are made from."""
    columns: dict[str, Column] = {}
    for name in feature_names(job):
        kind, _, argument = name.partition(":")
        columns |= {name: Text((argument,), "--views")} if kind == COLUMN else {"text": text_column(job)}
    return columns


def _bare(table: pa.Table) -> Rows:
    return Rows(np.array(table[ROW]), {})


def _with(shard: tuple[Rows, Matrix], name: str) -> Rows:
    rows, matrix = shard
    return Rows(rows.numbers, {**rows.matrices, name: matrix})
