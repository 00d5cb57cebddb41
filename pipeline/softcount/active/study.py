"""What is learned from the answers, in two threads that nobody waits for.

One refits a quick model after every answer, and picks rows by it. The other is slower: it runs `classify` or `tag` on
the sample, for the figures and the doubtful labels.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from softcount.active.background import Background
from softcount.active.figures import Figures, extended
from softcount.active.folder import Folder
from softcount.active.forms import SomeSpans
from softcount.active.learners import Fit, Lesson, QuickLearner
from softcount.active.pool import Pool
from softcount.active.rows import Row, rows_of
from softcount.active.stock import TEXT, Stock, as_texts, with_plain_text
from softcount.active.work import Work
from softcount.corpus.corpus import read_rows
from softcount.evaluation.standing import Standing
from softcount.labels.chosen import Chosen, Reason
from softcount.labels.class_names import in_words
from softcount.labels.files import read_answers
from softcount.labels.keys import row_keys
from softcount.labels.tags.columns import Sentence

CURVE = "curve.json"
PICKS = 40  # that each fit keeps ready, as many as a round of `suggest` has beside twenty check rows
FEWEST_JUDGED = 12  # labels. With fewer, an interval spans nearly all of 0 to 1
STOPPING_SECONDS = 2


@dataclass(frozen=True)
class Verdict:
    figures: Figures | None = None
    doubtful: Sequence[int] = ()  # the keys of labelled rows, the most doubtful first
    weights: Mapping[str, float] = field(default_factory=dict)  # that `auto` gave its candidates


@dataclass(frozen=True)
class Wiring:
    """The parts that depend on the job's options."""

    pool: Callable[[], Pool]
    learner: Callable[[Pool], QuickLearner]
    judge: Callable[[Work], Verdict]


class Study:
    def __init__(self, stock: Stock, folder: Folder, wiring: Wiring) -> None:
        self._stock, self._folder, self._wiring = stock, folder, wiring
        self.curve: list[Figures] = folder.read(CURVE, list[Figures]) or []
        self._work = Work(folder.layout.form)
        self._learner: QuickLearner | None = None
        self.pool: Pool | None = None
        self.fit: Fit | None = None
        self.learned = self._work  # what the `fit` was given
        self.picks: list[Row] = []
        self.verdict, self.verdicts = Verdict(), 0  # the latest, and how many there have been
        self.refitting = Background("Refitting", self._refit)
        self.judging = Background("Judging", self.judge, rests=True)

    def update(self, work: Work) -> None:
        self._work = work
        self.refitting.ask()

    def stop(self) -> None:
        self.refitting.stop(STOPPING_SECONDS)
        self.judging.stop(STOPPING_SECONDS)

    def with_guesses(self, rows: Sequence[Row]) -> list[Row]:
        """A check row is not even shown to the model."""
        fit, asked = self.fit, [row for row in rows if not row.is_check]
        guesses = iter(fit.guesses(as_texts([row.text for row in asked])) if fit and asked else ())
        return [row if row.is_check else replace(row, guess=next(guesses, None)) for row in rows]

    def standing(self, work: Work, keys: Sequence[int]) -> Standing:
        chosen, found = Chosen.of(work.first(key).how_chosen for key in keys), np.array(keys, np.int64)
        return Standing.of(chosen, found, self._stock.occurrences(found), self._stock.corpus.rows)

    def _refit(self) -> None:
        if not self.pool:
            threadpool_limits(1, "openmp")  # in this thread alone. More would spin while the other has the core
        pool = self.pool = self.pool or self._wiring.pool()
        work, fit = self._work, None
        if work.labelled or descriptions(work):
            self._learner = self._learner or self._wiring.learner(pool)
            fit = self._learner(self._lesson_of(work))
        self.fit, self.learned = fit, work
        if len(among := np.flatnonzero(~np.isin(pool.keys, self._work.keys))):
            places = fit.picks(among, PICKS) if fit else pool.typical(among, PICKS)
            reason = Reason.UNSURE if fit else Reason.TYPICAL
            self.picks = self.with_guesses(rows_of(pool.table.take(places), self._folder.layout, reason))
        if fit:
            self.judging.ask()

    def _lesson_of(self, work: Work) -> Lesson:
        layout, form = self._folder.layout, work.form
        given = layout.table([answer for answer in work.answers if answer.label is not None])
        text = Sentence(layout.text.names, "") if isinstance(form, SomeSpans) else layout.text
        table = read_answers(partial(read_rows, given), {"text": text, form.role: form.column}, form.file, ["*"])
        table = with_plain_text(table.filter(table[form.role].is_valid()))
        standing = self.standing(work, row_keys(table, TEXT).tolist())
        return Lesson(table, standing, descriptions(work), self.verdict.weights)

    def judge(self) -> None:
        if len((work := self.learned).labelled) < FEWEST_JUDGED:
            return
        verdict = self._wiring.judge(work)
        self.curve = extended(self.curve, verdict.figures, work) if verdict.figures else self.curve
        self.verdict, self.verdicts = verdict, self.verdicts + 1
        if verdict.figures:
            self._folder.write(CURVE, self.curve)


def descriptions(work: Work) -> dict[str, str]:
    """Of each class that --class-names lists, the text from which a model learns it, if there is any."""
    texts = {
        one.name: ": ".join(filter(None, (in_words(one.name), one.description)))
        for one in work.classes
        if one.description is not None
    }
    return {name: text for name, text in texts.items() if text}
