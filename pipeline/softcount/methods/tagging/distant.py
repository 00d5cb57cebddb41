"""A tagger of entities from a dictionary and raw text, with no tagged sentence (distant supervision).

The names that the dictionary lists are partial labels. The first CRF takes every other token for O, but under dropout
it still gives some probability to what resembles a name. Each round takes the O from those tokens, and labels the
likeliest of them.
"""

from dataclasses import replace

import numpy as np

from softcount.arrays import Ints
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.names import Names
from softcount.features.words.spelling import capitalised
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.discriminative import CrfTraining, Representations, train
from softcount.methods.tagging.entities import partial_tags
from softcount.methods.tagging.problem import PathScorer, Tagged, TaggingProblem
from softcount.models.sequences import offsets_of
from softcount.models.tagging.bio import covered, spans_of, tags_of
from softcount.models.tagging.training import CrfLearner

# These were set with three tenths of the names in the training files of benchmarks/entities.py. More rounds or lower
# limits find more of the unlisted names, and more that are none.
ROUNDS = 3
DOUBTFUL, SURE = 0.01, 0.3
REPEATED_SENTENCES = 300  # with a name, which are seen in every epoch. Training takes time in proportion.


def listed_tags(names: Names, tokens: Tokens) -> Ints:
    """BIO tags for the listed names, -1 for a name of several types, and O for the rest.

    In a text that has capitals, a word in lower case is not taken for a name that is listed with one.
    """
    spans, lacks_capital = names.find(tokens)
    if capitalised(tokens.words).any():
        spans = spans.take(~lacks_capital)
    tags = tags_of(spans, len(tokens.sequences.ids))
    tags[covered(spans.take(spans.types == len(names.types)))] = -1
    return tags


def settled_by_names(guessed: Tagged, names: Names) -> Tagged:
    """Add partial labels to a tagger's: each listed name of a known type, where it was unsure of all the tokens."""
    spans = spans_of(listed_tags(names, guessed.tokens), guessed.tokens.sequences.offsets)
    sure = offsets_of(guessed.tags >= 0)
    settled = spans.take((sure[spans.stops] == sure[spans.starts]) & (spans.types < guessed.size // 2))
    listed = tags_of(settled, len(guessed.tags))
    return replace(guessed, tags=np.where(listed > 0, listed, guessed.tags))


def from_names(
    problem: TaggingProblem, listed: Tagged, learner: CrfLearner, representations: Representations, loop: Loop
) -> Outcome[PathScorer]:
    """`listed` is raw text with its `listed_tags`.

    Only the last CRF sees the dictionary as features, since the earlier ones would learn nothing else.
    """
    with_names = np.unique(listed.spans.rows(listed.tokens.sequences.offsets))
    repeated = np.random.default_rng(problem.seed).permutation(with_names)[:REPEATED_SENTENCES]
    others = np.setdiff1d(np.arange(len(listed)), repeated)

    def trained(tagged: Tagged, seen: Representations, stage: str) -> PathScorer:
        training = CrfTraining(learner, tagged.take(repeated), seen, tagged.take(others), is_raw=True)
        return train(problem, [training], loop.stage(stage))[0]

    tagged, history = listed, []
    for number in range(1, ROUNDS + 1):
        chain = trained(tagged, replace(representations, names=None), f"round {number}")
        guessed = partial_tags(chain, listed.tokens, DOUBTFUL, SURE)
        tagged = replace(listed, tags=np.where(listed.tags == 0, guessed, listed.tags))
        history.append({"round": number, "model_labelled_spans": len(tagged.spans) - len(listed.spans)})
    return Outcome(trained(tagged, representations, "last"), tuple(history), "from a dictionary")
