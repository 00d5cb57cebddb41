"""Soft self-training by one learner, which then teaches others. Together they answer better than any one of them."""

from dataclasses import dataclass, replace

from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.soft_labels import SoftLabelling
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import is_counts

SPREAD = 2.0  # of every teacher's scores: softer labels fade, and harder ones keep their early mistakes
PROBE_ROWS = 3000  # enough to set a judge's sharpness and bias


@dataclass(frozen=True)
class WeightedLearner:
    student: ViewLearner
    weight: float = 1.0  # of an unlabelled row

    def taught(self, teacher: RowScorer, problem: Problem) -> RowScorer:
        free = replace(problem, mix=None)  # tempering will hold it to the mix
        return problem.tempered(SoftLabelling(self.weight, sharpen=False)(free, teacher, self.student, 0), SPREAD)


@dataclass(frozen=True)
class Distillation:
    """The `initial` learn from the labelled rows; the `teacher` self-trains from there; it teaches the `students`."""

    initial: tuple[ViewLearner, ...]
    teacher: WeightedLearner | None = None
    students: tuple[WeightedLearner, ...] = ()

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        probed = replace(problem, sample=problem.sample.thinned(PROBE_ROWS))

        def start() -> RowScorer:
            return _together([probed.tempered(probed.train(one), SPREAD) for one in self.initial], probed)

        def step(scorer: RowScorer, round: int) -> tuple[RowScorer, Record]:
            assert self.teacher
            # Dense features have a few hundred weights a class, which the sample settles as well as the corpus would.
            wide = is_counts(problem.sample.matrices[self.teacher.student.view.names[0]])
            corpus = problem.corpus if wide else problem.on_sample(problem.labelled).corpus
            taught = self.teacher.taught(scorer, replace(probed, corpus=corpus))
            return taught, probed.record(scorer, taught)

        self_trained = iterate(start, step, loop) if self.teacher else Outcome(start(), (), "no self-training")
        students = [student.taught(self_trained.model, probed) for student in self.students]
        return replace(self_trained, model=_together([self_trained.model, *students], probed))


def _together(scorers: list[RowScorer], problem: Problem) -> RowScorer:
    return (
        scorers[0]
        if len(scorers) == 1
        else problem.tempered(ProductOfExperts(tuple(scorers), (1.0,) * len(scorers)), SPREAD)
    )
