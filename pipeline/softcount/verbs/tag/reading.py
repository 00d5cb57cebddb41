"""Reads and checks all of a `tag` job's inputs before any learning starts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.provenance import apart_from, provenance
from softcount.corpus.columns.spellings import FILE_NAME
from softcount.corpus.corpus import Corpus
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.evaluation.standing import Standing
from softcount.features.structured.cuts import Cuts
from softcount.features.structured.sentence_ends import shortened
from softcount.features.structured.treebank import AT_SPACES, TreebankTokeniser
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.words.names import Names
from softcount.jobs.memory import Outline
from softcount.jobs.options import MOST_TAGS
from softcount.jobs.sources import files
from softcount.jobs.workspace import Workspace
from softcount.labels.answers.table import Combined
from softcount.labels.chosen import CHECKED_COLUMN, CHOSEN_COLUMN, read_to_judge
from softcount.labels.files import end_to_end
from softcount.labels.tags import columns
from softcount.labels.tags.annotations import Annotated, fine_tokeniser, with_affixes
from softcount.labels.tags.dictionary import Entries, read_entries
from softcount.labels.tags.gold import Gold, annotated, as_entities, notation_of, numbered, read_gold, with_tags
from softcount.labels.tags.majority import combined_tags, tags_to_score
from softcount.labels.tags.notation import USUAL, Notation
from softcount.labels.tags.rows import TaggedRows
from softcount.labels.tags.scheme import Scheme
from softcount.labels.tags.tag_dictionary import NOTHING, allowed_in_spans, read_tag_dictionary
from softcount.methods.tagging.measures import ACCURACY, Measure, SpanF1
from softcount.methods.tagging.problem import Tagged, TaggingProblem, alone, token_count
from softcount.verbs.shared.standing import standing_in
from softcount.verbs.tag.spec import Spec

NO_SENTENCES = Annotated(alone(NOTHING), NOTHING, np.zeros(0, np.int64))


@dataclass(frozen=True)
class TaggingData:
    problem: TaggingProblem  # For entities, its rows are cut into passages.
    rows: TaggedRows  # the labelled ones
    standing: Standing  # of those
    labelled: Gold  # These three keep their rows as they were given.
    dev: Gold | None
    test: Gold | None
    dictionary: Tagged  # the tags that Baum-Welch allows each word
    names: Names | None  # of entities, for the other methods
    tags: pa.Array  # their names, in order
    scheme: Scheme | None  # None unless the tags mark entities
    tokeniser: Tokeniser | TreebankTokeniser
    cuts: Cuts  # of the rows, for entities
    corpus: Corpus | None
    text: Shards[Tokens]  # all of DATA; the problem's raw text leaves out the sentences that are learned from as tagged
    skipped_lines: int
    combined: Combined | None  # what each source said of the labelled rows

    @property
    def measure(self) -> Measure:
        if not self.scheme:
            return ACCURACY
        return SpanF1(self.scheme.types, self.problem.trial_share(SpanF1.folds))


@dataclass(frozen=True)
class _Inputs:
    """The files' rows, before any is tokenised."""

    labelled: pa.Table | None
    dev: pa.Table | None
    test: pa.Table | None
    corpus: Corpus | None
    own_tags: bool  # whether the labelled rows are those of DATA
    skipped_lines: int
    combined: Combined | None


def read(job: Spec, workspace: Workspace) -> TaggingData:
    inputs = _opened(job, workspace)
    if inputs.corpus:
        workspace.foresee(Outline(inputs.corpus, labelled=inputs.labelled))
    origin = workspace.origin("data" if inputs.own_tags else "labelled")
    listed, entries = NO_SENTENCES, None
    if job.dictionary and job.method == "baum-welch":
        listed = read_tag_dictionary(files([job.dictionary], job), job.dictionary)
    elif job.dictionary:
        entries = read_entries(files([job.dictionary], job), job.dictionary)

    tokeniser = _tokeniser(job, inputs.labelled, origin, listed, entries)
    given, notation = NO_SENTENCES, USUAL
    if inputs.labelled is not None:
        notation = USUAL if len(listed.tags) else notation_of(inputs.labelled)
        given = annotated(inputs.labelled, origin, tokeniser, scored=False, notation=notation)
    scheme = _scheme(given, listed, entries, origin, notation)
    if scheme:
        tags, labelled = _tag_set(job, scheme.bio_tags, origin), as_entities(given, scheme)
        dictionary = allowed_in_spans(listed, scheme)
    else:
        tags = _tag_set(job, pc.unique(pa.concat_arrays([given.tags, listed.tags]).drop_null()).sort(), origin)
        labelled, dictionary = (
            Gold(numbered(given.tokens, given.tags, tags)),
            numbered(listed.tokens, listed.tags, tags),
        )

    def gold(rows: pa.Table | None, name: str) -> Gold | None:
        if rows is None:
            return None
        return read_gold(rows, workspace.origin(name), tags, tokeniser, scheme, unnamed=bool(job.states))

    dev, test = gold(inputs.dev, "dev"), gold(inputs.test, "test")
    cuts, training, watched = Cuts(), labelled.tagged, dev.tagged if dev else None
    if scheme:
        cuts = entries.cuts(tokeniser) if entries and not len(given.tags) else labelled.cuts
        if dev:  # A dev span that was cut would be scored as two.
            cuts |= dev.cuts
        training, watched = labelled.pieces(cuts), dev.passages(cuts) if dev else None

    table = pa.table({}) if inputs.labelled is None else columns.tagged_rows(inputs.labelled)
    tagged_rows = TaggedRows(table, tokeniser, notation, tags, scheme)
    standing, picked = standing_in(inputs.corpus, columns.sentence_column(job.text_column), table), 0
    if standing.is_picked.any():
        last = tagged_rows.for_training(np.flatnonzero(standing.is_picked), cuts)
        training, picked = tagged_rows.for_training(np.flatnonzero(~standing.is_picked), cuts) + last, len(last)

    if corpus := inputs.corpus:
        rows = corpus.read("text")
        text = raw = rows.map(columns.tokenise, tokeniser).cache("tokenise")
        if inputs.own_tags and len(given.tags):
            raw = text.zip(corpus.read("tags")).map(_untagged, bool(scheme)).cache("untagged")
            rows = corpus.read("text", "tags").map(columns.untagged_rows)
        raw_tokens = raw.sum("count", token_count)
        if scheme:
            raw = raw_pieces(rows, raw, cuts).cache("sentences")
    else:
        text = raw = Shards.spread(workspace.cluster, "nothing", [alone(NOTHING)])
        raw_tokens = 0
    return TaggingData(
        problem=TaggingProblem(training, raw, raw_tokens, watched, job.seed, picked),
        rows=tagged_rows,
        standing=standing,
        labelled=labelled,
        dev=dev,
        test=test,
        dictionary=dictionary,
        names=entries.indexed(tokeniser, cuts, scheme.types) if entries and scheme else None,
        tags=tags,
        scheme=scheme,
        tokeniser=tokeniser,
        cuts=cuts,
        corpus=corpus,
        text=text,
        skipped_lines=inputs.skipped_lines,
        combined=inputs.combined,
    )


