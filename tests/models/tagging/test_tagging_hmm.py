import numpy as np

from softcount.models.sequences import Sequences
from softcount.models.tagging.hmm import EncodedSentences, HmmPrior


def seen(ids, offsets, spellings=()):
    """Words 0 to 2 are the vocabulary."""
    return EncodedSentences(Sequences(np.int32(ids), np.array(offsets)), np.arange(3), np.reshape(spellings, (-1, 3)))


def prior(tags, weight=1.0):
    return HmmPrior(np.full((4, 3), 0.1), np.full((4, 4), 0.1), seen([0, 1, 0, 2], [0, 2, 4]), np.int32(tags), weight)


def test_with_every_tag_given_the_start_is_smoothed_counting_and_an_unvisited_state_is_uniform():
    model = prior([0, 1, 0, 1]).start()
    np.testing.assert_allclose(
        model.emissions.T, [np.array([2.1, 0.1, 0.1, 0.1]) / 2.4, np.array([0.1, 1.1, 1.1, 0.1]) / 2.4, [0.25] * 4]
    )
    np.testing.assert_allclose(model.transitions[[0, 2]], [np.array([0.1, 2.1, 0.1, 0.1]) / 2.4, [0.25] * 4])


def test_a_missing_tag_is_inferred_from_the_known_ones():
    model = prior([0, 1, 0, -1]).start()
    assert model.emissions[2].argmax() == 1


def test_em_never_lowers_the_objective():
    random = np.random.default_rng(0)
    raw = seen(random.integers(5, size=60), np.arange(0, 61, 6), random.random((2, 3)))
    held = prior([0, -1, 2, -1], weight=0.3)
    model, objectives = held.start(), []
    for _ in range(20):
        counts = model.expect(raw)
        objectives.append(counts.log_likelihood + held.log_prior(model))
        model = held.maximise(model, counts)
    assert np.diff(objectives).min() > -1e-9
    assert objectives[-1] > objectives[0] + 1
