"""Two alignment models, one for each direction, trained side by side."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.alignment.bitext import SIDES, TARGET, Bitext
from softcount.models.alignment.lexicon import Lexicon, LexiconCounts
from softcount.models.counts import Additive


class Distortion(Protocol):
    """A prior over the origins of a sentence's words."""

    def expect(self, lift: Floats, null_lift: Floats, shapes: Ints, flipped: bool) -> tuple[float, Floats]:
        """Turn each cell's lift into its posterior, in place. Return the sentences' log lift and the prior's counts.

        The origins are a grid's rows, or its columns if `flipped`.
        """

    def maximise(self, counts: Floats) -> Self: ...


@dataclass(frozen=True)
class AlignmentCounts(Additive):
    lexicon: LexiconCounts
    distortions: Floats  # (direction, ...)
    log_likelihood: float  # of both directions


@dataclass(frozen=True)
class AlignmentModel:
    """With `agreement`, both count a link by the product of its two posteriors (Liang, Taskar and Klein 2006)."""

    lexicon: Lexicon
    distortions: tuple[Distortion, Distortion]
    agreement: bool
    pooled: bool = False  # whether, without agreement, both count a link by the mean, which halves the counts' size

    def expect(self, bitext: Bitext) -> AlignmentCounts:
        posteriors, distortions, log_likelihood = self._infer(bitext)
        if self.agreement:
            posteriors = np.multiply(posteriors[:1], posteriors[1:], out=posteriors[:1])
        elif self.pooled:
            posteriors = posteriors.mean(axis=0, keepdims=True)
        return AlignmentCounts(self.lexicon.count(bitext, posteriors), distortions, log_likelihood)

    def maximise(self, counts: AlignmentCounts) -> Self:
        forward, backward = (self.distortions[given].maximise(counts.distortions[given]) for given in SIDES)
        return replace(self, lexicon=self.lexicon.maximise(counts.lexicon), distortions=(forward, backward))

    def posteriors(self, bitext: Bitext) -> Floats:
        """(direction, cells): the probability of each link."""
        return self._infer(bitext)[0]

    def _infer(self, bitext: Bitext) -> tuple[Floats, Floats, float]:
        grids, words = self.lexicon.lift(bitext), bitext.words
        counts, log_likelihood = [], 0.0
        for given in SIDES:
            null_lift = self.lexicon.null_lift(bitext, given)
            log_lift, jumps = self.distortions[given].expect(grids[given], null_lift, bitext.shapes, given == TARGET)
            unigram = self.lexicon.words.unigram(1 - given).take(words.terms, mode="clip")
            log_likelihood += log_lift + np.sum(words.counts(1 - given) * np.log(unigram))
            counts.append(jumps)
        return grids, np.stack(counts), float(log_likelihood)
