"""Beam search over the transitions, and the gradient of a softmax over the beam (Andor et al. 2016).

No state or subtree is changed once it is made, so a step takes constant time and states share their past. Within a
sentence, words are numbered from 1. Word 0 and subtree 0 stand for nothing.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from softcount.arrays import Floats, Ints
from softcount.models.kernel import kernel
from softcount.models.parsing.templates import FACTS, PLACES
from softcount.models.parsing.transitions import ACTIONS, LEFT, NO_ACTION, RIGHT, SHIFT, STEPS_A_WORD, SWAP

WIDTH = 8  # states in the beam. Time is in proportion; from 200 trees, a beam of 1 loses 0.7 points of UAS
REACH = 6.0  # In parsing, a state whose score is so far below the best is dropped, to save time.
MARGIN = 1.0  # by which training wants each right action to win
LEAST_SLOPE = 0.01  # Smaller ones are not worth an update.
VECTOR_PLACES = 5  # The vectors of the words at the first so many `PLACES` add to the scores.
FACT_COUNT = len(FACTS)
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2 ** 64 over the golden ratio

Records: TypeAlias = NDArray[Any]
# A subtree has its head, its first word, and the next subtree of its stack or buffer. For each side it has the two
# outermost dependents, how many there are, and a bit for each of their tags.
SIDES = ("left", "left2", "lefts", "left_tags", "right", "right2", "rights", "right_tags")
SUBTREE = np.dtype([(name, np.uint32) for name in ("word", "first", "next", *SIDES)])
STATE = np.dtype(
    [
        *((name, np.uint32) for name in ("stack", "buffer", "swaps", "parent")),
        ("action", np.int32),  # that led here from the parent
        ("score", np.float32),
        ("mass", np.float32),  # in training: the probability of the paths through it, less 1 if it is on the right one
    ]
)


class Search(NamedTuple):
    """Room for the search of one sentence at a time."""

    subtrees: Records
    states: Records
    places: Ints  # (states, PLACES): the word at each
    features: Ints  # (states, templates): rows of the weights
    atoms: Ints  # of the state that is being scored, hashed
    candidates: Floats  # (WIDTH * ACTIONS,): the score after each action from each state of the beam

    @staticmethod
    def up_to(words: int, lookups: int, templates: int) -> "Search":
        states = (STEPS_A_WORD * words + 1) * (WIDTH + 1)
        return Search(
            np.zeros(words + 1 + 2 * states, SUBTREE),
            np.zeros(states, STATE),
            np.empty((states, len(PLACES)), np.uint32),
            np.empty((states, templates), np.uint32),
            np.empty(FACT_COUNT + lookups, np.uint64),
            np.empty(WIDTH * ACTIONS, np.float32),
        )


class Scoring(NamedTuple):
    """All that scores the states of some sentences. A sentence's words have a row of nothing before and after them."""

    attributes: Ints  # (rows, kinds) uint32, with the tag first
    by_vector: Floats  # (rows, VECTOR_PLACES, ACTIONS): what a word's vector adds to each action, from each place
    lookups: Ints  # These two are as in `Templates`.
    atoms: Ints
    weights: Floats  # (a power of two, ACTIONS), by the hash of a feature


class Learning(NamedTuple):
    """What training adds to a search. With no `actions`, nothing is learned."""

    actions: Ints  # from `derivations`
    rate: float
    squares: Floats  # AdaGrad's sum for each weight
    by_vector: Floats  # the gradient of `Scoring.by_vector`, which is added to


