"""What a method in `table.py` is built from: the job's options, its features and its labelled rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

from softcount.errors import InputError, nearest
from softcount.features.encoder import Encoder
from softcount.methods.classification.options import MethodOptions
from softcount.methods.classification.problem import Method, Supervised, ViewLearner
from softcount.methods.classification.pseudo_labels import Selection
from softcount.methods.classification.table import LEARNERS, METHODS
from softcount.models.classification.learner import Learner, ScikitLearner
from softcount.models.classification.linear import Logistic
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.rows import Examples, View, is_counts
from softcount.option import refuse_unused, users_of


@dataclass(frozen=True)
class Setup:
    options: MethodOptions
    view: View  # all the features that the job names
    labelled: Examples
    seed: int = 0
    earlier: ViewScorer | None = None  # the answers of the saved run that --start names
    start: ViewLearner | None = None  # a better model of the labelled rows alone than logistic regression
    encoder: Encoder | None = None  # which made the features
    classes: Mapping[str, str] = field(default_factory=dict)  # each one's label, and a text that describes it
    dev: Examples | None = None
    folds: int = 0
    dimensions: int = 0  # of an LSA

    def method(self) -> Method:
        build = resolve_name(f"softcount.methods.classification.{METHODS[self.options.method].location}")
        built: Method = build(self)
        return built

    @property
    def baseline(self) -> ViewLearner:
        """What a method starts from: a model of the labelled rows alone, on the features that the corpus has."""
        return self.start or ViewLearner(Logistic(), self.view, "logistic")

    @property
    def weight(self) -> float:
        """What an unlabelled row counts for, where a labelled one counts for 1."""
        return 1.0 if self.options.unlabelled_weight is None else self.options.unlabelled_weight

    @property
    def selection(self) -> Selection:
        options = self.options
        return Selection(options.threshold, options.pool, options.throttle, options.balance, options.max_pseudo_labels)

    def has_counts(self, view: View) -> bool:
        return all(is_counts(self.labelled.rows.matrices[name]) for name in view.names)

    def learner(self, choice: Any, view: View) -> ViewLearner:
        """`choice` is a name, None for the default, or from Python a scikit-learn classifier."""
        if choice is None:
            choice = "naive-bayes" if self.has_counts(view) else "ridge"
        if not isinstance(choice, str):
            return ViewLearner(ScikitLearner(choice), view, type(choice).__name__)
        if choice not in LEARNERS:
            raise InputError(f"--learner cannot be {choice!r}.{nearest(choice, list(LEARNERS))}")
        if choice == "naive-bayes" and not self.has_counts(view):
            raise InputError(
                f"Naive Bayes, and so EM, needs counts of terms, which {' and '.join(view.names)} are not. "
                "Use --features words, or a wrapper such as --method self-training with another --learner."
            )
        return ViewLearner(self._named_learner(choice), view, choice)

    def learners(self, *views: View, default: tuple[str | None, ...] = (None,)) -> list[ViewLearner]:
        """A learner for each view. --learner names one for them all, or one for each."""
        choices = self.options.learner or default
        if len(choices) not in (1, len(views)):
            counts = "one learner" + (f", or {len(views)}" if len(views) > 1 else "")
            raise InputError(f"--method {self.options.method} takes {counts}, not {len(choices)}.")
        learners = [self.learner(choices[at % len(choices)], view) for at, view in enumerate(views)]
        users = users_of({name: entry.options for name, entry in LEARNERS.items()})
        refuse_unused(self.options, users, "learner", [learner.name for learner in learners])
        return learners

    def two_views(self) -> tuple[ViewLearner, ViewLearner]:
        """A learner for each of --views, or for each half of a random split of the features."""
        if self.options.views:
            first, second = self.learners(*(View((name,)) for name in self.view.names))
            return replace(first, name=self.options.views[0]), replace(second, name=self.options.views[1])
        first, second = self.learners(*self.view.halves(self.labelled.rows, self.seed))
        return replace(first, name="first half"), replace(second, name="second half")

    def _named_learner(self, name: str) -> Learner:
        entry = LEARNERS[name]
        arguments = {one: value for one in entry.options if (value := getattr(self.options, one)) is not None}
        if entry.seeded:
            arguments["seed"] = self.seed
        learner: Learner = resolve_name(f"softcount.models.{entry.location}")(**arguments)
        return learner


def supervised(setup: Setup) -> Method:
    (learner,) = setup.learners(setup.view, default=("logistic",))
    return Supervised(setup.baseline if setup.options.names_no_learner else learner)
