"""The kinds of features that --features and --views name, and learning them from the corpus."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Matrix
from softcount.corpus.columns import ROW
from softcount.corpus.corpus import Corpus
from softcount.corpus.measurements import Category, Number, Vector
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.bags import Analyser
from softcount.features.embeddings import Embedding
from softcount.features.encoder import Encoder, Step
from softcount.features.lsa import learn_lsa
from softcount.features.measurements import learn_fields, learn_vectors
from softcount.features.prefixes import PrefixAnalyser
from softcount.features.terms import Terms, learn_terms
from softcount.models.rows import Rows
from softcount.tasks.brown.model import BrownModel
from softcount.tasks.options import Featuring
from softcount.tasks.saved import load_model
from softcount.tasks.tokenising import analyser, term_settings
from softcount.tasks.workspace import Workspace

CHARACTER_RUNS = (3, 4, 5)
COLUMN, EMBEDDING, RUN, TABLE, VECTOR = "column", "embedding", "run", "table", "vector"

Learnt = tuple[Step, Shards[Matrix]]


@dataclass
class Featuriser:
    """Learns each set of features once, when it is first asked for. A name is a kind, or `kind:argument`."""

    job: Featuring
    workspace: Workspace
    corpus: Corpus
    labelled: pa.Table  # rows whose terms and categories count too; there may be none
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
        seeds = given.filter(self.labelled[ROW].to_numpy() < 0)
        return learn_terms(self.corpus.read(role), role, analyser, term_settings(self.job), given, counted, seeds)

    def applied(self, step: Step, *roles: str) -> Learnt:
        """A step that reads these columns, and no other features."""
        return step, self.corpus.read(*roles).map(step.encode, {})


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
    job, seen = features.job, matrices
    if features.corpus.rows < job.dimensions and "label" not in features.corpus.columns and len(features.labelled):
        # So few rows cannot span the space, and most of what the labelled ones say would be projected away.
        seen = Shards.here(*matrices.gather("lsa", sparse.csr_array), terms.encode(features.labelled, {}))
    lsa = learn_lsa(seen, "words", shape, job.dimensions, job.seed)
    return lsa, matrices.map(lsa.project)


def _embedding(features: Featuriser, model: str) -> Learnt:
    step, matrices = features.applied(Embedding.of(model), "text")
    return step, matrices.cache("embed")


def _run(features: Featuriser, run: str) -> Learnt:
    model = earlier_model(run)
    if isinstance(model, BrownModel):
        return features.terms("text", PrefixAnalyser(model.tokeniser, clusters=model.clusters))
    step, matrices = features.applied(model, *model.inputs)
    return step, matrices.cache("apply")


def earlier_model(run: str) -> Any:
    if (saved := load_model(run)).verb not in ("brown", "cluster", "topics"):
        raise InputError(f"Features come from a run of brown, cluster or topics, but {run} is one of {saved.verb}.")
    return saved.model


def _vector(features: Featuriser, argument: str) -> Learnt:
    column = features.corpus.columns[VECTOR]
    assert isinstance(column, Vector)
    return features.applied(learn_vectors(features.corpus.read(VECTOR), VECTOR, column.width), VECTOR)


def _table(features: Featuriser, argument: str) -> Learnt:
    columns = {role: column for role, column in features.corpus.columns.items() if role.startswith(f"{TABLE}:")}
    numbers = [role for role, column in columns.items() if isinstance(column, Number)]
    categories = [role for role, column in columns.items() if isinstance(column, Category)]
    more = features.labelled[:0] if "label" in features.corpus.columns else features.labelled
    return features.applied(learn_fields(features.corpus.read(*columns), numbers, categories, more), *columns)


KINDS: dict[str, Callable[[Featuriser, str], Learnt]] = {
    "words": _words,
    "characters": _characters,
    "lsa": _lsa,
    EMBEDDING: _embedding,
    RUN: _run,
    VECTOR: _vector,
    TABLE: _table,
    COLUMN: _column,
}


def _bare(table: pa.Table) -> Rows:
    return Rows(np.array(table[ROW]), {})


def _with(shard: tuple[Rows, Matrix], name: str) -> Rows:
    rows, matrix = shard
    return Rows(rows.numbers, {**rows.matrices, name: matrix})