@kernel
def search(scoring: Scoring, offsets: Ints, room: Search, learning: Learning, heads: Ints) -> None:
    """Write each sentence's best tree to `heads`, or else learn from its right actions.

    Whenever the right state falls off the beam, the weights are updated and the search goes on from that state alone.
    """
    states, subtrees, candidates, learns = room.states, room.subtrees, room.candidates, len(learning.actions) > 0
    for sentence in range(len(offsets) - 1):
        first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        if length == 0 or (learns and learning.actions[STEPS_A_WORD * first] == NO_ACTION):
            continue
        row = first + sentence  # of the sentence's word 0
        for word in range(1, length + 1):
            subtrees[word] = subtrees[0]
            subtrees[word]["word"] = subtrees[word]["first"] = word
            subtrees[word]["next"] = word + 1 if word < length else 0
        states[0]["buffer"], states[0]["score"] = 1, 0
        start, stop = 0, 1  # The beam is these states, the best first.
        right, origin = 0, 0  # the state on the right path, and the one from which all of the beam descends
        for step in range(STEPS_A_WORD * length):
            if not _score(scoring, row, length, room, start, stop):
                break
            wanted = -1  # the candidate that leads on from the right state
            if learns:
                wanted = ACTIONS * (right - start)
                if states[right]["stack"] or states[right]["buffer"]:
                    wanted += learning.actions[STEPS_A_WORD * first + step]
                    candidates[wanted] -= MARGIN
            end, right = _advance(scoring.attributes, row, length, room, start, stop, wanted)
            start, stop = stop, end
            if right == start + WIDTH:
                _update(scoring, row, room, learning, origin, start, stop, right)
                start = origin = right
                states[right]["score"] = 0
        if learns:
            _update(scoring, row, room, learning, origin, start, stop, right)
            continue
        while start:  # from the best state back to the first
            action, start = states[start]["action"], states[start]["parent"]
            s0, s1 = room.places[start, 0], room.places[start, 1]
            if action == LEFT:
                heads[first + s1 - 1] = s0
            elif action == RIGHT:
                heads[first + s0 - 1] = s1


@kernel
def _score(scoring: Scoring, row: int, length: int, room: Search, start: int, stop: int) -> bool:
    """Fill in the candidates, and return whether any state of the beam is unfinished."""
    attributes, by_vector, lookups, templates, weights = scoring
    subtrees, states, places, features, atoms, candidates = room
    mask, unfinished = np.uint64(len(weights) - 1), False
    for at in range(len(candidates)):
        candidates[at] = -np.inf
    for state in range(start, stop):
        own, at = states[state], ACTIONS * (state - start)
        if own["stack"] == 0 and own["buffer"] == 0:
            candidates[at] = own["score"]  # It waits for those that have made more swaps.
            continue
        unfinished = True
        _describe(subtrees, own, places, state, atoms)
        for lookup in range(len(lookups)):
            word = np.uint64(row + places[state, lookups[lookup, 0]])
            atoms[FACT_COUNT + lookup] = attributes[word, lookups[lookup, 1]]
        # Each atom is hashed once, with its position. A feature's hash is then the sum of its atoms'.
        for atom in range(len(atoms)):
            spread = (atoms[atom] << np.uint64(8) | np.uint64(atom)) * SCRAMBLE
            atoms[atom] = (spread ^ spread >> np.uint64(32)) * SCRAMBLE
        for one in range(len(templates)):
            a, b, c, d = templates[one, 0], templates[one, 1], templates[one, 2], templates[one, 3]
            features[state, one] = (atoms[a] + atoms[b] + atoms[c] + atoms[d]) >> np.uint64(32) & mask

        shift = left = right = swap = own["score"]
        for one in range(len(templates)):
            feature = features[state, one]
            shift, left = shift + weights[feature, SHIFT], left + weights[feature, LEFT]
            right, swap = right + weights[feature, RIGHT], swap + weights[feature, SWAP]
        for place in range(VECTOR_PLACES):
            word = np.uint64(row + places[state, place])
            shift, left = shift + by_vector[word, place, SHIFT], left + by_vector[word, place, LEFT]
            right, swap = right + by_vector[word, place, RIGHT], swap + by_vector[word, place, SWAP]

        s0, s1 = places[state, 0], places[state, 1]
        if own["buffer"] or not s1:
            candidates[at + SHIFT] = shift
        if s1:
            candidates[at + LEFT], candidates[at + RIGHT] = left, right
            if s1 < s0 and own["swaps"] < length:
                candidates[at + SWAP] = swap
    return unfinished


