"""Treebanks with a word to a line and a blank line after each sentence: CoNLL-U, and CoNLL with any other columns.

A row is a sentence: its `tokens`, its `tags` and, from CoNLL-U, its `xpos`, `sent_id`, `heads` and `relations`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import LONGEST_ROW, Columns
from softcount.corpus.columns.heads import head_faults
from softcount.corpus.files import File
from softcount.corpus.formats.text.lines import line_batches
from softcount.corpus.patterns import matches
from softcount.errors import InputError
from softcount.models.sequences import offsets_of, places_in

SOURCE = "conllu"
"""A column that is made only on request: each sentence's lines as they were, for writing them back."""

SKIPPED = "skipped_lines"
"""Asking for this column turns a bad line from an error into a count."""

FIELDS = {"form": 1, "upos": 3, "xpos": 4, "heads": 6, "relations": 7}
WORD_LINE = r"^[0-9]{1,9}(\t[^\t]+){9}\t*$"
RANGE_OR_EMPTY_NODE = r"^[0-9]+[-.][0-9]+\t"
DOCUMENT_START = r"^-DOCSTART-|^(?i:(words?|tokens?|form)\s(.*\s)?(tags?|labels?)\s*$)"  # or a header row
CONLL_2003 = {"pos": 1, "chunk": 2, "ner": 3}  # the names of its columns, after the word
LABEL_STUDIO = " -X- _ "  # what it writes between a word and its tag, which may have spaces
LONGEST_SENTENCE = 1_000_000  # lines


@dataclass(frozen=True)
class Lines:
    """A run of lines, parsed."""

    words: Bools  # which lines are words
    faults: dict[str, Bools]  # for each thing that can be wrong, which lines have it
    fields: dict[str, pa.Array]  # by column, a value for each word


