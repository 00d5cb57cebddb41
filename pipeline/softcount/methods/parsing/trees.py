"""Sentences with their dependency trees, and the input of the method that learns from them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.features.text.tokeniser import Tokens
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.models.tagging.chain import each_token


@dataclass(frozen=True)
class Trees:
    tagged: Tagged
    heads: Ints  # (tokens,) int32: the place of each token's head in its sentence, from 1, or 0 for the root
    relations: pa.Array  # (tokens,): the name of each token's relation to its head

    def __len__(self) -> int:
        return len(self.tagged)

    def __add__(self, other: "Trees") -> "Trees":
        heads, relations = np.append(self.heads, other.heads), pa.concat_arrays([self.relations, other.relations])
        return Trees(self.tagged + other.tagged, heads, relations)

    @property
    def tokens(self) -> Tokens:
        return self.tagged.tokens

    def take(self, rows: Ints) -> "Trees":
        tokens = each_token(self.tokens.sequences.offsets).take(rows).ids
        return Trees(self.tagged.take(rows), self.heads[tokens], self.relations.take(tokens))


@dataclass(frozen=True)
class ParsingProblem:
    labelled: Trees
    dev: Trees | None
    tagging: TaggingProblem  # the same sentences with their tags alone, and the raw text
