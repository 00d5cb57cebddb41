"""Reads and checks all of a `tag` job's inputs before any learning starts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.corpus import Corpus
from softcount.corpus.formats import unreadable
from softcount.corpus.formats.text.lines import line_batches
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.methods.tagging.problem import Tagged, TaggingProblem, alone
from softcount.tasks.run.sources import files
from softcount.tasks.run.workspace import Workspace
from softcount.tasks.verbs.tag import columns
from softcount.tasks.verbs.tag.model import answers, numbered
from softcount.tasks.verbs.tag.spec import MOST_TAGS, Spec

SETS = ("labelled", "dev", "test")
NOTHING = pa.array([], pa.large_string())


@dataclass(frozen=True)
class TaggingData:
    problem: TaggingProblem
    dictionary: Tagged
    test: Tagged | None
    tags: pa.Array  # their names, in order
    tokeniser: Tokeniser | TreebankTokeniser
    corpus: Corpus | None
    text: Shards[Tokens]  # all of DATA; the problem's raw text leaves out the sentences that are learned from as tagged
    skipped_lines: int


def read(job: Spec, workspace: Workspace) -> TaggingData:
    sentence = {**columns.sentence_column(job), **(columns.SKIPPING if job.skip_bad_lines else {})}
    rows, dev, test = (workspace.rows(name, {**sentence, **columns.tag_column(job)}) for name in SETS)
    skipped = sum(columns.skipped(table) for table in (rows, dev, test) if table)

    own_tags = rows is None and not job.states
    corpus, origin = None, workspace.origin("data" if own_tags else "labelled")
    if "data" in workspace.sources or rows is None or job.conllu:
        tag_column = columns.tag_column(job, required=False) if own_tags else {}
        corpus = workspace.corpus({**sentence, **tag_column, **(columns.SOURCES if job.conllu else {})})
        if job.skip_bad_lines:
            skipped += corpus.read(*columns.SKIPPING).sum("count", columns.skipped)
        if own_tags:
            rows = pa.concat_tables(corpus.read("text", "tags").gather("labelled", columns.tagged_rows))

    tokens, tags = (alone(NOTHING), NOTHING) if rows is None else columns.tokens_and_tags(rows, origin)
    listed, allowed = _dictionary(job.dictionary, job) if job.dictionary else (NOTHING, NOTHING)
    names = _tag_set(job, pa.concat_arrays([tags, allowed]), origin)
    dictionary = numbered(alone(listed).respelt(lambda same: same), allowed, names)
    dev, test = (
        None if table is None else answers(table, workspace.origin(name), names, bool(job.states))
        for name, table in (("dev", dev), ("test", test))
    )

    running_words = tokens.running if len(tags) else listed
    tokeniser = AT_SPACES if job.tokeniser == "whitespace" else TreebankTokeniser.imitating(running_words)
    if corpus:
        text = corpus.read("text").map(columns.tokenise, tokeniser).cache("tokenise")
        raw = text.zip(corpus.read("tags")).map(_untagged).cache("untagged") if own_tags and len(tags) else text
    else:
        text = raw = Shards.spread(workspace.cluster, "nothing", [alone(NOTHING)])
    problem = TaggingProblem(numbered(tokens, tags, names), raw, raw.sum("count", _size), dev, job.seed)
    return TaggingData(problem, dictionary, test, names, tokeniser, corpus, text, skipped)


def _tag_set(job: Spec, tags: pa.Array, origin: str) -> pa.Array:
    if job.states:
        return pa.array(map(str, range(job.states)), pa.large_string())
    names = pc.unique(tags.drop_null()).sort()
    if len(names) < 2:
        raise InputError(
            f"{origin} has {'only one kind of tag' if len(names) else 'no tags'} in the column {job.tag_column!r}. "
            "Name tagged sentences with --labelled, or check --tag-column. "
            "--method baum-welch can do without, given --dictionary or --states."
        )
    if len(names) > MOST_TAGS:
        raise InputError(f"{origin} has {len(names):,} different tags; the limit is {MOST_TAGS:,}. Check --tag-column.")
    return names


def _dictionary(path: str, job: Spec) -> tuple[pa.Array, pa.Array]:
    """Read a tag dictionary as two parallel arrays: a word, and a tag that it may have."""
    words, tags = [NOTHING], [NOTHING]
    for file in files([path], job):
        with unreadable(file):
            batches = list(line_batches(file))
        for first, lines in batches:
            cells = AT_SPACES.split(lines)
            starts, lengths = np.asarray(cells.offsets)[:-1], np.diff(cells.offsets)
            if (lengths == 1).any():
                line = first + np.argmax(lengths == 1)
                raise InputError(f"{file}, line {line}: a line needs a word and its tags, with spaces between.")
            owners = np.repeat(starts, lengths)
            is_tag = owners != np.arange(len(owners))
            words.append(cells.values.take(owners[is_tag]))
            tags.append(cells.values.filter(is_tag))
    if not sum(map(len, words)):
        raise InputError(f"{path} lists no words. A line needs a word and its tags, with spaces between.")
    return pa.concat_arrays(words), pa.concat_arrays(tags)


def _untagged(shard: tuple[Tokens, pa.Table]) -> Tokens:
    tokens, rows = shard
    return tokens.take(np.flatnonzero(rows["tags"].is_null()))


def _size(tokens: Tokens) -> int:
    return len(tokens.sequences.ids)
