"""Reads and checks all of a `parse` job's inputs before any learning starts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.jobs.memory import Outline
from softcount.jobs.options import MOST_TAGS
from softcount.jobs.workspace import Workspace
from softcount.labels.tags import columns
from softcount.labels.tags.tag_dictionary import NOTHING
from softcount.labels.trees import parsed_rows, read_trees, tag_names, tree_columns
from softcount.methods.parsing.parser import LONGEST_SENTENCE, long_sentences
from softcount.methods.parsing.trees import ParsingProblem, Trees
from softcount.methods.tagging.problem import TaggingProblem, alone, token_count
from softcount.verbs.parse.spec import Spec


@dataclass(frozen=True)
class ParsingData:
    problem: ParsingProblem
    answers: Columns
    test: Trees | None
    tags: pa.Array  # their names, in order
    tokeniser: Tokeniser | TreebankTokeniser
    corpus: Corpus | None
    text: Shards[Tokens]  # all of DATA; the problem's raw text leaves out the sentences that are learned from as trees
    skipped_lines: int
    rows_without_trees: int  # in the files that should have only trees


def read(job: Spec, workspace: Workspace) -> ParsingData:
    sentence = {**columns.sentence_column(job.text_column), **(columns.SKIPPING if job.skip_bad_lines else {})}
    answers = tree_columns(job.tag_column, job.head_column, job.relation_column)
    given = {name: workspace.rows(name, {**sentence, **answers}) for name in ("labelled", "dev", "test")}
    tables = {name: rows for name, rows in given.items() if rows is not None}
    skipped = sum(map(columns.skipped, tables.values()))
    without_trees = sum(rows["heads"].null_count for rows in tables.values())

    corpus, own_trees = None, "labelled" not in tables
    if "data" in workspace.sources or own_trees or job.conllu:
        own = columns.optional(answers) if own_trees else {}
        corpus = workspace.corpus({**sentence, **own, **(columns.SOURCES if job.conllu else {})})
        if job.skip_bad_lines:
            skipped += corpus.read(*columns.SKIPPING).sum("count", columns.skipped)
        if own_trees:
            tables["labelled"] = pa.concat_tables(corpus.read("text", *answers).gather("labelled", parsed_rows))
            if not len(tables["labelled"]):
                raise InputError(f"{workspace.origin('data')} has no trees. Name a treebank with --labelled.")
        workspace.foresee(Outline(corpus, labelled=tables["labelled"]))

    origin, tags = workspace.origin("data" if own_trees else "labelled"), tag_names(tables["labelled"])
    labelled = read_trees(tables.pop("labelled"), origin, tags)
    _check(labelled, tags, origin, job.tag_column)
    scored = {name: read_trees(rows, workspace.origin(name), tags) for name, rows in tables.items()}
    tokeniser = AT_SPACES if job.tokeniser == "whitespace" else TreebankTokeniser.imitating(labelled.tokens.running)

    if corpus:
        text = raw = corpus.read("text").map(columns.tokenise, tokeniser).cache("tokenise")
        if own_trees:
            raw = text.zip(corpus.read("heads")).map(_unparsed).cache("unparsed")
    else:
        text = raw = Shards.spread(workspace.cluster, "nothing", [alone(NOTHING)])
    tagging = TaggingProblem(labelled.tagged, raw, raw.sum("count", token_count), seed=job.seed)
    problem = ParsingProblem(labelled, scored.get("dev"), tagging)
    return ParsingData(problem, answers, scored.get("test"), tags, tokeniser, corpus, text, skipped, without_trees)


def _check(labelled: Trees, tags: pa.Array, origin: str, tag_column: str) -> None:
    if len(tags) < 2:
        raise InputError(
            f"{origin} has {'only one kind of tag' if len(tags) else 'no tags'} in the column {tag_column!r}, and the "
            "parser needs parts of speech to learn from. Check --tag-column."
        )
    for kind, count in (("tags", len(tags)), ("relations", len(pc.unique(labelled.relations)))):
        if count > MOST_TAGS:
            raise InputError(f"{origin} has {count:,} different {kind}; the limit is {MOST_TAGS:,}.")
    if 2 * long_sentences(labelled.tokens) > len(labelled):
        raise InputError(f"Most trees of {origin} have over {LONGEST_SENTENCE} words. Give each sentence its own tree.")


def _unparsed(shard: tuple[Tokens, pa.Table]) -> Tokens:
    tokens, rows = shard
    return tokens.take(np.flatnonzero(rows["heads"].is_null()))
