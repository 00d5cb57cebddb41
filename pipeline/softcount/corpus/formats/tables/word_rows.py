"""Tagged text with a word to a row, in which a further column says which sentence each word is in."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Column, Columns, Text, is_text, plain
from softcount.corpus.patterns import matches

SENTENCE = Column(
    ("sentence_id", "sentence #", "sent_id", "sentence_idx", "sentence_number", "sentence id", "sentence", "sent"), ""
)
WORD = Column(("tokens", "token", "words", "word", "text"), "")
TAG = Column(("tags", "tag", "labels", "label", "ner_tags", "ner_tag", "ner"), "")
SINGLE_WORDS = 0.9  # of the rows. A few words have a space in them, as `New York` or `10 000` may


def as_sentences(tables: Iterator[pa.Table], columns: Columns) -> Iterator[pa.Table]:
    """A row for each sentence, with a list in every other column. Any other kind of table passes through."""
    text, opening = columns.get("text"), []
    if not (isinstance(text, Text) and text.sentences):
        yield from tables
        return
    for table in tables:
        opening.append(table)
        if len(table):
            break
    if not opening or not (names := _word_columns(opening[-1], text)):
        yield from chain(opening, tables)
        return
    sentence, word = names
    held = opening[-1][:0]
    for table in chain(opening[-1:], tables):  # The last sentence may go on in the next table.
        held = pa.concat_tables([held, table])
        starts = _starts(plain(held[sentence]))
        if len(starts) > 1:
            yield _gathered(held, starts, sentence, word)
            held = held[starts[-1] :]
    yield _gathered(held, np.array([0, len(held)]), sentence, word)


def _word_columns(table: pa.Table, text: Text) -> tuple[str, str] | None:
    """The names of the columns of sentences and of words, if this is such a table."""
    header = table.column_names
    sentence, word = SENTENCE.find(header), text.find(header) or WORD.find(header)
    if not (sentence and word and sentence != word and len(table) and is_text(table[word].type)):
        return None
    single = ~matches(plain(table[word]), r"\S\s+\S")
    return (
        (sentence, word)
        if single.mean() >= SINGLE_WORDS and 2 * len(_starts(plain(table[sentence]))) <= len(table)
        else None
    )


def _starts(sentences: pa.Array) -> np.ndarray:
    """The rows at which a sentence starts. An empty cell goes on with the sentence above."""
    names = pc.utf8_trim_whitespace(sentences.cast(pa.large_string()))
    filled = pc.fill_null(pc.fill_null_forward(pc.if_else(pc.equal(names, ""), None, names)), "")
    return np.flatnonzero(np.diff(pc.dictionary_encode(filled).indices, prepend=-1))


def _gathered(table: pa.Table, bounds: np.ndarray, sentence: str, word: str) -> pa.Table:
    """The words and tags are also given their usual names, so that no option need name them."""
    cells = {name: pa.LargeListArray.from_arrays(bounds, plain(table[name])) for name in table.column_names}
    cells[sentence] = plain(table[sentence]).take(bounds[:-1])
    usual = {"id": sentence, "tokens": word, "tags": TAG.find(table.column_names)}
    for name in [name for name in cells if name.strip().casefold() in ("id", "source", "annotator")]:
        cells[name] = plain(table[name]).take(bounds[:-1])
    present = {name.strip().casefold() for name in cells}
    return pa.table(cells | {name: cells[own] for name, own in usual.items() if own and name not in present})
