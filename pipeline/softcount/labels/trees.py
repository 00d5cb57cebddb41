"""A row's dependency tree: its tags, heads and relations, whatever form the file gave them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import ROW, BadRow, Columns
from softcount.corpus.columns.heads import head_faults
from softcount.errors import InputError
from softcount.labels.tags.columns import Tags, answers_of, tokens_and_tags
from softcount.labels.tags.gold import numbered
from softcount.methods.parsing.trees import Trees
from softcount.models.sequences import offsets_of


@dataclass(frozen=True)
class Heads(Tags):
    """Reads a number for each word as if it were a tag, and refuses a row whose numbers make no tree."""

    def convert(self, values: pa.Array) -> pa.Array:
        cells = super().convert(values)
        lists = pc.struct_field(cells, "tags")
        offsets = offsets_of(np.asarray(pc.fill_null(pc.list_value_length(lists), 0)))
        for fault, words in head_faults(lists.flatten(), offsets).items():
            if words.any():
                row = int(np.searchsorted(offsets, words.argmax(), "right")) - 1
                raise BadRow(row, f"at word {words.argmax() - offsets[row] + 1}, {fault}")
        return cells


def tree_columns(tags: str = "tags", heads: str = "heads", relations: str = "relations") -> Columns:
    def names(given: str, usual: str, other: str) -> tuple[str, ...]:
        """The other names are those of Hugging Face's copies of Universal Dependencies."""
        return (given, other) if given == usual else (given,)

    return {
        "tags": Tags(names(tags, "tags", "upos"), "--tag-column", required=False, named=True),
        "heads": Heads(names(heads, "heads", "head"), "--head-column"),
        "relations": Tags(names(relations, "relations", "deprel"), "--relation-column", named=True),
    }


def parsed_rows(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["heads"].is_valid())


def tag_names(rows: pa.Table) -> pa.Array:
    return pc.unique(answers_of(parsed_rows(rows), "tags")[1].flatten()).drop_null().sort()


def read_trees(rows: pa.Table, origin: str, names: pa.Array) -> Trees:
    """The rows that have heads. Their tags, any of which may be missing, are numbered by these `names`."""
    rows = parsed_rows(rows)
    if not len(rows):
        raise InputError(f"{origin} has no trees: no word has a head. Name a treebank, such as a .conllu file.")
    tags, heads, relations = (_lists(rows, role) for role in ("tags", "heads", "relations"))
    tokens, heads = tokens_and_tags(rows, heads, origin, "head")
    named = pc.list_parent_indices(relations).filter(relations.flatten().is_valid())
    if (lacking := np.bincount(named, minlength=len(rows)) < tokens.sequences.lengths).any():
        row = rows[ROW][lacking.argmax()].as_py() + 1
        raise InputError(f"{origin}, row {row}: every word of a tree needs a relation.")
    _, relations = tokens_and_tags(rows, relations, origin, "relation")
    _, given = tokens_and_tags(rows.filter(tags.is_valid()), tags.drop_null(), origin)
    is_tagged = pa.array(np.repeat(np.asarray(tags.is_valid()), tokens.sequences.lengths))
    tags = pc.replace_with_mask(pa.nulls(len(heads), pa.large_string()), is_tagged, given)
    return Trees(numbered(tokens, tags, names), np.array(heads.cast(pa.int32())), relations)


def _lists(rows: pa.Table, role: str) -> pa.Array:
    return pc.struct_field(rows[role].combine_chunks(), "tags")
