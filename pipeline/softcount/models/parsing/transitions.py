"""The transitions that build a tree: arc-standard with SWAP, which allows crossing arcs (Nivre 2009).

A state has a stack of subtrees, whose top two are s0 and s1, and a buffer of those still to be read.
"""

import numpy as np

from softcount.arrays import Ints
from softcount.models.kernel import kernel

SHIFT = 0  # moves the buffer's first subtree to the stack. With none left, it makes the stack's only one the root
LEFT = 1  # makes s1 a dependent of s0
RIGHT = 2  # makes s0 a dependent of s1
SWAP = 3  # moves s1 back to the buffer, if it comes before s0 in the sentence
ACTIONS = 4
# A word takes two steps, and so does a swap. There may be as many swaps as words, which keeps the time linear.
STEPS_A_WORD = 4
NO_ACTION = -1


def derivations(heads: Ints, offsets: Ints) -> Ints:
    """(tokens * STEPS_A_WORD,): the actions that build each tree, from the place of its first word.

    A tree that needs too many swaps has none. A swap is put off for as long as it can be (Nivre et al. 2009).
    """
    lengths = np.diff(offsets)
    words = np.arange(len(heads))
    parents = np.where(heads > 0, np.repeat(offsets[:-1], lengths) + heads - 1, -1)
    actions = np.full(STEPS_A_WORD * len(heads), NO_ACTION, np.int8)
    dependents = np.bincount(parents[parents >= 0], minlength=len(heads))
    stack, buffer = np.empty((2, lengths.max(initial=0)), np.int64)

    # With the words in their own order nothing is swapped, which finds the largest subtrees that need no swap.
    groups = words.copy()
    _derive(parents, offsets, dependents.copy(), words, words, groups, stack, buffer, actions)
    while not np.array_equal(groups, groups[groups]):
        groups = groups[groups]
    ranks = _projective_order(parents, np.ones_like(words), np.zeros_like(words), np.zeros_like(words))
    _derive(parents, offsets, dependents, ranks, groups, words, stack, buffer, actions)
    return actions


@kernel
def _projective_order(parents: Ints, sizes: Ints, starts: Ints, ranks: Ints) -> Ints:
    """Each word's place in the order in which no arcs of its tree would cross. The other arrays are to work in."""
    filled = starts.copy()
    for word in range(len(parents)):
        above = parents[word]
        while above >= 0:
            sizes[above] += 1
            above = parents[above]
    for word in range(len(parents)):  # Within its head's subtree, each subtree starts where the one before it ends.
        ranks[word] = filled[word]
        filled[word] += 1
        if parents[word] >= 0:
            starts[word] = filled[parents[word]]
            filled[parents[word]] += sizes[word]
    for word in range(len(parents)):
        above = word
        while above >= 0:
            ranks[word] += starts[above]
            above = parents[above]
    return ranks


@kernel
def _derive(
    parents: Ints,
    offsets: Ints,
    missing: Ints,
    ranks: Ints,
    groups: Ints,
    attached: Ints,
    stack: Ints,
    buffer: Ints,
    actions: Ints,
) -> None:
    """Write the `actions`, and the head to which each word is `attached`. `missing` counts each word's dependents."""
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        depth, waiting = 0, stop - first
        for at in range(waiting):
            buffer[at] = stop - 1 - at
        for step in range(STEPS_A_WORD * first, STEPS_A_WORD * stop):
            actions[step] = SHIFT
            if depth > 1:
                s0, s1 = stack[depth - 1], stack[depth - 2]
                if parents[s1] == s0 and missing[s1] == 0:
                    actions[step], attached[s1], stack[depth - 2] = LEFT, s0, s0
                    missing[s0] -= 1
                elif parents[s0] == s1 and missing[s0] == 0:
                    actions[step], attached[s0] = RIGHT, s1
                    missing[s1] -= 1
                elif ranks[s0] < ranks[s1] and (waiting == 0 or groups[s0] != groups[buffer[waiting - 1]]):
                    actions[step], buffer[waiting], stack[depth - 2] = SWAP, s1, s0
                    waiting += 1
            if actions[step] != SHIFT:
                depth -= 1
            elif waiting:
                stack[depth] = buffer[waiting - 1]
                depth, waiting = depth + 1, waiting - 1
            else:
                depth -= 1
                break
        if depth or waiting:
            actions[STEPS_A_WORD * first] = NO_ACTION
