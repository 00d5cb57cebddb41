"""What someone who must decide needs of a model's scores: the classes that it fails, and what to do next.

`classes` always maps each label to its `rows`, `share`, `precision` and `recall`, and to the intervals of those two.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from shlex import join
from typing import Any, TypeAlias

from softcount.errors import some_of
from softcount.report.classes import BRIEF_CLASSES, OPEN_ROWS
from softcount.report.summary import Table

Classes: TypeAlias = Mapping[str, Mapping[str, Any]]

CHECKS, HELD_OUT = "check rows", "held-out labelled rows"
EVIDENCE = {"test": "test rows", "dev": "dev rows", "cross_validation": HELD_OUT}  # the strongest first
FAILING = 0.5  # A class fails if most of its rows are missed, or most of those that are given it are wrong.
FEW_ROWS = 3  # of a class, with fewer than which nothing is said of it
NAMED_CLASSES = 3  # in a sentence. If more fail, the model needs more labels of every kind.
CLOSE_ENOUGH = 0.05  # the half-width of an interval on which one can decide, and the most that is little difference
RARE = 0.5  # of an even share, below which a class is worth a search
MANY_SKIPPED = 0.1  # for each check row that has a label. More could move the headline by as many points
SHEET_ROWS = 100
ONLY_ROWS_ALIKE = "With no check rows, that holds only for rows like the labelled ones."


@dataclass(frozen=True)
class Weakness:
    name: str
    measure: str  # precision or recall
    score: float
    interval: tuple[float, float]

    @property
    def is_sure(self) -> bool:
        return self.interval[1] < FAILING

    @property
    def is_likely(self) -> bool:
        return round(self.score, 2) < FAILING and self.interval[1] < 1

    def __str__(self) -> str:
        return f"{self.name!r} ({self.measure} {self.score:.0%}, from {_range(self.interval)})"


def evidence_of(metrics: Mapping[str, Any]) -> tuple[dict[str, Any], str] | None:
    """The scores that tell most, and what their rows are called."""
    for key, rows in EVIDENCE.items():
        if key in metrics:
            return metrics[key], CHECKS if "check_rows" in metrics[key] else rows
    return None


def weaknesses(classes: Classes) -> list[Weakness]:
    """Of each class that seems to fail, the score that fails most surely. The surest failure is first."""
    found = []
    for name, scores in classes.items():
        both = [Weakness(name, key, scores[key], scores[f"{key}_interval"]) for key in ("recall", "precision")]
        has_rows = scores["rows"] >= FEW_ROWS
        failing = [one for one in both if one.is_sure or (has_rows and one.is_likely)]
        if failing:
            found.append(min(failing, key=lambda one: one.interval[1]))
    return sorted(found, key=lambda one: one.interval[1])


def class_findings(classes: Classes, which_rows: str) -> list[str]:
    """Sentences on the classes that fail, that may fail, and of which the rows cannot tell."""
    weak, sentences = weaknesses(classes), []
    for verb, is_sure in (("fails", True), ("may fail", False)):
        if named := [str(one) for one in weak if one.is_sure == is_sure]:
            sentences.append(f"It {verb} on {some_of(named, NAMED_CLASSES)}.")
    if unknown := _unknown(classes):
        which = f"{len(unknown):,} of the {len(classes):,} classes"
        if len(unknown) <= NAMED_CLASSES:
            which = some_of([_doubt(name, classes[name]) for name in unknown])
        sentences.append(f"The {which_rows} cannot tell whether it fails on {which}.")
    return sentences


def _doubt(name: str, scores: Mapping[str, Any]) -> str:
    if scores["rows"] < FEW_ROWS:
        return f"{name!r} (too few rows)"
    return str(Weakness(name, "recall", scores["recall"], scores["recall_interval"]))


def _rare(classes: Classes) -> set[str]:
    return {name for name, one in classes.items() if one["share"] < RARE / len(classes)}


def _unknown(classes: Classes) -> list[str]:
    """Those that do not seem to fail, but have hardly a row, or are rare and could fail. The headline would hide it."""
    rare, weak = _rare(classes), {one.name for one in weaknesses(classes)}
    return [
        name
        for name, one in classes.items()
        if name not in weak and (one["rows"] < FEW_ROWS or (name in rare and one["recall_interval"][0] < FAILING))
    ]


@dataclass(frozen=True)
class NextStep:
    """What to do after a run, with the command."""

    run: str | None  # its folder
    labelled: int  # rows so far, after which the next file is named, so that it is a new one
    ending: str = "csv"

    def command(self, *options: str) -> str:
        out = f"after-{self.labelled}.{self.ending}"
        words = ["softcount", "suggest", self.run or "RUN", *options, "--count", str(SHEET_ROWS), "--out", out]
        return f"`{join(words)}`."

    def unjudged(self) -> str:
        return f"Next: label some rows, among which are check rows to judge it by: {self.command()}"

    def get_checks(self) -> str:
        return f"Next: to learn how good it is on the corpus, label some check rows: {self.command('--random')}"

    def for_classifier(self, interval: tuple[float, float], scores: Mapping[str, Any], which_rows: str) -> str:
        """`interval` is the headline's. A search is advised only while few classes need one."""
        classes, weak = scores["classes"], weaknesses(scores["classes"])
        rare = _rare(classes)
        missed = [one.name for one in weak if one.measure == "recall" and one.name in rare]
        if missed and len(weak) <= NAMED_CLASSES:
            command = self.command("--find", missed[0])
            return f"Next: if {missed[0]!r} matters, label more of it, with check rows to measure it by: {command}"
        if which_rows == HELD_OUT:
            return self.get_checks()
        step = self.stop_or_label(interval, scores)
        unknown = [name for name in _unknown(classes) if name in rare]
        if 0 < len(unknown) <= NAMED_CLASSES:
            step += f" If {unknown[0]!r} matters, do not stop, and add `{join(['--find', unknown[0]])}`."
        return step

    def stop_or_label(self, interval: tuple[float, float], scores: Mapping[str, Any], *options: str) -> str:
        low, high = interval
        proviso = ", and those failures do not matter" if weaknesses(scores.get("classes", {})) else ""
        step = f"Next: stop if {low:.0%} is good enough{proviso}. Otherwise label more: {self.command(*options)}"
        if (reach := (high - low) / 2) <= CLOSE_ENOUGH or "check_rows" not in scores:
            return step
        wanted = 50 * ceil(scores["rows"] * ((reach / CLOSE_ENOUGH) ** 2 - 1) / 50)
        return f"{step} To know the figure to within 5 points would take about {wanted:,} more check rows (--random)."


