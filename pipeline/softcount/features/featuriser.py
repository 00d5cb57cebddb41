"""Learning the features that a job names from its corpus, and the kinds of features that are bags of terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Matrix
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.corpus import Corpus
from softcount.corpus.sample import glimpse, glimpse_of
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder, Step
from softcount.features.kinds import COLUMN, kind_of
from softcount.features.text.bags import Analyser, Bags
from softcount.features.text.terms import TermSettings, terms_of_bags
from softcount.features.text.tokeniser import Tokens
from softcount.models.rows import Rows
from softcount.models.sequences import Sequences

CHARACTER_RUNS = (3, 4, 5)

FittedFeatures = tuple[Step, Shards[Matrix]]
"""A fitted step, which encodes any rows, and the corpus as that step encodes it."""


@dataclass
class Featuriser:
    """Learns each set of features once, when it is first asked for. A name is a kind, or `kind:argument`."""

    corpus: Corpus
    labelled: pa.Table  # rows whose terms and categories count too; there may be none
    is_seed: Bools  # which of them are seed words
    analyser: Analyser
    term_settings: TermSettings
    dimensions: int
    seed: int
    open_run: Callable[[str], Any]  # a saved run's word clusters as an `Analyser`, or else its model, which is a `Step`
    encoder_runtime: str = "auto"
    stage: Callable[[str, Callable[[], Any]], Any] = lambda name, work: work()  # names slow work and keeps its result
    fitted: dict[str, FittedFeatures] = field(default_factory=dict)
    glimpses: dict[str, pa.Table] = field(default_factory=dict)  # by role
    keeps_word_order: bool = False  # so that pairs of words can be made without tokenising again
    word_ids: Shards[Sequences] | None = None  # if so, the corpus's `words` in order, once those have been learned

    def __getitem__(self, name: str) -> FittedFeatures:
        if name not in self.fitted:
            learn = resolve_name(f"softcount.features.{kind_of(name).location}")
            self.fitted[name] = learn(self, name.partition(":")[2])
        return self.fitted[name]

    def cached(self, name: str) -> FittedFeatures:
        """For features that are read more than once. The workers keep them in place of what they were made from."""
        step, matrices = self[name]
        self.fitted[name] = step, matrices.cache("encode")
        return self.fitted[name]

    def encode(self, names: Iterable[str]) -> tuple[Encoder, Shards[Rows]]:
        """Return the encoder that makes these features, and the encoded corpus."""
        matrices = {name: self[name][1] for name in names}
        encoder = Encoder({name: step for name, (step, _) in self.fitted.items()}).only(matrices)
        rows = self.corpus.read().map(_without_features)
        for name, shards in matrices.items():
            rows = rows.zip(shards).map(_with, name)
        return encoder, rows

    def terms(self, role: str, analyser: Analyser, keep_order: bool = False) -> FittedFeatures:
        """Learn a vocabulary from one column, and encode the column as bags of terms."""
        given, counted = self.labelled[role].combine_chunks(), "label" in self.corpus.columns
        seeds, column = given.filter(self.is_seed), {role: self.corpus.columns[role]}
        read = self.corpus.read(role).map(_tokenised, column, analyser, self.corpus.rows, keep_order).cache("tokenise")
        bags = read.map(attrgetter("bags"))
        step, matrices = terms_of_bags(bags, role, analyser, self.term_settings, given, counted, seeds)
        self.glimpses[role] = pa.concat_tables(read.gather("sample", attrgetter("glimpse")))
        if keep_order:
            self.word_ids = read.map(attrgetter("tokens")).map(step.vocabulary.encode).cache("number words")
        return step, matrices

    def glimpse(self, columns: Columns) -> pa.Table:
        """A small random sample of the corpus. If its one column has been tokenised, that is not read again."""
        first, *others = columns
        if first in self.glimpses and not others:
            return self.glimpses[first]
        return glimpse_of(self.corpus.read(*columns), self.corpus.rows, columns)

    def applied(self, step: Step, *roles: str, cache: str = "") -> FittedFeatures:
        """Apply a step that reads only these columns to the corpus. Name a `cache` for a slow step's result."""
        matrices = self.corpus.read(*roles).map(step.encode, {})
        return step, matrices.cache(cache) if cache else matrices


def words(features: Featuriser, argument: str) -> FittedFeatures:
    return features.terms("text", features.analyser, features.keeps_word_order)


def characters(features: Featuriser, argument: str) -> FittedFeatures:
    return features.terms("text", replace(features.analyser, characters=CHARACTER_RUNS))


def text_column(features: Featuriser, name: str) -> FittedFeatures:
    return features.terms(f"{COLUMN}:{name}", features.analyser)


def earlier_run(features: Featuriser, run: str) -> FittedFeatures:
    """Features from a saved run: bags of its word clusters, or else its model's output."""
    opened = features.open_run(run)
    if isinstance(opened, Analyser):
        return features.terms("text", opened)
    return features.applied(opened, *opened.inputs, cache="apply")


@dataclass(frozen=True)
class _Tokenised:
    bags: Bags
    tokens: Tokens | None
    glimpse: pa.Table


def _tokenised(table: pa.Table, column: Columns, analyser: Analyser, corpus_rows: int, keep_order: bool) -> _Tokenised:
    [role] = column
    tokens = analyser.tokens(table[role])
    return _Tokenised(analyser.bags_of(tokens), tokens if keep_order else None, glimpse(table, corpus_rows, column))


def _without_features(table: pa.Table) -> Rows:
    return Rows(np.array(table[ROW]), {})


def _with(shard: tuple[Rows, Matrix], name: str) -> Rows:
    rows, matrix = shard
    return Rows(rows.numbers, {**rows.matrices, name: matrix})