def raw_pieces(rows: Shards[pa.Table], tokens: Shards[Tokens], cuts: Cuts) -> Shards[Tokens]:
    """Raw text as a tagger of entities learns from it. The rows are read again only to mark their lines."""
    return rows.zip(tokens).map(_pieces_with_lines, cuts) if cuts.marks_lines else tokens.map(_pieces, cuts)


def _pieces(tokens: Tokens, cuts: Cuts) -> Tokens:
    return shortened(cuts.passages(tokens).tokens)


def _pieces_with_lines(shard: tuple[pa.Table, Tokens], cuts: Cuts) -> Tokens:
    rows, tokens = shard
    return shortened(cuts.passages(tokens, columns.places_of(rows, tokens, "The data").breaks()).tokens)


def _opened(job: Spec, workspace: Workspace) -> _Inputs:
    sentence = {**columns.sentence_column(job.text_column), **(columns.SKIPPING if job.skip_bad_lines else {})}
    tagged = {**sentence, **columns.tag_column(job.tag_column)}
    origins = {**apart_from(provenance(job.id_column, job.source_column), tagged), **CHOSEN_COLUMN}
    tagged = {**tagged, **origins, **FILE_NAME}
    labelled = workspace.rows("labelled", tagged)
    dev, test = (
        read_to_judge(partial(workspace.rows, name), tagged, workspace.origin(name))
        if name in workspace.sources
        else None
        for name in ("dev", "test")
    )
    checked = workspace.rows("checked", {**tagged, **CHECKED_COLUMN})
    skipped = sum(columns.skipped(rows) for rows in (labelled, checked, dev, test) if rows)
    corpus, own_tags = None, labelled is None and not job.states
    if "data" in workspace.sources or labelled is None or job.conllu:
        tag_column = {**columns.optional(columns.tag_column(job.tag_column)), **origins} if own_tags else {}
        corpus = workspace.corpus({**sentence, **tag_column, **(columns.SOURCES if job.conllu else {})})
        if job.skip_bad_lines:
            skipped += corpus.read(*columns.SKIPPING).sum("count", columns.skipped)
        if own_tags:
            rows = corpus.with_columns({**corpus.columns, **FILE_NAME}).read("text", "tags", *origins, *FILE_NAME)
            labelled = pa.concat_tables(rows.gather("labelled", columns.tagged_rows))
    if labelled is not None and checked is not None:
        labelled = end_to_end(
            [labelled, checked.select(labelled.column_names)], corpus.rows if corpus and own_tags else 0
        )
    combined = None if labelled is None else combined_tags(labelled, list(CHOSEN_COLUMN))
    dev, test = (rows and tags_to_score(rows) for rows in (dev, test))
    return _Inputs(combined and combined.rows, dev, test, corpus, own_tags, skipped, combined)


def _tokeniser(
    job: Spec, rows: pa.Table | None, origin: str, listed: Annotated, entries: Entries | None
) -> Tokeniser | TreebankTokeniser:
    """Imitate the tagged words if there are any. Spans and names do not show how their text was cut."""
    if job.tokeniser == "whitespace":
        return AT_SPACES
    if rows is not None:
        marked, spans = columns.answers_of(rows, "spans")
        if len(words := with_tags(rows, origin).tokens.running):
            return with_affixes(TreebankTokeniser.imitating(words), marked, spans, origin)
        if len(marked) and not len(listed.tags):
            return with_affixes(fine_tokeniser(columns.original_texts(marked)), marked, spans, origin)
    return fine_tokeniser(entries.names) if entries else TreebankTokeniser.imitating(listed.tokens.running)


def _scheme(
    given: Annotated, listed: Annotated, entries: Entries | None, origin: str, notation: Notation
) -> Scheme | None:
    """How the tags mark entities, if they do. With no tagged sentence, the dictionary gives the types."""
    if entries and not len(given.tags):
        return Scheme("BIO", tuple(pc.unique(entries.labels).sort().to_pylist()))
    both = given + listed
    scheme = Scheme.of(both.tags, both.tokens.sequences.offsets, notation)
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


def _untagged(shard: tuple[Tokens, pa.Table], with_spans: bool) -> Tokens:
    tokens, rows = shard
    answers = rows["tags"] if with_spans else pc.struct_field(rows["tags"], "tags")
    return tokens.take(np.flatnonzero(answers.is_null()))