def is_conll(lines: Sequence[str]) -> bool:
    """Whether a text file's first lines have blank ones among them, and otherwise a word and its tags."""
    filled = [line for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    words = [line.split(maxsplit=3 if LABEL_STUDIO in line else -1) for line in filled]
    if not words or all(map(str.strip, lines)):
        return False
    width, count = Counter(map(len, words)).most_common(1)[0]
    tagged = sum(not fields[-1][0].islower() for fields in words) + sum("\t" in line for line in lines)
    return width > 1 and min(count, tagged) >= 0.9 * len(words)


def read_conll(file: File, columns: Columns) -> Iterator[pa.Table]:
    asked = {name.casefold() for column in columns.values() for name in column.names}
    parse: Callable[[pa.Array], Lines] | None = None
    for first, lines in _whole_sentences(file):
        parse = parse or _dialect(file, lines, asked)
        parsed = parse(lines)
        bad = np.logical_or.reduce(list(parsed.faults.values()))
        if bad.any() and SKIPPED not in asked:
            at = int(bad.argmax())
            fault = next(fault for fault, where in parsed.faults.items() if where[at])
            raise InputError(f"{file}, line {first + at}: {fault} It reads {lines[at].as_py()[:60]!r}.")
        yield _sentences(lines, parsed, bad, asked)


def _whole_sentences(file: File) -> Iterator[tuple[int, pa.Array]]:
    """Runs of lines that end with a sentence, each with the number of its first line."""
    first, held = 1, pa.array([], pa.large_string())
    for _, lines in line_batches(file):
        if len(held) > LONGEST_SENTENCE or held.nbytes > LONGEST_ROW:
            raise InputError(
                f"{file}, line {first}: no sentence ends within the limit of {LONGEST_SENTENCE:,} lines and "
                f"{LONGEST_ROW >> 20} MB a row. Put a blank line after each one."
            )
        lines = pa.concat_arrays([held, pc.utf8_ltrim(lines, "\ufeff")])  # files that were joined keep their marks
        blank, comment = _blank(lines), matches(lines, f"^#|{DOCUMENT_START}")
        # The last sentence is always held back, so that whatever trails the file has a sentence to go with.
        last = np.flatnonzero(~blank & ~comment).max(initial=0)
        end = np.flatnonzero(blank[1:last] & ~(blank | comment)[: max(last - 1, 0)]).max(initial=-2) + 2
        if end:
            yield first, lines[:end]
        first, held = first + end, lines[end:]
    if len(held):
        yield first, held


def _dialect(file: File, lines: pa.Array, asked: set[str]) -> Callable[[pa.Array], Lines]:
    """A .conll file may hold CoNLL-U's ten columns, a word with any number of tags, or words alone."""
    if file.format == "conllu" or matches(lines, WORD_LINE).any():
        return partial(_ten_columns, with_trees=not asked.isdisjoint(("heads", "relations")))
    tabbed = bool(matches(lines, r"^\s*[^#\s].*\t *\S").any())
    rows = _with_tabs(lines.filter(~_blank(lines) & ~matches(lines, rf"^\s*#|{DOCUMENT_START}")), tabbed)
    tabs = np.asarray(pc.count_substring(rows, "\t"))
    width = 1 + int(np.bincount(tabs[tabs > 0], minlength=1).argmax())
    fields = {"tokens": 0, "tags": width - 1}
    if width > 2 and matches(rows, r"^\d+\t").mean() > 0.9:  # the words are numbered
        fields["tokens"] = 1
    elif width > 4 and matches(rows, r"^[^\t]+\t\d+\t\d+\t").mean() > 0.9:  # OntoNotes: document, part, number
        fields = {"tokens": 3, "tags": 4}
    others = {str(at + 1): at for at in range(1, width)} | (CONLL_2003 if width == 4 and not fields["tokens"] else {})
    fields |= {name: at for name, at in others.items() if name in asked}
    return partial(_columns, width=width, fields=fields, tabbed=tabbed)


def _ten_columns(lines: pa.Array, with_trees: bool) -> Lines:
    words, blank = matches(lines, WORD_LINE), _blank(lines)
    malformed = ~(words | blank | matches(lines, f"^#|{RANGE_OR_EMPTY_NODE}"))
    cells = pc.split_pattern(lines.filter(words), "\t", max_splits=8 if with_trees else 5)
    numbers, blanks_before = np.asarray(pc.list_element(cells, 0).cast(pa.int64())), np.cumsum(blank)[words]
    restarts = np.zeros_like(words)
    restarts[np.flatnonzero(words)[1:]] = (np.diff(numbers) <= 0) & (np.diff(blanks_before) == 0)
    faults = {
        "a word needs its number and nine more fields, parted by tabs, with _ for an empty one.": malformed,
        "the words' numbers do not rise. Put a blank line after each sentence.": restarts,
    }
    words, cells = words & ~restarts, cells.filter(~restarts[words]) if restarts.any() else cells
    form, upos, xpos = (pc.list_element(cells, FIELDS[name]) for name in ("form", "upos", "xpos"))
    parsed = Lines(words, faults, {"tokens": form, "tags": _tags(upos), "xpos": _tags(xpos)})
    return _with_trees(parsed, cells, np.cumsum(blank)) if with_trees else parsed


def _with_trees(parsed: Lines, cells: pa.Array, sentences: Ints) -> Lines:
    """Add the heads and relations. `sentences` numbers each line's. One with any bad line is left without a tree."""
    offsets = offsets_of(np.bincount(sentences[parsed.words]))
    heads, relations = (
        _tags(pc.utf8_trim_whitespace(pc.list_element(cells, FIELDS[name]))) for name in ("heads", "relations")
    )
    has_head, numbers = np.asarray(heads.is_valid()), np.asarray(pc.list_element(cells, 0).cast(pa.int64()))
    of_words = {
        "the words of a tree must be numbered 1, 2, 3 and so on.": has_head & (numbers != places_in(offsets) + 1),
        "a word that has a head needs a relation.": has_head & np.asarray(relations.is_null()),
        **head_faults(heads, offsets),
    }
    faults = dict(parsed.faults)
    spoilt = sentences[np.logical_or.reduce(list(faults.values()))]
    for fault, where in of_words.items():  # One fault leads to others, so only a sentence's first kind is marked.
        faults[fault] = np.zeros_like(parsed.words)
        faults[fault][parsed.words] = where & ~np.isin(sentences[parsed.words], spoilt)
        spoilt = np.append(spoilt, sentences[faults[fault]])
    is_whole = has_head & ~np.isin(sentences[parsed.words], spoilt)
    trees = {"heads": pc.if_else(is_whole, heads, None), "relations": pc.if_else(is_whole, relations, None)}
    return Lines(parsed.words, faults, parsed.fields | trees)


def _columns(lines: pa.Array, width: int, fields: dict[str, int], tabbed: bool) -> Lines:
    """`fields` gives the place of each column that is wanted."""
    lines = _with_tabs(lines, tabbed)
    commented, document_start = matches(lines, "^#"), matches(lines, DOCUMENT_START)
    words = (np.asarray(pc.count_substring(lines, "\t")) == width - 1) & ~_blank(lines) & ~document_start
    if width > 2:  # `# sent_id = 1` has four fields too, so a # is a word only within a sentence or with a known tag
        last, certain = pc.replace_substring_regex(lines, r"^.*\t", ""), words & ~commented
        within = np.append(False, certain[:-1])
        words &= certain | within | matches(lines, r"^#[^\t]") | np.asarray(pc.is_in(last, last.filter(certain)))
    malformed = ~(words | _blank(lines) | commented | document_start)
    cells = pc.split_pattern(lines.filter(words), "\t")
    values = {name: _tags(pc.list_element(cells, at)) for name, at in fields.items()}
    values["tokens"] = pc.list_element(cells, fields["tokens"])
    if width == 1:
        values["tags"] = pa.nulls(len(cells), pa.large_string())
    wanted = "a word and its tag, or _ for no tag, and nothing else" if width <= 2 else f"{width} fields, as most have"
    return Lines(words, {f"a line needs {wanted}.": malformed}, values)


def _with_tabs(lines: pa.Array, tabbed: bool) -> pa.Array:
    """With one tab between fields. A word may hold spaces if a tab follows it."""
    lines = pc.replace_substring(pc.utf8_trim(lines, " \t"), LABEL_STUDIO, LABEL_STUDIO.replace(" ", "\t"))
    whole = matches(lines, "\t|^#" if tabbed else "\t")  # among tabbed lines, `# newdoc` is not a tagged #
    lines = pc.if_else(whole, lines, pc.replace_substring_regex(lines, " +", "\t"))
    return pc.replace_substring_regex(lines, " *\t[ \t]*", "\t")


def _sentences(lines: pa.Array, parsed: Lines, bad: Bools, asked: set[str]) -> pa.Table:
    """A row for each sentence. Comments go with the sentence after them, or at the end with the last one."""
    blank = _blank(lines)
    words_before = offsets_of(parsed.words)
    _, firsts = np.unique(words_before[:-1][blank], return_index=True)
    ends = np.flatnonzero(blank)[firsts] + 1
    ends = ends[(words_before[ends] > 0) & (words_before[ends] < words_before[-1])]
    bounds = np.concatenate([[0], ends, [len(lines)] if words_before[-1] or bad.any() else []]).astype(np.int64)

    def lists(values: pa.Array, chosen: Bools) -> pa.Array:
        return pa.LargeListArray.from_arrays(offsets_of(chosen)[bounds], values)

    def joined(values: pa.Array, chosen: Bools) -> pa.Array:
        return pc.binary_join(lists(values.filter(chosen), chosen), pa.scalar("\n", pa.large_string()))

    table = {name: lists(values, parsed.words) for name, values in parsed.fields.items()}
    if "xpos" in table:
        if "sent_id" in asked:
            names = pc.extract_regex(lines, r"^#\s*sent_id\s*=\s*(?P<name>.*?)\s*$")
            table["sent_id"] = joined(names.field(0), np.asarray(names.is_valid()))
        if "upos" in asked:
            table["upos"] = table["tags"]
        if SOURCE in asked:
            table[SOURCE] = joined(lines, ~blank & (parsed.words | ~bad))
    if SKIPPED in asked:
        table[SKIPPED] = np.diff(offsets_of(bad)[bounds])
    return pa.table(table)


def _blank(lines: pa.Array) -> Bools:
    return np.asarray(pc.equal(pc.binary_length(pc.utf8_trim_whitespace(lines)), 0))


def _tags(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(values, "_"), None, values)
