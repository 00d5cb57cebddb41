"""Check rows from any source, with the labelled rows that come with them, and where they are in the counted data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints
from softcount.evaluation.check_rows import CheckRows
from softcount.evaluation.counting.leverage import group_leverage
from softcount.evaluation.counting.recalibration import Recalibration
from softcount.features.text.vocabulary import positions
from softcount.models.rows import Rows, View
from softcount.trained.counting.tally import KEY, GroupTally, Tallier, widened


@dataclass(frozen=True)
class LabelledRows:
    """Each field has an entry for each row, and the first five are as in `CheckRows`."""

    keys: Ints
    truth: Bools
    probabilities: Floats  # recalibrated
    weights: Floats
    drawn: Bools
    learned: Bools  # whether the model has learned from it
    groups: Ints  # as the row's own file says, or -1
    copies: Floats  # how many further copies of its text it stands for, at most, since no draw could reach them

    @staticmethod
    def of(
        checks: CheckRows, learned: Bools, groups: Ints, copies: Floats, recalibration: Recalibration
    ) -> "LabelledRows":
        """The weights are scaled to the sample's effective size, so that samples can be joined."""
        drawn = checks.weights[checks.drawn]
        weights = checks.weights * drawn.sum() / (drawn @ drawn)
        probabilities = recalibration.applied(checks.probabilities)
        return LabelledRows(checks.keys, checks.truth, probabilities, weights, checks.drawn, learned, groups, copies)

    @staticmethod
    def of_model(own: CheckRows, tallier: Tallier) -> "LabelledRows":
        truth = np.pad(own.truth, [(0, 0), (0, len(tallier.further))])
        checks = replace(own, truth=truth, probabilities=widened(own.probabilities, tallier.further))
        learned, groups = np.ones(len(truth), bool), np.full(len(truth), -1)
        copies = np.where(own.drawn, 0.0, np.maximum(own.weights - 1, 0))
        return LabelledRows.of(checks, learned, groups, copies, tallier.recalibration)

    @staticmethod
    def joined(parts: Sequence["LabelledRows"]) -> "LabelledRows":
        return LabelledRows(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def without(self, keys: Ints) -> "LabelledRows":
        kept = ~np.isin(self.keys, keys)
        return LabelledRows(**{name: values[kept] for name, values in vars(self).items()})

    def placed(self, tally: GroupTally, cell_groups: Ints) -> tuple[Ints, sparse.coo_array]:
        """Each row's cell of the tally, or -1 if it is not in the data, and (cells, rows) counts of what it stands for.

        A key does not tell a text's copies apart, so each row takes one at random: in its own group, if that is known.
        Its further `copies` are an even part of those that are left.
        """
        random, untaken = np.random.default_rng(0), tally.counts.rows.round()
        keyed, cell_keys = np.flatnonzero(tally.cells[KEY].is_valid()), np.asarray(tally.cells[KEY].drop_null())
        order = np.lexsort((cell_groups[keyed], cell_keys))
        starts, ends = (np.searchsorted(cell_keys[order], self.keys, side) for side in ("left", "right"))
        cells = np.full(len(self.keys), -1)
        for row, group in enumerate(self.groups):
            choices = keyed[order[starts[row] : ends[row]]]
            copies = np.cumsum(untaken[choices] * ((cell_groups[choices] == group) | (group < 0)))
            if len(copies) and copies[-1]:
                cells[row] = choices[np.searchsorted(copies, random.random() * copies[-1], "right")]
                untaken[cells[row]] -= 1

        found = np.flatnonzero(cells >= 0)
        claims = [(cells[found], found, np.ones(len(found)))]
        for row in found[self.copies[found] > 0]:
            choices = keyed[order[starts[row] : ends[row]]]
            taken = untaken[choices] * min(1, self.copies[row] / max(untaken[choices].sum(), 1))
            untaken[choices] -= taken
            claims.append((choices, np.full(len(choices), row), taken))
        claimed, rows, counts = map(np.concatenate, zip(*claims, strict=True))
        return cells, sparse.coo_array((counts, (claimed, rows)), (len(untaken), len(cells)))

    def leverage(self, places: Ints, found: Rows | None, group_count: int) -> Floats | None:
        """Each group's, in proportion to how many of its check rows were learned from. `places` are their groups."""
        if not found:
            return None
        at = positions(pa.array(self.keys), pa.array(found.numbers))
        placed = self.drawn & (places >= 0)
        learned = placed & self.learned & (at >= 0)
        features = View(tuple(found.matrices)).of(found.take(at[learned]))
        of_learned, of_all = (np.bincount(places[rows], minlength=group_count) for rows in (learned, placed))
        return np.asarray(of_learned / np.maximum(of_all, 1) * group_leverage(features, places[learned], group_count))
