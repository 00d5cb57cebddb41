"""How many rows of the corpus each labelled row stands for.

Each draw of a check row estimates the whole corpus by itself: the drawn row stands for all that was still on offer,
by the inverse of its chance, and each row that had been labelled by then stands for itself (Des Raj 1956). The
weights are the mean of those estimates. Each is unbiased whatever the earlier labels were, so draws of any designs can
be mixed, and any may be missing.

Weighing a row by the sum of its chances under all the designs would need every earlier model. It would also be biased,
since a later model has learned from the earlier check rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.evaluation.check_rows import is_same_corpus
from softcount.labels.chosen import Chosen
from softcount.methods.classification.class_mix import MixEstimate, MixSource
from softcount.metrics.repeats import effective_rows
from softcount.models.classification.quantification import random_sample
from softcount.models.rows import Examples


@dataclass(frozen=True)
class Standing:
    """Each array is (labelled rows,). The three weights add up to about the corpus's rows."""

    keys: Ints
    is_check: Bools  # of this corpus
    is_stale: Bools  # a check row of another corpus, which is then a labelled row like any other
    is_repeated: Bools  # a check row whose text was drawn more than once, as in a user's own sample it can be
    is_picked: Bools  # by `suggest`, for being hard, likely or typical
    by_model: Bools  # picked, and model-labelled. Its label is not the truth, so it stands for nothing
    drawn: Floats  # the rows that it stands for by chance
    itself: Floats  # 1 at most: as a row of the corpus that later draws could not reach
    copies: Floats  # the same for its copies there
    in_corpus: Bools
    corpus_rows: int
    are_texts: bool
    skipped: int  # check rows that have no label, though a later one of their round has
    own_are_random: bool = False  # whether the rows that are neither picked nor check rows are known to be so

    @staticmethod
    def of(chosen: Chosen, keys: Ints, occurrences: Ints, corpus_rows: int, are_texts: bool = True) -> "Standing":
        """`occurrences` says how often each row's key is in the corpus.

        The copies of a text have its label. Equal rows of a table need not, so one of those is only a sample of them.
        """
        is_stale = _is_stale(chosen, occurrences > 0, corpus_rows)
        turns, is_own_sample = chosen.turns, chosen.is_check & (chosen.rounds == 0)
        # A row that is given twice is one draw. So an own sample has no more copies of a text than the corpus has.
        most = np.where(is_own_sample, np.maximum(occurrences, 1) if are_texts else len(keys), 1)
        is_check = chosen.is_check & ~is_stale & (_earlier(np.column_stack([keys, turns, chosen.is_check])) < most)
        is_repeated = is_check & are_texts & np.isin(keys, keys[is_check][_earlier(keys[is_check, None]) > 0])
        draws = max(int(is_check.sum()), 1)
        drawn = is_check * np.where(is_own_sample, corpus_rows, chosen.one_in) / draws

        later_draws = is_check.sum() - np.searchsorted(np.sort(turns[is_check]), turns, side="right")
        order = np.argsort(turns, kind="stable")
        is_earliest = _earlier(keys[order, None])[np.argsort(order)] == 0
        itself = (is_earliest & (occurrences > 0) & ~chosen.by_model) * later_draws / draws
        copies = itself * (occurrences - 1)
        if not are_texts:
            drawn, copies = drawn + copies, 0 * copies
        return Standing(
            keys=keys,
            is_check=is_check,
            is_stale=is_stale,
            is_repeated=is_repeated,
            is_picked=chosen.is_picked,
            by_model=chosen.by_model,
            drawn=drawn,
            itself=itself,
            copies=copies,
            in_corpus=occurrences > 0,
            corpus_rows=corpus_rows,
            are_texts=are_texts,
            skipped=chosen.skipped(is_check),
        )

    @property
    def checks(self) -> int:
        return int(self.is_check.sum())

    @property
    def weights(self) -> Floats:
        return self.drawn + self.itself + self.copies

    @property
    def counts(self) -> dict[str, int]:
        """For metrics.json."""
        return {
            "check": self.checks,
            "picked": int(np.sum(self.is_picked & ~self.by_model)),
            "model_labelled": int(self.by_model.sum()),
            "skipped": self.skipped,
            "of_another_corpus": int(self.is_stale.sum()),
            "not_in_data": int(np.sum(self.is_check & ~self.in_corpus)),
        }

    def marked(self, labelled: Examples) -> Examples:
        """The first of these rows, with what each counts for as a sample.

        Check rows that are only nearly alike are parted, since any row of the corpus may have a labelled near copy.
        """
        if not (self.checks or self.is_picked.any()):
            return labelled
        size, groups = len(labelled), labelled.group_numbers
        evidence = np.where(self.is_check, self.drawn * self.checks / max(self.drawn.sum(), 1), ~self.is_picked)
        if self.checks and self.are_texts:
            _, firsts, copy_of = np.unique(self.keys[:size], return_index=True, return_inverse=True)
            is_apart = np.bincount(copy_of, self.is_check[:size]) > 0
            groups = np.where(is_apart[copy_of], groups.max() + 1 + firsts[copy_of], groups)
        return replace(labelled, groups=groups, evidence=evidence[:size])

    def own(self, labelled: Examples) -> Examples:
        """The first of these rows, of which only the user's own are left as a sample. The rest are made seeds."""
        return replace(
            labelled, seeds=labelled.is_seed | (self.is_check | self.is_picked)[: len(labelled)], evidence=None
        )

    def class_mix(self, labelled: Examples, expected: MixEstimate) -> MixEstimate:
        """The check rows' mix, drawn towards the one that is `expected` as far as they are too few to outweigh it.

        It is the mix of the rows that are learned from, so a text counts once, however many copies it has.
        """
        size = len(labelled)
        if not self.is_check[:size].any():
            return expected
        drawn = self.drawn[:size].copy()
        if self.are_texts:
            drawn[drawn > 0] *= _earlier(self.keys[:size][drawn > 0, None]) == 0
        totals = np.bincount(labelled.labels, drawn + self.itself[:size], labelled.classes)
        counts = totals / totals.sum() * effective_rows(drawn)
        return MixEstimate(random_sample(counts, expected.shares), MixSource.CHECK_ROWS)


def _is_stale(chosen: Chosen, found: Bools, corpus_rows: int) -> Bools:
    """Each sheet's check rows are believed or not together. A user's own sample is taken on trust.

    Sheets from two corpora of one size can have the same round, and so repeat the numbers of their draws. If just one
    row of each such number is found, the rows that are found are taken for this corpus's sheet.
    """
    stale, rounds = np.zeros(len(found), bool), np.column_stack([chosen.rounds, chosen.corpus_rows])
    for one in np.unique(rounds[chosen.corpus_rows > 0], axis=0):
        members = (rounds == one).all(axis=1)
        size, draws, here = int(one[1]), chosen.draws[members], found[members]
        if not is_same_corpus(size, corpus_rows, here):
            is_one_found = np.bincount(draws, here)[np.bincount(draws) > 1] == 1
            has_own_sheet = is_one_found.any() and is_same_corpus(size, corpus_rows, is_one_found)
            stale[members] = ~here if has_own_sheet else True
    return stale


def _earlier(records: Ints) -> Ints:
    """For each record, how many equal ones come before it."""
    kinds = np.unique(records, axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(kinds, kind="stable")
    return np.asarray(np.argsort(order) - np.searchsorted(kinds[order], kinds))
