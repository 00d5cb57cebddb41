from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from nltk.translate import AlignedSent, IBMModel1

from softcount.features.structured.bitexts import BitextEncoder, tokenise_pairs
from softcount.features.text.tokeniser import Tokeniser
from softcount.models.alignment.bitext import words_of
from softcount.models.alignment.decoding import HEURISTICS
from softcount.models.alignment.hmm import NEAR, REACH, TAKEN, Jumps
from softcount.models.alignment.ibm import IBM1, IBM2
from softcount.models.alignment.lexicon import Lexicon
from softcount.models.alignment.model import AlignmentModel
from softcount.models.alignment.spelling import Spelling
from softcount.models.alignment.table import PairTable


def random_pairs(count, seed=0, words=12):
    """Noisy translations. No word comes twice in a sentence, which NLTK would miscount."""
    random = np.random.default_rng(seed)
    chosen = [random.permutation(words)[: random.integers(3, 7)] for _ in range(count)]
    return [([f"s{word}" for word in row[1:]], [f"t{word}" for word in row[:-1]]) for row in chosen]


def prepare(pairs, distortion, smoothed=False, agreement=False, capacity=10**6, vocabulary=None):
    sides = [pa.array(side, pa.large_list(pa.large_string())) for side in zip(*pairs, strict=True)]
    tokens = tokenise_pairs(pa.table(sides, names=["source", "target"]), Tokeniser())
    encoder = BitextEncoder.of(tokens.words[:vocabulary], 100)
    lexicon = Lexicon(PairTable.empty(len(encoder.words)), PairTable.empty(len(encoder.stems)), smoothed, capacity)
    return encoder, encoder.encode(tokens), AlignmentModel(lexicon, (distortion, distortion), agreement)


def diagonal_prior(model, path, origins):
    """`path` has each word's origin, from 1, or 0 for the null word."""
    null, prior = 1 / (origins + 1) if model.null is None else model.null, 1.0
    for word, origin in enumerate(path):
        weights = np.exp(-model.tension * abs((np.arange(origins) + 0.5) / origins - (word + 0.5) / len(path)))
        prior *= (1 - null) * weights[origin - 1] / weights.sum() if origin else null
    return prior, np.zeros(NEAR + 1)


def jump_prior(model, path, origins):
    def parts(here, there):
        weights = np.zeros(NEAR + 1)
        weights[NEAR] = model.weights[NEAR] / (origins + 1)
        if abs(there - here) <= REACH:
            weights[there - here + REACH] = model.weights[there - here + REACH]
        return weights

    here, prior, jumps = 0, model.null ** path.count(0) * (1 - model.null) ** np.count_nonzero(path), 0
    for there in [*filter(None, path), origins + 1]:
        prior *= parts(here, there).sum() / sum(parts(here, other).sum() for other in range(1, origins + 2))
        here, jumps = there, jumps + parts(here, there) / parts(here, there).sum()
    return prior, jumps


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(("origins", "words"), [(1, 1), (3, 4), (10, 2)])
@pytest.mark.parametrize(
    ("model", "prior"), [(IBM1, diagonal_prior), (IBM2, diagonal_prior), (Jumps.initial(), jump_prior)]
)
def test_expected_counts_match_enumeration(model, prior, origins, words, flipped):
    random = np.random.default_rng(origins)
    lift = random.gamma(1, size=(origins + 1, words)).astype(np.float32).astype(float)  # row 0 is the null word's
    posteriors, jumps, total = np.zeros_like(lift), 0, 0
    for path in product(range(origins + 1), repeat=words):
        weight, taken = prior(model, path, origins)
        weight *= lift[path, range(words)].prod()
        posteriors[path, range(words)] += weight
        jumps, total = jumps + weight * taken, total + weight

    grid, expected = (table[1:].T if flipped else table[1:] for table in (lift, posteriors / total))
    cells = np.tile(grid.ravel(), 2).astype(np.float32)  # twice, so that the second grid's offsets count
    log_lift, counts = model.expect(cells, np.tile(lift[0], 2), np.array([grid.shape] * 2), flipped)
    assert log_lift == pytest.approx(2 * np.log(total))
    assert cells == pytest.approx(np.tile(expected.ravel(), 2), rel=1e-5)
    if counts.size:
        assert counts[TAKEN] == pytest.approx(2 * jumps / total)


