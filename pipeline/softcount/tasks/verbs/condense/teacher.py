"""Measuring distance as a teacher would."""

from softcount.errors import InputError
from softcount.features.dense.guide import learn_guide
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.methods.classification.problem import SAMPLE_ROWS, draw
from softcount.models.rows import Examples
from softcount.tasks.labelling.encoding import EARLIER_RUN

GUIDE = "guide"


def guide(names: tuple[str, ...], length: float, features: Featuriser) -> FittedFeatures:
    """Learned from what the named features are made of: the words, and not their few lsa dimensions."""
    sources = tuple(dict.fromkeys(source for name in names for source in features[name][0].sources or (name,)))
    _, rows = features.encode([*sources, EARLIER_RUN])
    sample = draw(rows, SAMPLE_ROWS / max(features.corpus.rows, 1), features.seed)
    if not len(sample := sample.take(sample.only([EARLIER_RUN]).filled)):
        raise InputError("The teacher has no answer for the rows of DATA. Check that it was trained on rows like them.")
    opinions = sample.matrices[EARLIER_RUN]
    step = learn_guide(Examples.of(sample, opinions.argmax(axis=1), opinions.shape[1]), sources, length)
    return step, rows.map(step.project)
