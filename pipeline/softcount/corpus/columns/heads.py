"""What can be wrong with the heads of a sentence's words, in any format."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.patterns import matches
from softcount.models.sequences import offsets_of, places_in


def head_faults(heads: pa.Array, offsets: Ints) -> dict[str, Bools]:
    """For each thing that keeps a sentence from being a tree, which words have it. One with no heads has no fault.

    `heads` are as they were written, with null for none. A faulty sentence has faults of one kind only.
    """
    lengths, places = np.diff(offsets), places_in(offsets)
    sentence = np.repeat(np.arange(len(lengths)), lengths)

    def in_sentence_with(words: Bools) -> Bools:
        return np.asarray(np.bincount(sentence[words], minlength=len(lengths))[sentence] > 0)

    is_given = np.asarray(heads.is_valid())
    numbers = np.asarray(pc.if_else(matches(heads, r"^[0-9]{1,9}$"), heads, "-1").cast(pa.int64()))
    is_stray = in_sentence_with(is_given) & ((numbers < 0) | (numbers > lengths[sentence]))
    is_sound = is_given & ~in_sentence_with(is_stray)

    # A root is its own parent here. Each pass doubles the steps, so that every word ends at a root or in a cycle.
    words = np.arange(len(heads))
    ancestors = np.where(is_sound & (numbers > 0), words - places + numbers - 1, words)
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        ancestors = ancestors[ancestors]
    is_in_cycle = is_sound & (numbers > 0) & (np.bincount(ancestors, minlength=len(heads)) > 0)

    is_root = is_sound & (numbers == 0) & ~in_sentence_with(is_in_cycle)
    roots_before = offsets_of(is_root)
    is_further_root = is_root & (roots_before[:-1] > roots_before[offsets[sentence]])
    return {
        "the head must be 0, or the number of a word of the sentence. Give every word a head, or none.": is_stray,
        "the heads form a cycle, which leads back to this word and never to the root.": is_in_cycle,
        "the sentence has a root already. Only one word may have the head 0.": is_further_root,
    }