def test_ibm1_matches_nltk_in_both_directions():
    pairs = random_pairs(40)
    encoder, bitext, model = prepare(pairs, IBM1)
    for _ in range(3):
        model = model.maximise(model.expect(bitext))
    forward = IBMModel1([AlignedSent(target, source) for source, target in pairs], 3).translation_table
    backward = IBMModel1([AlignedSent(source, target) for source, target in pairs], 3).translation_table
    ours, words = model.lexicon.words.translations(), np.array(encoder.words.to_pylist())
    listed = list(zip(words[ours["source"]], words[ours["target"]], strict=True))
    assert len(listed) > 50
    assert ours["target_given_source"] == pytest.approx([forward[t][s] for s, t in listed], rel=1e-4)
    assert ours["source_given_target"] == pytest.approx([backward[s][t] for s, t in listed], rel=1e-4)


@pytest.mark.parametrize("distortion", [IBM1, IBM2, Jumps.initial()])
def test_plain_em_raises_the_likelihood(distortion):
    _, bitext, model = prepare(random_pairs(60), distortion)
    likelihoods = []
    for _ in range(8):
        likelihoods.append((counts := model.expect(bitext)).log_likelihood)
        model = model.maximise(counts)
    assert (np.diff(likelihoods) > 0).all()


def test_each_cell_counts_for_its_pair_of_words():
    pairs = [(["b", "a", "b"], ["a", "c"]), ([], ["d"]), (["d"], ["a", "a"])]
    encoder, bitext, model = prepare(pairs, IBM1)
    weights = np.random.default_rng(0).random((2, bitext.cells), np.float32)
    expected = defaultdict(float)
    for cell, weight in zip((cell for pair in pairs for cell in product(*pair)), weights.T, strict=True):
        expected[cell] += np.append(weight, weight**2)
    counts = model.lexicon.count(bitext, weights).words.pairs
    words, (left, right) = np.array(encoder.words.to_pylist()), words_of(counts.rows)
    found = dict(zip(zip(words[left], words[right], strict=True), counts.values, strict=True))
    assert found == {cell: pytest.approx(sums) for cell, sums in expected.items()}
    assert (np.diff(counts.rows) > 0).all()


def test_the_table_keeps_within_its_capacity_and_vocabulary():
    _, bitext, model = prepare(random_pairs(200, words=40), IBM2, True, True, capacity=100, vocabulary=70)
    for _ in range(3):
        counts = model.expect(bitext) + model.expect(bitext)
        model = model.maximise(counts)
        assert 0 < len(model.lexicon.words.keys) <= len(counts.lexicon.words.pairs.rows) <= 100
    assert np.max(words_of(model.lexicon.words.keys)) < 70
    assert np.isfinite(model.posteriors(bitext)).all()


def test_a_link_seen_once_is_not_its_own_evidence():
    _, bitext, model = prepare([(["x"], ["y"]), (["u"], ["v"]), (["u"], ["v"])], IBM2, smoothed=True)
    table = model.maximise(replace(model, agreement=True).expect(bitext)).lexicon.words
    assert table.evidence[:, 0] / table.links[:, 0] == pytest.approx([0, 0.5], abs=1e-6)


def test_likeness_follows_spelling():
    spelling = Spelling.of(["parlement", "parliament", "dog", "парламент", "собака", ""])
    same, cognate, *unrelated = spelling.likeness(np.array([0, 0, 0, 3, 5]), np.array([0, 1, 2, 4, 5]))
    assert same == pytest.approx(1)
    assert 0.1 < cognate < 1
    assert unrelated == [0, 0, 0]


def test_grow_diag_final_and():
    def grid(*links):
        return np.isin(np.arange(30), [5 * source + target for source, target in links])

    forward, backward = grid((0, 0), (1, 1), (5, 4), (4, 0)), grid((0, 0), (2, 1))
    grown = HEURISTICS["grow-diag-final-and"](forward, backward, np.array([[6, 5]]))
    assert (grown == grid((0, 0), (1, 1), (2, 1), (5, 4))).all()  # (4, 0) is no neighbour, and its target is taken
