"""The kernels against a parser that is written plainly, with lists for its stack and buffer."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from toy_trees import is_tree, random_heads

from softcount.models.parsing import beam
from softcount.models.parsing.attacher import Attacher, AttacherLearner, Sentences
from softcount.models.parsing.templates import FACTS, PLACES, Templates
from softcount.models.parsing.transitions import LEFT, NO_ACTION, RIGHT, SHIFT, STEPS_A_WORD, SWAP, derivations
from softcount.models.sequences import offsets_of
from softcount.models.tagging.chain import each_token

TEMPLATES = Templates.over(["tag", "form"])


@dataclass(frozen=True)
class State:
    stack: tuple
    buffer: tuple
    arcs: tuple = ()  # (head, dependent, action), in the order in which they were made
    swaps: int = 0
    score: float = 0
    path: tuple = ()  # (state, action)

    def actions(self, length):
        found = [SHIFT] if self.buffer or len(self.stack) < 2 else []
        if len(self.stack) > 1:
            found += [LEFT, RIGHT] + [SWAP] * (self.stack[-2] < self.stack[-1] and self.swaps < length)
        return found

    def after(self, action, gain=0):
        new = replace(self, score=self.score + gain, path=(*self.path, (self, action)))
        if action == SHIFT:
            return replace(new, stack=(*self.stack, self.buffer[0]) if self.buffer else (), buffer=self.buffer[1:])
        *rest, s1, s0 = self.stack
        if action == SWAP:
            return replace(new, stack=(*rest, s0), buffer=(s1, *self.buffer), swaps=self.swaps + 1)
        head, dependent = (s0, s1) if action == LEFT else (s1, s0)
        return replace(new, stack=(*rest, head), arcs=(*self.arcs, (head, dependent, action)))

    def heads(self, length):
        found = {dependent: head for head, dependent, _ in self.arcs}
        return [found.get(word, 0) for word in range(1, length + 1)]

    def described(self, tags):
        def dependents(word, side):
            return [one for head, one, action in self.arcs[::-1] if (head, action) == (word, side)]

        def first(word):
            return first(dependents(word, LEFT)[0]) if dependents(word, LEFT) else word

        named = dict(zip(PLACES, [*(*self.stack[::-1], 0, 0, 0)[:3], *(*self.buffer, 0, 0, 0)[:3]], strict=False))
        for top in ("s0", "s1"):
            word = named[top]
            named |= {f"{top}-": max(word - 1, 0), f"{top}+": word and word + 1, f"{top}e": first(word)}
            for name, side in (("left", LEFT), ("right", RIGHT)):
                own = dependents(word, side)
                named[f"{top}{name[0]}"], named[f"{top}{name[0]}2"] = [*own, 0, 0][:2]
                named[f"{top}{name}s"], named[f"{top}{name}_tags"] = len(own), sum({1 << tags[at] for at in own})
        grade = int(np.digitize(named["s0"] - named["s1"], [1, 2, 3, 4, 5, 8, 13])) or 8
        return named | {"nothing": 0, "distance": grade if named["s1"] else 0}


def start(length):
    return State((), tuple(range(1, length + 1)))


def plain_features(state, attributes, size):
    padded = np.pad(attributes + 1, ((1, 1), (0, 0))).tolist()
    named = state.described([row[0] for row in padded])
    values = [named[fact] for fact in FACTS] + [padded[named[PLACES[at]]][kind] for at, kind in TEMPLATES.lookups]
    spread = np.array([value << 8 | at for at, value in enumerate(values)], np.uint64) * beam.SCRAMBLE
    atoms = (spread ^ spread >> 32) * beam.SCRAMBLE
    return (atoms[TEMPLATES.atoms].sum(axis=1) >> 32) % size, [named[place] for place in PLACES[: beam.VECTOR_PLACES]]


def plain_successors(states, weights, attributes, by_vector):
    found, added = [], np.pad(by_vector, ((1, 0), (0, 0), (0, 0)))
    for state in states:
        if not (state.stack or state.buffer):
            found.append(state)
            continue
        features, words = plain_features(state, attributes, len(weights))
        scores = weights[features].sum(axis=0) + added[words, range(len(words))].sum(axis=0)
        found += [state.after(action, scores[action]) for action in state.actions(len(attributes))]
    return sorted(found, key=lambda state: -state.score)


def random_sentences(lengths, random):
    offsets = offsets_of(np.array(lengths))
    vectors = random.standard_normal((offsets[-1], 3), np.float32)
    return Sentences(random.integers(6, size=(offsets[-1], 2), dtype=np.int32), vectors, each_token(offsets))


def random_attacher(random, backwards=False):
    weights, projection = (0.2 * random.standard_normal(shape, np.float32) for shape in ((1024, 4), (3, 20)))
    return Attacher(TEMPLATES, weights, projection, backwards)


def crosses(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return any(a < c < b < d or c < a < d < b for (a, b), (c, d) in combinations(arcs, 2))


def test_a_derivation_builds_its_tree_and_swaps_only_if_arcs_cross():
    random = np.random.default_rng(0)
    trees = [random_heads(length, random) for length in random.integers(1, 12, 300)]
    offsets = offsets_of(np.array(list(map(len, trees))))
    actions, refused = derivations(np.concatenate(trees), offsets), 0
    for heads, first in zip(trees, offsets, strict=False):
        state, own = start(len(heads)), iter(actions[STEPS_A_WORD * first :])
        if actions[STEPS_A_WORD * first] == NO_ACTION:
            refused += 1
            assert len(heads) > 4
            continue
        while state.stack or state.buffer:
            action = next(own)
            assert action in state.actions(len(heads))
            state = state.after(action)
        assert state.heads(len(heads)) == heads
        assert bool(state.swaps) == crosses(heads)
    assert 0 < refused < 100


def test_the_search_finds_what_a_plain_beam_does():
    random = np.random.default_rng(1)
    attacher, sentences = random_attacher(random), random_sentences([1, 0, 2, 5, 9, 16, 7], random)
    found, offsets = attacher.heads(sentences), sentences.symbols.offsets
    for first, stop in pairwise(offsets):
        by_vector = (sentences.vectors[first:stop] @ attacher.projection).reshape(-1, 5, 4)
        states = [start(stop - first)]
        while any(state.stack or state.buffer for state in states):
            ranked = plain_successors(states, attacher.weights, sentences.attributes[first:stop], by_vector)
            states = [state for state in ranked[: beam.WIDTH] if state.score >= ranked[0].score - beam.REACH]
        assert found[first:stop].tolist() == states[0].heads(stop - first)


def test_an_update_follows_the_gradient_of_a_softmax_over_the_derivations():
    """Two words have four derivations, so the beam holds them all."""
    random = np.random.default_rng(2)
    attacher, sentences = random_attacher(random), random_sentences([2], random)
    weights, by_vector, offsets = attacher.weights * 0.3, np.zeros((2, 5, 4), np.float32), sentences.symbols.offsets
    states, right = [start(2)], [SHIFT, SHIFT, LEFT, SHIFT]
    for _ in range(6):
        states = plain_successors(states, weights, sentences.attributes, by_vector)
    paths = [[action for _, action in state.path] for state in states]
    margins = [sum(path[:step] == right[:step] for step in range(1, 5)) * beam.MARGIN for path in paths]
    chances = np.exp([state.score - margin for state, margin in zip(states, margins, strict=True)])
    expected = np.zeros_like(weights)
    for state, path, chance in zip(states, paths, chances / chances.sum(), strict=True):
        for before, action in state.path:
            np.add.at(
                expected, (plain_features(before, sentences.attributes, 1024)[0], action), chance - (path == right)
            )

    moved, squares = weights.copy(), np.full_like(weights, 1e8)  # so large that every weight has the same rate
    learning = beam.Learning(derivations(np.array([2, 0]), offsets), 1e4, squares, np.zeros((4, 5, 4), np.float32))
    replace(attacher, weights=moved, projection=0 * attacher.projection).search(sentences, learning)
    assert np.abs(expected).max() > 0.5
    np.testing.assert_allclose(weights - moved, expected, atol=0.05)


@pytest.mark.parametrize("backwards", [False, True])
def test_any_weights_give_trees_and_some_of_those_have_arcs_that_cross(backwards):
    random = np.random.default_rng(3)
    sentences = random_sentences(random.integers(1, 60, 100), random)
    trees = np.split(random_attacher(random, backwards).heads(sentences), sentences.symbols.offsets[1:-1])
    assert all(is_tree(heads.tolist()) for heads in trees)
    assert any(map(crosses, trees))


@pytest.mark.parametrize("backwards", [False, True])
def test_it_learns_a_tree_whose_arcs_cross(backwards):
    heads = [2, 3, 0, 3, 7, 7, 2, 3]  # A hearing is scheduled on the issue .
    tags = np.tile(np.arange(8, dtype=np.int32), 5)
    sentences = Sentences(np.column_stack([tags, tags]), np.zeros((40, 0), np.float32), each_token(np.arange(0, 41, 8)))
    attacher = AttacherLearner(backwards).fit(TEMPLATES, sentences, np.array(heads * 5, np.int32), 5)
    assert crosses(heads)
    assert attacher.heads(sentences).tolist() == heads * 5
