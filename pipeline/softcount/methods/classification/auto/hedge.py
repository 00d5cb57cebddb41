"""`auto` with an encoder: the blend of all the features, hedged with a blend of the words alone.

An encoder's vectors cluster by topic. Where the classes are a matter of wording, they pull the words' candidates
towards the topics too, so no weighting of one blend can recover what the words would have found. The words therefore
also self-train by themselves, and the held-out rows weigh the two finished models.
"""

from dataclasses import dataclass, replace

import numpy as np

from softcount.methods.classification.auto.blend import SAMPLE_CELLS, Auto, Blend, Reason, held_to_mix
from softcount.methods.classification.auto.trial import standardised
from softcount.methods.classification.class_mix import bias_rows
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop
from softcount.models.classification.row_scorers import ProductOfExperts

WORDS_ALONE = "words alone"
WORDS_PRIOR = 0.3  # More suits classes that are a matter of wording, and less suits intents and topics.


@dataclass(frozen=True)
class Hedged:
    everything: Auto
    words: Auto

    def __call__(self, problem: Problem, loop: Loop) -> Blend:
        blend = self.everything(problem, loop)
        if blend.trial is None or blend.reason is Reason.ANOTHER_DOMAIN:
            return blend  # No held-out row can say which of the two suits the corpus.
        words = self.words.fit(replace(problem, observe=lambda scorer: {}), loop.stage(WORDS_ALONE))

        classes = problem.labelled.classes
        sample = problem.sample.thinned(min(2 * bias_rows(classes), SAMPLE_CELLS // classes))
        scores = standardised((one.held_out.scores, one.model.scores(sample)) for one in (blend, words) if one.held_out)
        priors = np.array([1 - WORDS_PRIOR, WORDS_PRIOR])
        pair = replace(blend.trial, scores=scores.held_out, corpus=scores.corpus, priors=priors)

        together = pair.blend()
        if not self.everything.is_worth_using(together, pair.baseline):
            return blend
        weights = pair.weights()
        model = ProductOfExperts((blend.model, words.model), tuple((weights / scores.spreads).tolist()))
        share = weights[1] / weights.sum()
        trained = words if blend.reason is Reason.NO_GAIN else blend  # The baseline has had no rounds.
        return replace(
            blend,
            model=held_to_mix(model, problem.sample, self.everything.mix),
            history=trained.history,
            stop_reason=trained.stop_reason,
            names=(*blend.names, WORDS_ALONE),
            weights=np.append((1 - share) * blend.weights, share),
            reason=Reason.EVIDENCE,
            used_corpus=True,
            alone=(*blend.alone, pair.alone(1)),
            held_out=together,
        )
