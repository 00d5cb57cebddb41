"""Penn brackets, with a tree to a line or spread over many."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import LONGEST_ROW, BadRow, Column, Columns, is_text, name_of, strings
from softcount.corpus.files import File
from softcount.corpus.formats.text.lines import line_batches
from softcount.errors import InputError
from softcount.models.sequences import offsets_of

DEEPEST = 250  # brackets open at once; treebanks seldom pass 40
COMMENT = r"^(\*x\*|#|%%|;;).*"
NAME = r"[^\s()]+"
TWO_WORDS = rf"\(\s*({NAME})\s+({NAME})\s+({NAME})"  # under one tag
TREE = rf"^\s*((\(\s*{NAME}\s+{NAME}\s*\)|\(\s*({NAME})?|\))\s*)*$"  # brackets and labels, and words under tags


@dataclass(frozen=True)
class Trees(Column):
    """One tree, or null for a row that has none."""

    def convert(self, values: pa.Array) -> pa.Array:
        trees = _a_tag_for_each_word(pc.utf8_trim_whitespace(pc.fill_null(strings(values), "")))
        starts = offsets_of(np.array(pc.binary_length(trees)))
        places, depths = _brackets(_joined(trees))
        whole = np.bincount(np.searchsorted(starts, places[depths <= 0], "right") - 1, minlength=len(trees)) == 1
        balanced = np.array(pc.equal(pc.count_substring(trees, "("), pc.count_substring(trees, ")")))
        malformed = (np.diff(starts) > 0) & ~(whole & balanced & pc.match_substring_regex(trees, TREE))
        if malformed.any():
            row = int(malformed.argmax())
            raise BadRow(
                row,
                f"{trees[row].as_py()[:60]!r} is not one tree in Penn brackets. Balance the brackets, and give "
                "each word a tag of its own, as in (S (NP (NNS dogs)) (VP (VBP bark))).",
            )
        if len(too_deep := places[depths > DEEPEST]):
            row = int(np.searchsorted(starts, too_deep[0], "right")) - 1
            raise BadRow(row, f"the tree is deeper than the limit of {DEEPEST} levels. Take it out, or flatten it.")
        return pc.if_else(pc.equal(trees, ""), None, trees)


def are_trees(texts: pa.Array) -> bool:
    """Whether what was given as sentences is plainly trees: every one starts and ends with two brackets."""
    if not is_text(texts.type):
        return False
    filled = texts.filter(pc.not_equal(texts, ""))
    return bool(pc.all(pc.match_substring_regex(filled, r"(?s)^\s*\(\s*[A-Z]*\s*\(.*\)\s*\)\s*$")).as_py())


def read_brackets(file: File, columns: Columns) -> Iterator[pa.Table]:
    name = name_of(columns, "tree")
    rest, line = b"", 1  # what follows the last whole tree, and the line on which that starts
    for _, lines in line_batches(file):
        text = rest + _joined(pc.replace_substring_regex(lines, COMMENT, ""), "\n") + b"\n"
        places, depths = _brackets(text)
        if len(unopened := places[depths < 0]):
            line += text.count(b"\n", 0, unopened[0])
            raise InputError(f"{file}, line {line}: a bracket is closed that was never opened. Balance the brackets.")
        ends = np.append(0, places[depths == 0] + 1)
        yield pa.table({name: pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))})
        rest, line = text[ends[-1] :], line + text.count(b"\n", 0, ends[-1])
        if len(rest) > LONGEST_ROW:
            raise InputError(
                f"{file}, line {line}: no tree ends within the limit of {LONGEST_ROW >> 20} MB a row. "
                "Close all its brackets."
            )
    if rest.strip():
        line += rest.removesuffix(rest.lstrip()).count(b"\n")
        raise InputError(f"{file}, line {line}: what starts here is not a whole tree. Open and close all its brackets.")


def _a_tag_for_each_word(trees: pa.Array) -> pa.Array:
    """Split words that hold a space, as a few treebanks have: (NNP New York) becomes (NNP New) (NNP York)."""
    odd = pc.match_substring_regex(trees, TWO_WORDS)
    mended = trees.filter(odd)
    while pc.any(pc.match_substring_regex(mended, TWO_WORDS)).as_py():
        mended = pc.replace_substring_regex(mended, TWO_WORDS, r"(\1 \2) (\1 \3")
    return pc.replace_with_mask(trees, odd, mended)


def _joined(texts: pa.Array, between: str = "") -> bytes:
    whole = pa.LargeListArray.from_arrays([0, len(texts)], texts.cast(pa.large_binary()))
    return bytes(pc.binary_join(whole, pa.scalar(between, pa.large_binary()))[0].as_py())


def _brackets(text: bytes) -> tuple[Ints, Ints]:
    """Where each bracket is, and how many are open after it."""
    characters = np.frombuffer(text, np.uint8)
    places = np.flatnonzero((characters == ord("(")) | (characters == ord(")")))
    return places, np.cumsum(np.where(characters[places] == ord("("), 1, -1))
