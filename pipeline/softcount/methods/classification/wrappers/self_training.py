"""Self-training (Yarowsky 1995; Abney 2007): a learner labels the corpus for itself."""

from dataclasses import dataclass, field
from operator import itemgetter

from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.pseudo_labels import PseudoLabels, Selection
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.soft_labels import SoftLabelling
from softcount.methods.classification.wrappers.wrapper import Member, Members, WrapperOutcome, wrap
from softcount.methods.rounds import Loop


@dataclass(frozen=True)
class SelfTraining:
    """Indelible: a chosen row keeps its label. Delible: each round chooses afresh. Soft: rows count by posterior."""

    view_learner: ViewLearner
    variant: str = "delible"
    selection: Selection = field(default_factory=Selection)
    weight: float = 1.0  # of an unlabelled row
    sharpen: bool = True  # whether timid soft labels are sharpened

    def __call__(self, problem: Problem, loop: Loop) -> WrapperOutcome:
        view_learner, selection = self.view_learner, self.selection
        soft_labelling = SoftLabelling(self.weight, selection.threshold, selection.budget, self.sharpen)

        def retrain(members: Members, round: int) -> Members:
            view_scorer, taken = members[0].view_scorer, members[0].taken
            if self.variant == "soft":
                return (Member(soft_labelling(problem, view_scorer, view_learner, round), taken),)
            if self.variant == "indelible":
                taken += selection.choose(problem, view_scorer, taken, round)
            else:
                taken = selection.choose(problem, view_scorer, PseudoLabels.none(), round, steps=round)
            return (Member(taken.train(problem, view_learner, self.weight), taken),)

        return wrap(problem, loop, lambda: [problem.train(view_learner)], retrain, itemgetter(0), [view_learner.name])


def build(setup: Setup) -> SelfTraining:
    (learner,) = setup.learners(setup.view)
    return SelfTraining(learner, setup.options.chosen_variant, setup.selection, setup.weight, setup.options.sharpen)
