"""The HMM as a tagger of words: counted from tagged sentences, then trained on raw text (Merialdo 1994)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions, tally_tokens
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.methods.tagging.discriminative import CrfTagger, CrfTraining, Representations
from softcount.methods.tagging.measures import ACCURACY, Measure
from softcount.methods.tagging.problem import PathScorer, Tagged, TaggingProblem, alone
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import Lattice
from softcount.models.tagging.crf import BLOCK_TOKENS
from softcount.models.tagging.hmm import EncodedSentences, Hmm, HmmPrior
from softcount.models.tagging.training import CrfLearner

MOST_RAW_WORDS = 50_000  # raw words with emissions of their own; this bounds the data sent in each round
SMOOTHING = 0.3  # the pseudo-count of a transition, and of a tagged word's other tags together


@dataclass(frozen=True)
class Guesser:
    """The model of unknown words: a MaxEnt classifier on a word's affixes and shape."""

    classifier: CrfTagger | None  # None if no word has a tag
    shares: Floats  # (K,) of the tags, among distinct words

    @staticmethod
    def learn(listed: Tagged, representations: Representations, seed: int) -> "Guesser":
        """Fit the classifier. A word counts once for each of its tags, since new words resemble rare ones most."""
        words, tags = np.nonzero(listed.counts())
        sizes = np.bincount(tags, minlength=listed.size) + 1
        if not len(words):
            return Guesser(None, sizes / sizes.sum())
        pairs = Tagged(alone(listed.tokens.words).take(words), tags.astype(np.int32), listed.size)
        learner = CrfLearner(hidden=0, chained=False, seed=seed)
        return Guesser(CrfTraining(learner, pairs, representations).learn(), sizes / sizes.sum())

    def guess(self, words: pa.Array) -> Floats:
        """(words, K): P(tag | spelling)"""
        return self.classifier.posteriors(alone(words)) if self.classifier else np.tile(self.shares, (len(words), 1))


@dataclass(frozen=True)
class HmmVocabulary:
    """The HMM's vocabulary, with the model of the words outside it."""

    vocabulary: pa.Array
    guesser: Guesser

    def observe(self, tokens: Tokens) -> EncodedSentences:
        """Encode tokens for the HMM: known words by id, and unknown ones by P(tag | spelling) / P(tag)."""
        tokens = tokens.respelt(_composed)
        places = positions(tokens.words, self.vocabulary, len(self.vocabulary)).astype(np.int64)
        order, known = np.argsort(places, kind="stable"), np.count_nonzero(places < len(self.vocabulary))
        sentences = Sequences(np.argsort(order).astype(np.int32)[tokens.sequences.ids], tokens.sequences.offsets)
        spellings = self.guesser.guess(tokens.words.take(order[known:])) / self.guesser.shares
        return EncodedSentences(sentences, places[order[:known]], spellings)


@dataclass(frozen=True)
class HmmTagger:
    symbols: HmmVocabulary
    hmm: Hmm

    def tag(self, tokens: Tokens) -> Ints:
        return self.hmm.decode(self.symbols.observe(tokens))

    def lattices(self, tokens: Tokens) -> Iterator[Lattice]:
        return (self.hmm.lattice(self.symbols.observe(block)) for block in tokens.cut(BLOCK_TOKENS))


