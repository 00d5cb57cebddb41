"""Measuring distance as a teacher would."""

from softcount.errors import InputError
from softcount.features.guide import learn_guide
from softcount.methods.problem import SAMPLE_ROWS, draw
from softcount.models.rows import Examples
from softcount.tasks.encoding import EARLIER_RUN
from softcount.tasks.features import Featuriser, Learnt

GUIDE = "guide"


def guide(names: tuple[str, ...], length: float, features: Featuriser) -> Learnt:
    """Learned from what the named features are made of: the words, and not their few lsa dimensions."""
    sources = tuple(dict.fromkeys(source for name in names for source in features[name][0].sources or (name,)))
    _, rows = features.encode([*sources, EARLIER_RUN])
    sample = draw(rows, SAMPLE_ROWS / max(features.corpus.rows, 1), features.job.seed)
    if not len(sample := sample.take(sample.only([EARLIER_RUN]).filled)):
        raise InputError("The teacher has no answer for the rows of DATA. Check that it was trained on rows like them.")
    opinions = sample.matrices[EARLIER_RUN]
    step = learn_guide(Examples.of(sample, opinions.argmax(axis=1), opinions.shape[1]), sources, length)
    return step, rows.map(step.project)
