"""From a job's options to learners and methods."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from softcount.errors import InputError, nearest
from softcount.methods.cluster_then_label import ClusterThenLabel
from softcount.methods.clustering import Restarted
from softcount.methods.co_training import CoEm, CoTraining
from softcount.methods.naive_bayes_em import NaiveBayesEm
from softcount.methods.problem import Method, Student, Supervised
from softcount.methods.propagation import LabelPropagation
from softcount.methods.pseudo_labels import Selection
from softcount.methods.s3vm import S3vm
from softcount.methods.self_training import SelfTraining
from softcount.methods.teaching import Teaching
from softcount.methods.tri_training import TriTraining
from softcount.models.clustering.multinomials import Multinomials
from softcount.models.clustering.starts import spread_out
from softcount.models.knn import Knn
from softcount.models.learner import Learner, ScikitLearner
from softcount.models.linear import Logistic, Ridge, Svm
from softcount.models.naive_bayes import NaiveBayes
from softcount.models.perceptron import Perceptron
from softcount.models.rows import Examples, View, is_counts
from softcount.tasks.classify.spec import EM, USED_BY_LEARNER, Spec
from softcount.tasks.encoding import earlier_judge
from softcount.tasks.options import refuse_unused
from softcount.tasks.variants import variant_of

LEARNERS: dict[str, Callable[[Spec], Learner]] = {
    "naive-bayes": lambda job: NaiveBayes(job.smoothing),
    "logistic": lambda job: Logistic(job.cost or Logistic.cost),
    "svm": lambda job: Svm(job.cost or Svm.cost),
    "perceptron": lambda job: Perceptron(seed=job.seed),
    "ridge": lambda job: Ridge(job.cost or Ridge.cost),
    "knn": lambda job: Knn(job.k, job.metric),
}


@dataclass(frozen=True)
class Kit:
    """What a method is put together from."""

    job: Spec
    view: View  # all the features that the job names
    labelled: Examples

    @property
    def baseline(self) -> Student:
        """What every result is set against: logistic regression on the labelled rows alone."""
        return Student(Logistic(), self.view, "logistic")

    @property
    def weight(self) -> float:
        """Of an unlabelled row. The other starts of EM keep to the textbook's."""
        tuned = self.job.method in EM and self.job.start == "baseline" and (self.labelled.rows.numbers >= 0).any()
        usual = 0.25 if tuned else 1.0
        return usual if self.job.unlabelled_weight is None else self.job.unlabelled_weight

    @property
    def variant(self) -> str:
        return variant_of(self.job.method, self.job.variant)

    @property
    def selection(self) -> Selection:
        job = self.job
        return Selection(job.threshold, job.pool, job.throttle, job.balance, job.max_pseudo_labels)

    def student(self, learner: Any, view: View) -> Student:
        """`learner` is a name, None for the usual one, or from Python a scikit-learn classifier."""
        learner = ("naive-bayes" if self.counted(view) else "ridge") if learner is None else learner
        if not isinstance(learner, str):
            return Student(ScikitLearner(learner), view, type(learner).__name__)
        if learner not in LEARNERS:
            raise InputError(f"--learner cannot be {learner!r}.{nearest(learner, list(LEARNERS))}")
        if learner == "naive-bayes" and not self.counted(view):
            raise InputError(
                f"Naive Bayes, and so EM, needs counts of terms, which {' and '.join(view.names)} are not. "
                "Use --features words, or a wrapper such as --method self-training with another --learner."
            )
        return Student(LEARNERS[learner](self.job), view, learner)

    def students(self, *views: View, usual: tuple[str | None, ...] = (None,)) -> list[Student]:
        """One for each view, from as many learners or from one."""
        learners = self.job.learner or usual
        if len(learners) not in (1, len(views)):
            counts = "one learner" + (f", or {len(views)}" if len(views) > 1 else "")
            raise InputError(f"--method {self.job.method} takes {counts}, not {len(learners)}.")
        students = [self.student(learners[at % len(learners)], view) for at, view in enumerate(views)]
        refuse_unused(self.job, USED_BY_LEARNER, "learner", [student.name for student in students])
        return students

    def counted(self, view: View) -> bool:
        return all(is_counts(self.labelled.rows.matrices[name]) for name in view.names)

    def pair(self) -> tuple[Student, Student]:
        job, names = self.job, self.view.names
        views = [View((name,)) for name in names] if job.views else self.view.halves(self.labelled.rows, job.seed)
        titles = job.views or ("first half", "second half")
        first, second = (Student(s.learner, s.view, t) for s, t in zip(self.students(*views), titles, strict=True))
        return first, second


def _supervised(kit: Kit) -> Method:
    return Supervised(kit.students(kit.view, usual=("logistic",))[0])


def _em(kit: Kit, hard: bool) -> Method:
    job, classes = kit.job, kit.labelled.classes
    kit.student("naive-bayes", kit.view)  # refuses other features than terms
    earlier = earlier_judge(classes)
    start: Any = {"baseline": kit.baseline, "labelled": "labelled", "random": "random"}.get(job.start, earlier)
    learner = NaiveBayes(job.smoothing)
    return NaiveBayesEm(kit.view, learner, start, kit.weight, job.components, hard, job.restarts)


def _self_training(kit: Kit) -> Method:
    return SelfTraining(kit.students(kit.view)[0], kit.variant, kit.selection, kit.weight, kit.job.sharpen)


def _co_training(kit: Kit) -> Method:
    return CoTraining(kit.pair(), kit.variant, kit.selection, kit.weight)


def _co_em(kit: Kit) -> Method:
    job = kit.job
    return CoEm(kit.pair(), Teaching(kit.weight, job.threshold, job.max_pseudo_labels, job.sharpen))


def _tri_training(kit: Kit) -> Method:
    usual = (None, "logistic", "svm") if kit.variant == "generalised" else (None,)
    students = kit.students(kit.view, kit.view, kit.view, usual=usual)
    return TriTraining.of(students, kit.variant, kit.weight, kit.job.max_pseudo_labels)


def _label_propagation(kit: Kit) -> Method:
    job = kit.job
    return LabelPropagation(kit.view, Knn(job.k, job.metric), job.alpha, job.anchors)


def _s3vm(kit: Kit) -> Method:
    return S3vm(kit.view, kit.job.cost or S3vm.cost, kit.weight)


def _cluster_then_label(kit: Kit) -> Method:
    clusters = kit.job.clusters or 2 * kit.labelled.classes
    first = partial(Multinomials.at_random, kit.job.smoothing) if kit.counted(kit.view) else spread_out
    return ClusterThenLabel(Restarted(first, 2, kit.job.seed), clusters, kit.baseline)


METHODS: dict[str, Callable[[Kit], Method]] = {
    "auto": lambda kit: Supervised(kit.baseline),  # what is left of it when there are too few unlabelled rows
    "supervised": _supervised,
    "em": partial(_em, hard=False),
    "hard-em": partial(_em, hard=True),
    "self-training": _self_training,
    "co-training": _co_training,
    "co-em": _co_em,
    "tri-training": _tri_training,
    "label-propagation": _label_propagation,
    "s3vm": _s3vm,
    "cluster-then-label": _cluster_then_label,
}
