"""A tagger of entities: any chain of BIO tags, read as spans with a threshold and a calibrated confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from softcount.arrays import Floats, Ints
from softcount.features.text.tokeniser import Tokens
from softcount.methods.tagging.problem import PathScorer
from softcount.metrics.spans import Spans
from softcount.models.tagging.bio import covered, tags_of
from softcount.models.tagging.likely_spans import likely_spans

LEAST = 0.02  # No span of lower probability is considered. Hardly any of them is right, and there are very many.
MOST = 0.999  # Higher probabilities are all alike, and would sway the calibration.
USUAL_THRESHOLD = 0.3  # It is within a point of the best F1 on each set of benchmarks/entities.py.


@dataclass(frozen=True)
class SpanTagger:
    chain: PathScorer
    threshold: float = USUAL_THRESHOLD  # on the chain's own probability. A lower one trades precision for recall.
    calibration: tuple[float, float] | None = None  # a slope and an intercept on the log-odds (Platt 1999)

    def tag(self, tokens: Tokens) -> Ints:
        return tags_of(self.find(tokens)[0], len(tokens.sequences.ids))

    def find(self, tokens: Tokens) -> tuple[Spans, Floats]:
        """The spans, and the chance that each has the right ends and the right type."""
        spans, probabilities = candidates(self.chain, tokens, self.threshold)
        return spans, self.confidence(probabilities)

    def confidence(self, probabilities: Floats) -> Floats:
        if self.calibration is None:
            return probabilities
        slope, intercept = self.calibration
        return np.asarray(expit(slope * log_odds(probabilities) + intercept))


def candidates(chain: PathScorer, tokens: Tokens, least: float = LEAST) -> tuple[Spans, Floats]:
    """The spans that the chain gives a probability of `least` or more, and those probabilities."""
    parts, probabilities, first = [], [], 0
    for lattice in chain.lattices(tokens):
        spans, found = likely_spans(lattice, least)
        parts.append(np.stack([spans.starts + first, spans.stops + first, spans.types]))
        probabilities.append(found)
        first += len(lattice.scores)
    starts, stops, types = np.hstack(parts)
    return Spans(starts, stops, types), np.concatenate(probabilities)


def partial_tags(chain: PathScorer, tokens: Tokens, doubtful: float, sure: float) -> Ints:
    """The chain's BIO tags, with -1 for the tokens of a span whose probability is between `doubtful` and `sure`."""
    spans, probabilities = candidates(chain, tokens, doubtful)
    tags = tags_of(spans, len(tokens.sequences.ids))
    tags[covered(spans.take(probabilities < sure))] = -1
    return tags


def log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(np.minimum(probabilities, MOST)))
