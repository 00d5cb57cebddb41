"""Reads and checks all of a `tag` job's inputs before any learning starts."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.corpus import Corpus
from softcount.corpus.formats import unreadable
from softcount.corpus.formats.text.lines import line_batches
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.words.names import Names
from softcount.methods.tagging.problem import Tagged, TaggingProblem, alone, token_count
from softcount.models.tagging.bio import goes_on
from softcount.tasks.run.sources import files
from softcount.tasks.run.workspace import Workspace
from softcount.tasks.verbs.tag import columns
from softcount.tasks.verbs.tag.entities.annotations import Annotated, fine_tokeniser
from softcount.tasks.verbs.tag.entities.dictionary import Entries, read_entries
from softcount.tasks.verbs.tag.entities.scheme import Scheme
from softcount.tasks.verbs.tag.gold import Gold, annotated, as_entities, numbered, read_gold, with_tags
from softcount.tasks.verbs.tag.spec import MOST_TAGS, Spec

SETS = ("labelled", "dev", "test")
NOTHING = pa.array([], pa.large_string())
NO_SENTENCES = Annotated(alone(NOTHING), NOTHING, np.zeros(0, np.int64))


@dataclass(frozen=True)
class TaggingData:
    problem: TaggingProblem  # For entities, its long rows are cut into sentences.
    labelled: Gold  # These three keep their rows as they were given.
    dev: Gold | None
    test: Gold | None
    dictionary: Tagged  # the tags that Baum-Welch allows each word
    names: Names | None  # of entities, for the other methods
    tags: pa.Array  # their names, in order
    scheme: Scheme | None  # None unless the tags mark entities
    tokeniser: Tokeniser | TreebankTokeniser
    corpus: Corpus | None
    text: Shards[Tokens]  # all of DATA; the problem's raw text leaves out the sentences that are learned from as tagged
    skipped_lines: int


def read(job: Spec, workspace: Workspace) -> TaggingData:
    sentence = {**columns.sentence_column(job), **(columns.SKIPPING if job.skip_bad_lines else {})}
    rows, dev_rows, test_rows = (workspace.rows(name, {**sentence, **columns.tag_column(job)}) for name in SETS)
    skipped = sum(columns.skipped(table) for table in (rows, dev_rows, test_rows) if table)

    own_tags = rows is None and not job.states
    corpus, origin = None, workspace.origin("data" if own_tags else "labelled")
    if "data" in workspace.sources or rows is None or job.conllu:
        tag_column = columns.optional(columns.tag_column(job)) if own_tags else {}
        corpus = workspace.corpus({**sentence, **tag_column, **(columns.SOURCES if job.conllu else {})})
        if job.skip_bad_lines:
            skipped += corpus.read(*columns.SKIPPING).sum("count", columns.skipped)
        if own_tags:
            rows = pa.concat_tables(corpus.read("text", "tags").gather("labelled", columns.tagged_rows))

    listed, entries = NO_SENTENCES, None
    if job.dictionary and job.method == "baum-welch":
        listed = _tag_dictionary(job.dictionary, job)
    elif job.dictionary:
        entries = read_entries(files([job.dictionary], job), job.dictionary)
    tokeniser = _tokeniser(job, rows, origin, listed, entries)
    given = NO_SENTENCES if rows is None else annotated(rows, origin, tokeniser, scored=False)
    scheme = _scheme(given, listed, entries, origin)
    if scheme:
        tags, labelled = _tag_set(job, scheme.bio_tags, origin), as_entities(given, scheme)
        training, dictionary = _in_pieces(labelled.tagged), _allowed_in_spans(listed, scheme)
    else:
        tags = _tag_set(job, pc.unique(pa.concat_arrays([given.tags, listed.tags]).drop_null()).sort(), origin)
        training, dictionary = (numbered(one.tokens, one.tags, tags) for one in (given, listed))
        labelled = Gold(training)
    dev, test = (
        None if table is None else read_gold(table, workspace.origin(name), tags, tokeniser, scheme, bool(job.states))
        for name, table in (("dev", dev_rows), ("test", test_rows))
    )

    if corpus:
        text = raw = corpus.read("text").map(columns.tokenise, tokeniser).cache("tokenise")
        if own_tags and len(given.tags):
            raw = text.zip(corpus.read("tags")).map(_untagged, bool(scheme)).cache("untagged")
        if scheme:
            raw = raw.map(pieces_of).cache("sentences")
    else:
        text = raw = Shards.spread(workspace.cluster, "nothing", [alone(NOTHING)])
    watched = None if dev is None else _in_pieces(dev.tagged) if scheme else dev.tagged
    return TaggingData(
        problem=TaggingProblem(training, raw, raw.sum("count", token_count), watched, job.seed),
        labelled=labelled,
        dev=dev,
        test=test,
        dictionary=dictionary,
        names=entries.indexed(tokeniser, scheme.types) if entries and scheme else None,
        tags=tags,
        scheme=scheme,
        tokeniser=tokeniser,
        corpus=corpus,
        text=text,
        skipped_lines=skipped,
    )


def _tokeniser(
    job: Spec, rows: pa.Table | None, origin: str, listed: Annotated, entries: Entries | None
) -> Tokeniser | TreebankTokeniser:
    """Imitate the tagged words if there are any. Spans and names do not show how their text was cut."""
    if job.tokeniser == "whitespace":
        return AT_SPACES
    if rows is not None:
        if len(words := with_tags(rows, origin).tokens.running):
            return TreebankTokeniser.imitating(words)
        if len(marked := columns.answers_of(rows, "spans")[0]) and not len(listed.tags):
            return fine_tokeniser(columns.original_texts(marked))
    return fine_tokeniser(entries.names) if entries else TreebankTokeniser.imitating(listed.tokens.running)


def _scheme(given: Annotated, listed: Annotated, entries: Entries | None, origin: str) -> Scheme | None:
    """How the tags mark entities, if they do. With no tagged sentence, the dictionary gives the types."""
    if entries and not len(given.tags):
        return Scheme("BIO", tuple(pc.unique(entries.labels).sort().to_pylist()))
    both = given + listed
    scheme = Scheme.of(both.tags, both.tokens.sequences.offsets)
    if entries and not scheme:
        raise InputError(
            f"--dictionary lists names of entities, but {origin} marks no entities. "
            "For a dictionary of words and their possible tags, give --method baum-welch."
        )
    if scheme and len(listed.tags):  # A dictionary's words stand alone, so its I tags say nothing of the scheme.
        own = Scheme.of(given.tags, given.tokens.sequences.offsets)
        return replace(scheme, name=own.name if own else scheme.name.replace("IOB1", "BIO"))
    return scheme


def _tag_set(job: Spec, names: pa.Array, origin: str) -> pa.Array:
    if job.states:
        return pa.array(map(str, range(job.states)), pa.large_string())
    if len(names) < 2:
        raise InputError(
            f"{origin} has {'only one kind of tag' if len(names) else 'no tags'} in the column {job.tag_column!r}, "
            "and no spans. Name tagged sentences with --labelled, or check --tag-column. "
            "A --dictionary can stand in for them, and --method baum-welch --states needs neither."
        )
    if len(names) > MOST_TAGS:
        raise InputError(f"{origin} has {len(names):,} different tags; the limit is {MOST_TAGS:,}. Check --tag-column.")
    return names


def _in_pieces(tagged: Tagged) -> Tagged:
    pieces = replace(tagged, tokens=pieces_of(tagged.tokens, goes_on(tagged.tags)))
    return pieces.take(np.flatnonzero(pieces.tokens.sequences.lengths))


def _allowed_in_spans(listed: Annotated, scheme: Scheme) -> Tagged:
    """A tag dictionary in BIO. Under IOB1, a word that may be I may also begin a span."""
    tagged = scheme.numbered(listed.tokens, listed.tags)[0]  # Each word begins a span here, since it stands alone.
    is_inner = np.isin(np.asarray(pc.utf8_slice_codeunits(listed.tags, 0, 1)), ["I", "E", "L"])
    allowed = replace(tagged, tags=tagged.tags + is_inner)
    return allowed + tagged if scheme.name == "IOB1" else allowed


def _tag_dictionary(path: str, job: Spec) -> Annotated:
    """Read a tag dictionary as sentences of one word, one for each tag that the word may have."""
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
    if not (count := sum(map(len, words))):
        raise InputError(f"{path} lists no words. A line needs a word and its tags, with spaces between.")
    tokens = alone(pa.concat_arrays(words)).respelt(lambda same: same)
    return Annotated(tokens, pa.concat_arrays(tags), np.arange(count) + 1)


def _untagged(shard: tuple[Tokens, pa.Table], with_spans: bool) -> Tokens:
    tokens, rows = shard
    answers = rows["tags"] if with_spans else pc.struct_field(rows["tags"], "tags")
    return tokens.take(np.flatnonzero(answers.is_null()))
