"""How far a language model's labels are believed, by its answers for rows that people have labelled too."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.cross_validation import folds_of, scored_rows, stand_ins
from softcount.methods.classification.problem import Supervised
from softcount.methods.classification.votes import fit_sources
from softcount.models.classification.dawid_skene import FEWEST_TELLING, Votes
from softcount.models.rows import Examples
from softcount.trained.classifier import answers
from softcount.verbs.classify.language_model.rounds import UNASKED
from softcount.verbs.shared.encoding import Encoded

LEAST_WEIGHT = 0.01  # A row of no weight would have no class.


def by_its_record(taught: Examples, people: Examples, on_peoples: Ints) -> Examples:
    """The model's rows with Dawid and Skene's posteriors as targets, which count for its accuracy beyond chance.

    `on_peoples` are its answers for people's rows, whose labels are taken as true. No classifier is a witness here,
    since it would pass the labels of the rows that judge the student on to the rows that teach it.
    """
    shared, size, classes = on_peoples >= 0, len(taught), taught.classes
    if shared.sum() < FEWEST_TELLING:
        return taught
    said = np.append(taught.labels, on_peoples[shared])
    known = np.append(np.full(size, -1), people.unaided().labels[shared])
    votes = Votes.of(np.arange(len(said)), np.zeros_like(said), said, known, classes)
    votes = replace(votes, checked=True, may_be_rules=False)
    model = fit_sources(votes)
    weight = max((classes * model.accuracies[0] - 1) / (classes - 1), LEAST_WEIGHT)
    return replace(taught, targets=weight * model.posteriors(votes)[:size], as_given=taught.targets)


@dataclass(frozen=True)
class Contest:
    """For each of people's rows, who gets it right without having seen its label."""

    is_judge: Bools  # whether it was held out, and the model has answered it
    teacher: Bools
    with_teacher: Bools  # the baseline, with the model's rows beside people's
    alone: Bools  # the baseline, with people's alone

    @staticmethod
    def of(people: Encoded, taught: Examples, on_peoples: Ints, folds: int, seed: int) -> "Contest | None":
        """None if too few rows can judge."""
        labelled = people.labelled.unaided()
        places = stand_ins(labelled, scored_rows(labelled, folds, seed))
        is_judge = (places >= 0) & (on_peoples != UNASKED)
        if is_judge.sum() < FEWEST_TELLING:
            return None
        splits = folds_of(people.labelled, folds, seed)

        def right(extra: Examples) -> Bools:
            learner = Supervised(baseline(people.view, people.encoder, labelled + extra, people.labels.classes))
            held_out = [answers(learner.fit(split.training + extra), split.held_out.rows) for split in splits]
            return np.asarray((places >= 0) & (np.concatenate(held_out)[places] == labelled.labels))

        return Contest(is_judge, on_peoples == labelled.labels, right(taught), right(taught.take(np.arange(0))))

    @property
    def teacher_helps(self) -> bool:
        """Whether the teacher and what it taught are, on average, right as often as the labels alone.

        Neither will do by itself. A teacher that merges two classes may score well and teach badly. And what it taught
        follows the corpus's class mix, so it scores too low on labels that have as many rows of each class.
        """
        teacher, with_teacher, alone = (
            one[self.is_judge].sum() for one in (self.teacher, self.with_teacher, self.alone)
        )
        return bool(teacher + with_teacher >= 2 * alone)

    def metrics(self) -> dict[str, float]:
        shares = {
            name: float(getattr(self, name)[self.is_judge].mean()) for name in ("teacher", "with_teacher", "alone")
        }
        return {"rows": int(self.is_judge.sum()), **shares}