@dataclass(frozen=True)
class HmmTraining:
    """Trains an HMM tagger, starting from tagged sentences, a tag dictionary, both, or neither."""

    labelled: Tagged
    dictionary: Tagged  # a listed word may have only the tags that it has here or in the sentences
    representations: Representations = Representations()  # which the model of unknown words may use
    seed: int = 0
    measure: Measure = ACCURACY

    def supervised(self) -> HmmTagger:
        """The HMM before any round of EM, estimated without the raw text."""
        symbols, prior = self._prior(self.labelled.tokens.words[:0], np.zeros(0), 1.0)
        return HmmTagger(symbols, prior.start())

    def baum_welch(
        self, raw: Shards[Tokens], weight: float, loop: Loop, watched: Tagged | None = None
    ) -> Outcome[PathScorer]:
        """Run EM on the raw text, where a raw token counts for `weight`. Record each round's score on `watched`."""
        tally = raw.map(Tokens.respelt, _composed).sum("vocabulary", tally_tokens)
        common = tally.vocabulary(MOST_RAW_WORDS, min_count=2)
        symbols, prior = self._prior(common.terms, common.counts / tally.tokens, weight)
        corpus = raw.map(symbols.observe).cache("encode")

        def describe(hmm: Hmm) -> Record:
            if not watched:
                return {}
            return {self.measure.key: self.measure.trial([HmmTagger(symbols, hmm)], [watched]).score}

        outcome = expectation_maximisation(corpus, prior.start, prior.maximise, loop, prior.log_prior, describe)
        return Outcome(HmmTagger(symbols, outcome.model), outcome.history, outcome.stop_reason)

    def best_round(self, problem: TaggingProblem, weight: float, loop: Loop) -> tuple[Outcome[PathScorer], int]:
        """The model of the round that tags held-out sentences best, and that round's number.

        Accuracy soon falls while the likelihood still rises, and with many tagged sentences the best round is 0.
        """
        rest, held_out = next(iter(problem.trials()), (self.labelled, None))
        trial = self if rest is self.labelled else replace(self, labelled=rest)
        tried = trial.baum_welch(problem.raw, weight, loop, held_out)
        if not held_out:
            return tried, len(tried.history)
        before = self.measure.trial([trial.supervised()], [held_out]).score
        best = int(np.argmax([before, *(record[self.measure.key] for record in tried.history)]))
        if best == 0:
            return replace(tried, model=self.supervised()), best
        again = replace(loop.stage(f"best {best}"), rounds=best, tolerance=0)
        return replace(tried, model=self.baum_welch(problem.raw, weight, again).model), best

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser.learn(self.labelled + self.dictionary, self.representations, self.seed)

    def _prior(self, raw_words: pa.Array, frequencies: Floats, weight: float) -> tuple[HmmVocabulary, HmmPrior]:
        """Build the vocabulary, and the pseudo-counts that the first model and every M-step start from."""
        labelled, dictionary = (
            replace(one, tokens=one.tokens.respelt(_composed)) for one in (self.labelled, self.dictionary)
        )
        guesser, size = self._guesser, labelled.size
        vocabulary = pc.unique(pa.concat_arrays([raw_words, labelled.tokens.words, dictionary.tokens.words]))
        counts, listed = labelled.counts(vocabulary), dictionary.counts(vocabulary)

        guesses = guesser.guess(vocabulary)
        if not guesser.classifier:  # break the symmetry: EM never separates states that start alike
            guesses = np.random.default_rng(self.seed).exponential(size=guesses.shape)
        guesses = np.where(listed.any(axis=1, keepdims=True), listed + counts > 0, guesses)
        guesses /= guesses.sum(axis=1, keepdims=True)

        # Words with no tag yet are as likely, all together, as those that were tagged once (Good and Turing).
        tagged, novelty = counts.any(axis=1), 1 + np.count_nonzero(counts.sum(axis=1) == 1)
        shares = np.append(np.pad(frequencies, (0, len(vocabulary) - len(frequencies))), 1 - frequencies.sum())
        shares = np.maximum(shares, 1e-6) * np.append(~tagged, True)
        masses = novelty * shares / shares.sum() + SMOOTHING * np.append(tagged, False)
        emissions = masses[:, None] * np.vstack([guesses, guesser.shares])

        symbols, transitions = HmmVocabulary(vocabulary, guesser), np.full((size + 1, size + 1), SMOOTHING)
        return symbols, HmmPrior(emissions, transitions, symbols.observe(labelled.tokens), labelled.tags, weight)


def _composed(words: pa.Array) -> pa.Array:
    return pc.utf8_normalize(words, "NFC")
