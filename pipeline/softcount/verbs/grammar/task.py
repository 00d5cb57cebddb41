"""From trees and raw sentences to a grammar and its parses."""

from dataclasses import replace

import pyarrow as pa

from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.penn import has_plain_quotes
from softcount.features.structured.trees import Treebank, read_trees
from softcount.features.text.tokeniser import Tokens
from softcount.jobs.memory import Outline
from softcount.jobs.workspace import Learned, Workspace
from softcount.methods.unsupervised.inside_outside import score
from softcount.trained.grammar import GrammarModel, Reader, scorable
from softcount.verbs.grammar.spec import Spec
from softcount.verbs.grammar.summary import ParsableRows, examples, summarise
from softcount.verbs.grammar.training import GrammarTraining

MOST_LABELS = 5000  # a grammar has a table of words by tags, and one of tags by tags
SHARD_BYTES = 128 << 10  # a sentence costs the cube of its length, so a shard is some hundreds of them


def learn(job: Spec, workspace: Workspace) -> Learned:
    reader = Reader(job.text_column, job.tree_column, job.tokeniser, full_cuts=True)
    dev, test = (_reference(option, job, reader, workspace) for option in ("dev", "test"))
    labelled = workspace.rows("labelled", reader.answers)
    if labelled is not None and "data" not in workspace.sources:
        corpus, rows = None, Shards.here(labelled[:0].append_column("text", pa.array([], pa.large_string())))
    else:
        corpus = workspace.corpus(reader.inputs, SHARD_BYTES)
        workspace.foresee(Outline(corpus))
        rows = corpus.read(*reader.inputs)
    if labelled is None:
        labelled = pa.concat_tables(rows.gather("labelled", _trees))
    trees = read_trees(labelled["tree"].drop_null().combine_chunks())
    origin = workspace.origin("labelled" if "labelled" in workspace.sources else "data")
    if (labels := len(trees.forest.names)) > MOST_LABELS:
        raise InputError(
            f"{origin} has {labels:,} different labels; the limit is {MOST_LABELS:,}. Put each tag before its word."
        )
    if not trees.words and ("labelled" in workspace.sources or job.method == "supervised"):
        raise InputError(f"{origin} has no trees. Give some with --labelled, or induce a grammar from raw sentences.")

    reader = replace(reader, penn_quotes=not has_plain_quotes(trees.leaves.words))
    raw = sentences = rows.map(reader.sentences).cache("tokenise")
    if labelled.num_rows and "labelled" not in workspace.sources:
        raw = rows.map(_raw_sentences, reader).cache("tokenise")

    training = GrammarTraining(job, workspace)
    trained = training.run(trees, raw, dev)
    parser, coverage = GrammarModel(reader, trained.grammar), sentences.sum("coverage", ParsableRows.of, job.max_length)
    metrics = trained.metrics | coverage.metrics
    metrics["examples"] = examples(parser, coverage, test)
    if dev:
        metrics["dev"] = score(trained.grammar, training.spread(dev))
    if test:
        scored = training.spread(test)
        metrics["test"] = score(trained.grammar, scored)
        if trained.baseline:
            metrics["test"]["baseline_f1"] = score(trained.baseline, scored)["f1"]

    predictions = (corpus, sentences.map(parser.parse)) if corpus else None
    return Learned(parser, metrics, summarise(job, metrics, parser), predictions, {"rules.parquet": parser.rules()})


def _reference(option: str, job: Spec, reader: Reader, workspace: Workspace) -> Treebank | None:
    rows = workspace.rows(option, reader.answers)
    return None if rows is None else scorable(rows, job.max_length, workspace.origin(option))


def _trees(rows: pa.Table) -> pa.Table:
    return rows.select(["tree"]).drop_null()


def _raw_sentences(rows: pa.Table, reader: Reader) -> Tokens:
    return reader.sentences(rows.filter(rows["tree"].is_null()))