def gain_verdict(sources: str, interval: tuple[float, float], little: float = CLOSE_ENOUGH) -> str:
    """The start of a sentence. `sources` are what the model learned from besides the labels, in lower case."""
    low, high = interval
    if low <= 0 <= high and max(-low, high) > little:
        return f"These rows cannot tell whether {sources} made a difference"
    effect = "helped" if low > 0 else "did harm" if high < 0 else "made little difference"
    return f"{sources[0].upper()}{sources[1:]} {effect}"


def class_table(classes: Classes, which_rows: str) -> Table:
    """Every class that the rows have, the lowest F1 first."""
    ranked = sorted((name for name in classes if classes[name]["rows"]), key=lambda name: classes[name]["f1"])
    rows = [[name, f"{classes[name]['rows']:,}", *_cells(classes[name])] for name in ranked]
    return Table(
        f"The classes on the {which_rows}, the worst first",
        ["class", "rows", "precision", "95% interval", "recall", "95% interval"],
        rows,
        brief=len(rows) <= BRIEF_CLASSES and sum(one["rows"] for one in classes.values()) >= FEW_ROWS * len(classes),
        caption="Precision is how often the class is right when it is given. Recall is how many of its rows are found.",
        open_rows=OPEN_ROWS,
    )


def check_notes(checks: Mapping[str, int]) -> list[str]:
    """From the counts that metrics.json has under `how_chosen`."""
    notes = []
    if stale := checks["of_another_corpus"]:
        notes.append(
            f"{stale:,} check rows were drawn from another corpus than this DATA: its size differs, or it lacks those "
            "rows. They are learned from, but say nothing of this one."
        )
    if checks["skipped"] and not _skipped_many(checks):
        notes.append(f"Check rows skipped: {checks['skipped']:,}. Label them if they were hard.")
    if picked := checks["picked"]:
        notes.append(f"Rows picked to teach the model: {picked:,}. They are learned from, but do not judge.")
    if by_model := checks["model_labelled"]:
        notes.append(f"{by_model:,} of the labelled rows are model-labelled. They are learned from, but do not judge.")
    return notes


def check_provisos(checks: Mapping[str, int]) -> list[str]:
    """Reasons for which the check rows may be no random sample of DATA. They belong beside the headline."""
    provisos = []
    if (outside := checks["not_in_data"]) > checks["check"] / 2:
        provisos.append(
            f"{outside:,} check rows are not in DATA: the figure holds only if they are from the same source."
        )
    if _skipped_many(checks):
        provisos.append(f"Check rows skipped: {checks['skipped']:,}. Unless that was by chance, the figure is false.")
    return provisos


def _skipped_many(checks: Mapping[str, int]) -> bool:
    return checks["skipped"] > MANY_SKIPPED * checks["check"]


def _cells(scores: Mapping[str, Any]) -> list[str]:
    cells = []
    for key in ("precision", "recall"):
        is_unknown = tuple(scores[f"{key}_interval"]) == (0, 1)
        cells += ["cannot tell", ""] if is_unknown else [f"{scores[key]:.0%}", _range(scores[f"{key}_interval"])]
    return cells


def _range(interval: tuple[float, float]) -> str:
    return "{:.0%} to {:.0%}".format(*interval)
