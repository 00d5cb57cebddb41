"""The features by which a state's actions are scored, after Zhang and Nivre (2011).

A template joins up to four atoms. An atom is an attribute of the word at some place, such as `s0.tag`, or else a fact
about the state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Ints

# `s0l` and `s0r` are the outermost dependents of s0 so far, and `s0l2` is the next one in. `s0-` and `s0+` are its
# neighbours in the sentence, and `s0e` is the first word of its subtree. `beam.py` fills both lists in this order.
PLACES = (
    *("s0", "s1", "s2", "b0", "b1", "b2"),
    *("s0l", "s0l2", "s0r", "s0r2", "s0-", "s0+", "s0e"),
    *("s1l", "s1l2", "s1r", "s1r2", "s1-", "s1+", "s1e"),
)
FACTS = (
    *("nothing", "distance"),
    *("s0lefts", "s0rights", "s0left_tags", "s0right_tags"),  # how many dependents it has on each side, and their tags
    *("s1lefts", "s1rights", "s1left_tags", "s1right_tags"),
)
ATOMS_A_TEMPLATE = 4

WORDS_AND_TAGS = """
    nothing, s0.tag, s1.tag, b0.tag, s0.form, s1.form, b0.form, b1.form, s0.form s0.tag, s1.form s1.tag, b0.form b0.tag,
    s0.tag s1.tag, s0.form s1.tag, s0.tag s1.form, s0.form s1.form, s0.form s0.tag s1.tag, s0.tag s1.form s1.tag,
    s0.tag b0.tag, s0.form b0.tag, s0.tag b0.form, s0.form b0.form, b0.tag b1.tag, s1.tag s2.tag,
    s0.tag s1.tag b0.tag, s0.tag s1.tag s2.tag, s0.tag b0.tag b1.tag, b0.tag b1.tag b2.tag, s0.tag s1.tag b0.form,
    s0.form s1.tag b0.tag, s0.tag s1.tag b0.tag b1.tag, s0.tag s1.tag s2.tag b0.tag,
    distance, s0.tag distance, s1.tag distance, s0.tag s1.tag distance, s0.form distance, s1.form distance,
    s0.tag s1.tag s0-.tag, s0.tag s1.tag s0+.tag, s0.tag s1.tag s1-.tag, s0.tag s1.tag s1+.tag
"""
SUBTREES = """
    s0.tag s0l.tag, s0.tag s0r.tag, s1.tag s1l.tag, s1.tag s1r.tag,
    s0.tag s0l.form, s0.tag s0r.form, s1.tag s1l.form, s1.tag s1r.form,
    s0.tag s1.tag s0l.tag, s0.tag s1.tag s0r.tag, s0.tag s1.tag s1l.tag, s0.tag s1.tag s1r.tag,
    s0.tag s1.tag s0l.form, s0.tag s1.tag s1l.form, s0.tag s1.tag s0l2.form, s0.tag s1.tag s0e.form,
    s0.tag s1.tag s1e.form, s1.form s0l.form, s1.form s0.tag s0l.tag, s0.form s1.tag s1r.tag, s0l.form s1l.form,
    s0.tag s0l.tag s0l2.tag, s0.tag s0r.tag s0r2.tag, s1.tag s1l.tag s1l2.tag, s1.tag s1r.tag s1r2.tag,
    s0.tag s0l.tag b0.tag, s0.tag s0lefts, s0.tag s0rights, s1.tag s1lefts, s1.tag s1rights, s0.form s0lefts,
    s1.form s1rights, s0.tag s0left_tags, s0.tag s0right_tags, s1.tag s1left_tags, s1.tag s1right_tags,
    s0.tag s1.tag s0left_tags, s0.tag s1.tag s1left_tags
"""
SPELLING = """
    s0.end2, s1.end2, b0.end2, s0.end2 s1.tag, s0.tag s1.end2, s0.end2 s1.end2, s0.end2 b0.tag, s0.tag b0.end2,
    s0.end2 s0.tag s1.tag, s1.end2 s0.tag s1.tag, s0.end3 s0.tag, s1.end3 s1.tag, s0.end3 s1.tag, s0.tag s1.end3,
    s0.end1 s0.tag s1.tag, s1.end1 s0.tag s1.tag, s0.end1 s1.end1, s0.shape s1.shape, s0.shape b0.shape
"""
# A short prefix of a Brown path stands in for a tag, and the whole path for a word (Koo, Carreras and Collins 2008).
CLUSTERS = """
    s0.cluster, s1.cluster, b0.cluster, s0.cluster s1.cluster, s0.cluster s1.tag, s0.tag s1.cluster,
    s0.cluster b0.cluster, s0.tag b0.cluster, s0.cluster b0.tag, s0.tag s1.tag s0l.cluster, s1.cluster s0l.form,
    s0.prefix, s1.prefix, b0.prefix, s0.prefix s1.prefix, s0.prefix s1.tag, s0.tag s1.prefix,
    s0.prefix b0.prefix, s0.tag b0.prefix, s0.prefix b0.tag
"""


@dataclass(frozen=True)
class Templates:
    """The templates as numbers. A model keeps its own, so the lists above may change."""

    lookups: Ints  # (lookups, 2) uint32: the place and the kind of attribute of each atom that is not a fact
    atoms: Ints  # (templates, ATOMS_A_TEMPLATE) uint32: positions among the facts and then the lookups

    @staticmethod
    def over(kinds: Sequence[str]) -> "Templates":
        """All those that need no other kinds of attribute than these."""
        lookups = {
            f"{place}.{kind}": (at, column) for at, place in enumerate(PLACES) for column, kind in enumerate(kinds)
        }
        written = [one.split() for one in ",".join([WORDS_AND_TAGS, SUBTREES, SPELLING, CLUSTERS]).split(",")]
        usable = [one for one in written if set(one) <= {*FACTS, *lookups}]
        used = [name for name in lookups if any(name in one for one in usable)]
        atoms = [[[*FACTS, *used].index(name) for name in one] + [0] * (ATOMS_A_TEMPLATE - len(one)) for one in usable]
        return Templates(np.array([lookups[name] for name in used], np.uint32), np.array(atoms, np.uint32))
