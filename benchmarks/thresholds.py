"""How often the promise of `--precision` fails, by simulation, and how many rows it accepts.

    python benchmarks/thresholds.py [--draws 1000]

A row's confidence is its place from the surest row (0) to the least sure (1), and a curve gives its chance of being
right. So the true precision of every threshold is known. A promise fails if some rows are accepted and their true
precision is under 90%.
"""

import argparse
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.special import betainc
from timing import print_table

from softcount.arrays import Floats
from softcount.evaluation.promises import CERTAINTY, HeldOutAnswers, plan_for
from softcount.evaluation.threshold import Thresholds

PRECISION, RISK = 0.9, 1 - CERTAINTY
SIZES = (50, 300, 3000)
PLACES = (np.arange(100_000) + 0.5) / 100_000
CURVES: dict[str, Callable[[Floats], Floats]] = {
    "flat at 89.9%": lambda place: np.full_like(place, 0.899),
    "flat at 88%": lambda place: np.full_like(place, 0.88),
    "a sure tenth, then flat near 90%": lambda place: np.where(place < 0.1, 0.99, 0.87),
    "gentle, 97% to 77%": lambda place: 0.97 - 0.2 * place,
    "steep, 100% to 10%": lambda place: 1 - 0.9 * place**3,
    "a cliff halfway": lambda place: np.where(place < 0.5, 0.99, 0.3),
    "mistakes among the surest": lambda place: np.where(place < 0.04, 0.7, 0.98 - 0.4 * place**2),
    "flat at 95%": lambda place: np.full_like(place, 0.95),
}
JOINT = {  # each class's share of the rows and its flat precision, and the precisions asked of single classes
    "three named classes, all at 89.9%": ([1 / 3] * 3, [0.899] * 3, {0: 0.9, 1: 0.9, 2: 0.9}),
    "a rare class at 31%, named at 80%": ([0.05, 0.95], [0.31, 0.97], {0: 0.8}),
    "a class at 80% named at 70%, the rest at 92.4%": ([0.2, 0.8], [0.8, 0.924], {0: 0.7}),
    "the same, the rest at 98%": ([0.2, 0.8], [0.8, 0.98], {0: 0.7}),
}


def one_threshold(curve: Callable[[Floats], Floats], size: int, draws: int, repeats: bool = False) -> list[str]:
    """The share of draws that fail and of rows accepted, for softcount and for testing every threshold at 90%."""
    random, truth = np.random.default_rng(size), np.cumsum(curve(PLACES)) / np.arange(1, len(PLACES) + 1)
    groups = np.repeat(np.arange(size), np.minimum(random.zipf(2, size), 15) if repeats else 1)
    thresholds = Thresholds.of(-groups.astype(float), np.ones(len(groups)), groups, PRECISION)
    rows, reached = np.arange(1, len(groups) + 1), np.full((2, draws), -1)
    for draw in range(draws):
        places = np.sort(random.integers(len(PLACES), size=size))
        right = (random.random(size) < curve(PLACES[places]))[groups]
        if (chosen := thresholds.tested(right, PRECISION, RISK).chosen) is not None:
            reached[0, draw] = places[int(-thresholds.values[chosen])]
        hits = np.cumsum(right)
        if len(passed := np.flatnonzero(betainc(hits + 1e-9, rows - hits + 1, PRECISION) <= RISK)):
            reached[1, draw] = places[groups[passed[-1]]]
    failed, accepted = ((reached >= 0) & (truth[reached] < PRECISION)).mean(axis=1), (reached + 1).mean(axis=1)
    return [f"{share:.1%}" for share in (*failed, *accepted / len(PLACES))]


def several_promises(shares: list[float], truth: list[float], named: dict[int, float], draws: int) -> list[str]:
    """The share of draws of 600 rows in which any promise fails, and of rows accepted."""
    random, size, results = np.random.default_rng(0), 600, []
    predicted, confidence = random.choice(len(shares), size, p=shares), random.random(size)
    build, built = Thresholds.of, {}

    def built_once(own: Floats, *others: Any) -> Thresholds:
        """Only the labels are drawn afresh, and the thresholds, which are slow to build, depend on none."""
        if (key := (own.tobytes(), others[-1])) not in built:
            built[key] = build(own, *others)
        return built[key]

    for _ in range(draws):
        right = random.random(size) < np.array(truth)[predicted]
        answers = HeldOutAnswers(predicted, confidence, right, np.ones(size), np.arange(size))
        with patch.object(Thresholds, "of", built_once):
            plan, accepted = plan_for(answers, len(shares), PRECISION, named), np.zeros(len(shares))
        for part in plan.parts:
            accepted += part.classes * np.array(shares) * (0 if part.threshold is None else 1 - part.threshold)
        failed = any(accepted[at] and truth[at] < precision for at, precision in named.items())
        results.append([failed or accepted @ truth < PRECISION * accepted.sum(), accepted.sum()])
    return [f"{share:.1%}" for share in np.mean(results, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=1000)
    options = parser.parse_args()
    cases = [(name, size, False) for name in CURVES for size in SIZES] + [("flat at 89.9%", 300, True)]
    rows = [
        [name, f"{size:,}" + ", repeated" * repeats, *one_threshold(CURVES[name], size, options.draws, repeats)]
        for name, size, repeats in cases
    ]
    header = ["Chance of being right", "Dev rows", "Fails", "Fails, uncorrected", "Accepted", "Accepted, uncorrected"]
    print_table(header, rows)
    rows = [[name, *several_promises(*case, options.draws)] for name, case in JOINT.items()]
    print_table(["Beside an overall 90%", "Any promise fails", "Accepted"], rows)


if __name__ == "__main__":
    main()
