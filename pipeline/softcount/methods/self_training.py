"""Self-training (Yarowsky 1995; Abney 2007): a learner labels the corpus for itself."""

from dataclasses import dataclass, field
from operator import itemgetter

from softcount.methods.problem import Problem, Student
from softcount.methods.pseudo_labels import PseudoLabels, Selection
from softcount.methods.rounds import Loop
from softcount.methods.teaching import Teaching
from softcount.methods.wrapper import Pupil, Pupils, Wrapped, wrap


@dataclass(frozen=True)
class SelfTraining:
    """Indelible: a chosen row keeps its label. Delible: each round chooses afresh. Soft: rows count by posterior."""

    student: Student
    variant: str = "delible"
    selection: Selection = field(default_factory=Selection)
    weight: float = 1.0  # of an unlabelled row
    sharpen: bool = True  # soft labels

    def __call__(self, problem: Problem, loop: Loop) -> Wrapped:
        student, selection = self.student, self.selection
        teach = Teaching(self.weight, selection.threshold, selection.budget, self.sharpen)

        def retrain(pupils: Pupils, round: int) -> Pupils:
            voter, taken = pupils[0].voter, pupils[0].taken
            if self.variant == "soft":
                return (Pupil(teach(problem, voter, student, round), taken),)
            if self.variant == "indelible":
                taken += selection.choose(problem, voter, taken, round)
            else:
                taken = selection.choose(problem, voter, PseudoLabels.none(), round, steps=round)
            return (Pupil(taken.train(problem, student, self.weight), taken),)

        return wrap(problem, loop, lambda: [problem.train(student)], retrain, itemgetter(0), [student.name])
