"""Which of the sentences that a tagger is scored on repeat one another, so that they count once in its intervals."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.features.text.repeats import groups_of_repeats
from softcount.features.text.tokeniser import Tokens
from softcount.methods.tagging.problem import Tagged

SHORT = 4  # tokens; a sentence this short may recur by chance


def sentence_groups(parts: Sequence[Tokens]) -> Ints:
    """For each sentence of the parts, a number that it shares with its repeats and near-repeats."""
    return groups_of_repeats(pa.concat_arrays([part.spelt for part in parts]))


def token_groups(parts: Sequence[Tagged]) -> Ints:
    """For each token that has a tag, a number that it shares with those at its place in its sentence's repeats."""
    lengths = np.concatenate([part.tokens.sequences.lengths for part in parts]).astype(np.int64)
    places = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    groups = np.repeat(sentence_groups([part.tokens for part in parts]), lengths) * lengths.max() + places
    return np.asarray(groups[np.concatenate([part.tags for part in parts]) >= 0])


def seen_sentences(gold: Tokens, labelled: Tokens) -> int:
    """Count the gold sentences that are also training sentences, leaving out short ones."""
    return int(pc.is_in(gold.spelt.filter(gold.sequences.lengths > SHORT), labelled.spelt).true_count)
