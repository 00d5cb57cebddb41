"""Two views that teach each other: co-training (Blum and Mitchell 1998) and co-EM (Nigam and Ghani 2000)."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from softcount.methods.problem import Problem, Student
from softcount.methods.pseudo_labels import PseudoLabels, Selection
from softcount.methods.rounds import Loop
from softcount.methods.teaching import Teaching
from softcount.methods.wrapper import Pupil, Pupils, Wrapped, wrap
from softcount.models.judges import Product


@dataclass(frozen=True)
class CoTraining:
    """Shared: both views add to one set. Cross: each trains on a set of its own, which the other fills."""

    students: tuple[Student, Student]
    variant: str = "shared"
    selection: Selection = field(default_factory=Selection)
    weight: float = 1.0  # of an unlabelled row

    def __call__(self, problem: Problem, loop: Loop) -> Wrapped:
        def retrain(pupils: Pupils, round: int) -> Pupils:
            # What each is offered by the other.
            offers = [
                self.selection.choose(problem, pupils[1 - i].voter, pupils[i].taken, round, 1 - i) for i in (0, 1)
            ]
            if self.variant == "shared":
                offers = [_agreed(offers[1] + offers[0]).best(self.selection.budget - len(pupils[0].taken))] * 2
            sets = [pupil.taken + offer for pupil, offer in zip(pupils, offers, strict=True)]
            return tuple(
                Pupil(taken.train(problem, student, self.weight), taken)
                for student, taken in zip(self.students, sets, strict=True)
            )

        return _wrap(problem, loop, self.students, retrain)


@dataclass(frozen=True)
class CoEm:
    """The views take turns to give each other soft labels for the whole corpus."""

    students: tuple[Student, Student]
    teach: Teaching = field(default_factory=Teaching)

    def __call__(self, problem: Problem, loop: Loop) -> Wrapped:
        def retrain(pupils: Pupils, round: int) -> Pupils:
            second = self.teach(problem, pupils[0].voter, self.students[1], round)
            first = self.teach(problem, second, self.students[0], round)
            return Pupil(first, PseudoLabels.none()), Pupil(second, PseudoLabels.none())

        return _wrap(problem, loop, self.students, retrain)


def _wrap(
    problem: Problem, loop: Loop, students: tuple[Student, Student], retrain: Callable[[Pupils, int], Pupils]
) -> Wrapped:
    return wrap(
        problem,
        loop,
        lambda: list(map(problem.train, students)),
        retrain,
        lambda voters: Product(voters, (1.0, 1.0)),
        [student.name for student in students],
    )


def _agreed(offers: PseudoLabels) -> PseudoLabels:
    """Each row once, and none that is offered with two labels."""
    _, first, row = np.unique(offers.numbers, return_index=True, return_inverse=True)
    conflicts = np.bincount(row, offers.labels != offers.labels[first][row], len(first))
    return offers.take(first[conflicts == 0])