@kernel
def _describe(subtrees: Records, own: Any, places: Ints, state: int, facts: Ints) -> None:
    """Write a state's `PLACES` and `FACTS`."""
    below, waiting = subtrees[own["stack"]], subtrees[own["buffer"]]
    for at in range(3):
        places[state, at], places[state, 3 + at] = below["word"], waiting["word"]
        if at < 2:
            place, word = 6 + 7 * at, below["word"]
            places[state, place], places[state, place + 1] = below["left"], below["left2"]
            places[state, place + 2], places[state, place + 3] = below["right"], below["right2"]
            places[state, place + 4], places[state, place + 5] = word - (word > 0), word + (word > 0)
            places[state, place + 6] = below["first"]
            facts[2 + 4 * at], facts[3 + 4 * at] = below["lefts"], below["rights"]
            facts[4 + 4 * at], facts[5 + 4 * at] = below["left_tags"], below["right_tags"]
        below, waiting = subtrees[below["next"]], subtrees[waiting["next"]]
    distance = np.int64(places[state, 0]) - np.int64(places[state, 1])
    facts[0] = facts[1] = 0
    if places[state, 1]:
        facts[1] = 8 if distance < 0 else distance if distance < 5 else 5 + (distance >= 8) + (distance >= 13)


@kernel
def _advance(
    attributes: Ints, row: int, length: int, room: Search, start: int, stop: int, wanted: int
) -> tuple[int, int]:
    """Make the next beam, from `stop` on. Return its end, and the state that the `wanted` candidate leads to.

    If that one is not among the best, it is added after them.
    """
    subtrees, states, _, _, _, candidates = room
    right = -1
    for state in range(stop, stop + WIDTH + 1):
        best = 0
        for at in range(ACTIONS * (stop - start)):
            if candidates[at] > candidates[best]:
                best = at
        too_low = state > stop and wanted < 0 and candidates[best] < states[stop]["score"] - REACH
        if state == stop + WIDTH and wanted >= 0 > right:
            best = wanted
        elif state == stop + WIDTH or too_low or candidates[best] == -np.inf:
            return state, right
        if best == wanted:
            right = state

        parent, action = start + best // ACTIONS, best % ACTIONS
        states[state] = states[parent]
        own = states[state]
        own["parent"], own["action"], own["score"] = parent, action, candidates[best]
        candidates[best] = -np.inf
        s0, top = subtrees[own["stack"]], length + 2 * state  # Each state has room for two new subtrees.
        s1, new = subtrees[s0["next"]], subtrees[top]
        if action == SHIFT and own["buffer"] == 0:
            own["action"], own["stack"] = SHIFT if own["stack"] else NO_ACTION, 0
            continue
        if action == SHIFT:
            subtrees[top] = subtrees[own["buffer"]]
            own["buffer"], new["next"] = new["next"], own["stack"]
        else:
            subtrees[top] = s1 if action == RIGHT else s0
            new["next"] = s1["next"]
        own["stack"] = top
        if action == LEFT:
            new["left"], new["left2"], new["lefts"] = s1["word"], new["left"], new["lefts"] + 1
            new["left_tags"] |= 1 << attributes[row + s1["word"], 0] % 32
            new["first"] = s1["first"]
        elif action == RIGHT:
            new["right"], new["right2"], new["rights"] = s0["word"], new["right"], new["rights"] + 1
            new["right_tags"] |= 1 << attributes[row + s0["word"], 0] % 32
        elif action == SWAP:
            subtrees[top + 1] = s1
            subtrees[top + 1]["next"] = own["buffer"]
            own["buffer"], own["swaps"] = top + 1, own["swaps"] + 1
    return stop + WIDTH + 1, right


@kernel
def _update(
    scoring: Scoring, row: int, room: Search, learning: Learning, origin: int, start: int, stop: int, right: int
) -> None:
    """Take a step of AdaGrad down -log P(the right state | the beam), for the actions since `origin`."""
    states, features, weights, squares = room.states, room.features, scoring.weights, learning.squares
    total = 0.0
    for state in range(origin, stop):
        states[state]["mass"] = math.exp(states[state]["score"] - states[start]["score"]) if state >= start else 0
        total += states[state]["mass"]
    for state in range(start, stop):
        states[state]["mass"] = states[state]["mass"] / total - (state == right)
    for state in range(stop - 1, origin, -1):
        parent, action, slope = states[state]["parent"], states[state]["action"], states[state]["mass"]
        states[parent]["mass"] += slope
        if action == NO_ACTION or abs(slope) < LEAST_SLOPE:
            continue
        step = np.float32(learning.rate) * slope
        for one in range(features.shape[1]):
            feature = features[parent, one]
            squares[feature, action] += slope * slope
            weights[feature, action] -= step / math.sqrt(squares[feature, action])
        for place in range(VECTOR_PLACES):
            learning.by_vector[row + room.places[parent, place], place, action] += slope
