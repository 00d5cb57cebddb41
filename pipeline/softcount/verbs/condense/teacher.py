"""Features that imitate a teacher's class scores, so that distances reflect what separates its classes."""

from softcount.errors import InputError
from softcount.features.dense.guide import learn_guide
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.methods.classification.problem import SAMPLE_ROWS, draw
from softcount.models.rows import Examples
from softcount.verbs.shared.encoding import EARLIER_RUN

GUIDE = "guide"


def guide(names: tuple[str, ...], length: float, features: Featuriser) -> FittedFeatures:
    """Fit the guide to the teacher's labels on a sample of the corpus.

    It reads the sources of the named features: the words, say, and not their few LSA dimensions.
    """
    sources = tuple(dict.fromkeys(source for name in names for source in features[name][0].sources or (name,)))
    _, rows = features.encode([*sources, EARLIER_RUN])
    sample = draw(rows, SAMPLE_ROWS / max(features.corpus.rows, 1), features.seed)
    sample = sample.take(sample.only([EARLIER_RUN]).filled)
    if not len(sample):
        raise InputError("The teacher has no answer for the rows of DATA. Check that it was trained on rows like them.")
    teacher_scores = sample.matrices[EARLIER_RUN]
    step = learn_guide(Examples.of(sample, teacher_scores.argmax(axis=1), teacher_scores.shape[1]), sources, length)
    return step, rows.map(step.project)
