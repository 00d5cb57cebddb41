"""What a run with `--precision` says: what it accepts, what it promises of that, and which classes fall short."""

from dataclasses import replace
from typing import Any

from softcount.errors import some_of
from softcount.jobs.workspace import Learned
from softcount.report.classes import OPEN_ROWS
from softcount.report.summary import Table

SOURCES = {"dev": "dev rows", "cross_validation": "held-out labelled rows", "check_rows": "check rows"}
NOTABLE_SHARE = 0.1  # The summary says so if more labels might let this share more of the rows be accepted.
SHOWN_CLASSES = 5  # in a sentence. A table has them all.

Record = dict[str, Any]


def with_acceptance(learned: Learned) -> Learned:
    """The run, with what was accepted at the head of its summary."""
    metrics, summary = learned.metrics, learned.summary
    rows = sum(metrics["predicted"].values()) + metrics["rows"]["empty"]
    record = metrics["precision"] | {"accepted_share": sum(metrics["accepted"].values()) / max(rows, 1)}
    measured = {"test rows": metrics["test"]["accepted"]} if "test" in metrics else {}
    if record["rows"]:
        measured[SOURCES[record["source"]]] = record["held_out"]

    refusals = [_refusal(record, part, name) for name, part in _parts(record) if part["threshold"] is None]
    if len(refusals) == len(_parts(record)):
        answer, notes = refusals if record["rows"] else [_nothing_held_out(record)], []
    else:
        answer = [_promise(record, measured.get("test rows")), *refusals, *_shortfalls(measured)]
        notes = [*_rules(record), *_caveats(record), *_untested(measured, metrics["accepted"])]
    curves = [_curve(record, part, name) for name, part in _parts(record) if part["table"]]
    summary = replace(
        summary,
        answer=f"{' '.join(answer)}\n{summary.answer}",
        notes=[*notes, *_repeats(record), *summary.notes],
        results=[*summary.results[:1], *_short_classes(measured), *curves, *summary.results[1:]],
    )
    return replace(learned, metrics=metrics | {"precision": record}, summary=summary)


def _parts(record: Record) -> list[tuple[str, Record]]:
    """Each threshold's record, with the words that say which rows it is for. One for all rows needs none."""
    named = [(f" as {name!r}", part) for name, part in record["named_classes"].items()]
    return [(" as any other class" if named else "", record), *named] if "held_to" in record else named


def _promise(record: Record, test: Record | None) -> str:
    claims = [f"{_percent(record['wanted'])} of those"] if record["wanted"] else []
    for name, part in record["named_classes"].items():
        if part["threshold"] is not None:
            claims.append(f"{_percent(part['wanted'])} of those accepted as {name!r}")
    promise = (
        f"{record['accepted_share']:.1%} of the rows are accepted. At least {' and '.join(claims)} are right, with "
        f"{record['certainty']:.0%} confidence, by {record['rows']:,} {SOURCES[record['source']]}."
    )
    if test and test["precision"] is not None:
        promise += " Of the test rows {share:.1%} are accepted, and {precision:.1%} of those are right.".format(**test)
    return promise


def _nothing_held_out(record: Record) -> str:
    return (
        "No row is accepted: no labelled row could be held out to show a precision. Label some check rows. "
        f"Even if all were right, it would take {sum(part['fewest_rows'] for _, part in _parts(record)):,} rows."
    )


def _refusal(record: Record, part: Record, name: str) -> str:
    source = SOURCES[record.get("source", "cross_validation")]
    start = f"No row is accepted{name}: {record['rows']:,} {source} cannot show {_percent(part['held_to'])} precision."
    if not part["table"]:
        return f"{start} None of them is predicted{name or ' as a class'}."
    if part["more_rows"] is None:
        return (
            f"{start} It takes {part['fewest_rows']:,} distinct accepted rows even if all are right, and here the "
            "surest rows fall short of it. Ask for less, or improve the model with more labelled rows or an encoder."
        )
    return f"{start} About {part['more_rows']:,} more like them would, if the model does as well on those."


def _shortfalls(measured: dict[str, Record]) -> list[str]:
    sentences = []
    for source, scores in measured.items():
        short = [
            "{!r} ({precision:.0%} of {rows:,} right)".format(name, **scores["classes"][name])
            for name in scores["short_classes"]
        ]
        if short:
            falls = "one class falls" if len(short) == 1 else f"{len(short):,} classes fall"
            sentences.append(f"Among the accepted {source}, {falls} short: {some_of(short, SHOWN_CLASSES)}.")
    return sentences


def _rules(record: Record) -> list[str]:
    notes = [
        f"A row is accepted{name} if its confidence is {part['threshold']:.3f} or more. The model keeps that rule."
        for name, part in _parts(record)
        if part["threshold"] is not None
    ]
    if record["wanted"] is None:
        notes.append("Only the named classes are accepted. To accept others too, add an overall precision.")
    for name, part in record["named_classes"].items():
        if part["held_to"] > part["wanted"]:
            notes.append(
                f"{name!r} is held to {_percent(part['held_to'])}, the overall precision. At "
                f"{_percent(part['wanted'])} the other classes would have to make up for it, and no more rows could "
                "be accepted."
            )
    return notes


def _caveats(record: Record) -> list[str]:
    notes = []
    if record["source"] == "cross_validation":
        notes.append(
            "The precision holds for rows like the labelled ones. If those were not drawn at random, or the corpus has "
            "classes that they lack, label check rows from `suggest --random`."
        )
    now, most = (sum(part.get(key, 0) for _, part in _parts(record)) for key in ("coverage", "coverage_if_certain"))
    if most - now >= NOTABLE_SHARE:
        notes.append(
            f"The threshold allows for chance in so few {SOURCES[record['source']]}. With many more, up to "
            f"{most:.0%} of them might be accepted, where {now:.0%} are now."
        )
    return notes


def _untested(measured: dict[str, Record], accepted: dict[str, int]) -> list[str]:
    tested = {name for scores in measured.values() for name in scores["classes"]}
    names = [repr(name) for name, rows in accepted.items() if rows and name not in tested]
    note = f"Nothing shows how right these classes are, since no scored row is accepted as one: {some_of(names)}."
    return [note] if names else []


def _repeats(record: Record) -> list[str]:
    if record["distinct_rows"] == record["rows"]:
        return []
    return [
        f"Only {record['distinct_rows']:,} of the {record['rows']:,} {SOURCES[record['source']]} are distinct. Repeats "
        f"add weight but no evidence, so together they tell as much as {record['effective_rows']:,.0f} rows."
    ]


def _short_classes(measured: dict[str, Record]) -> list[Table]:
    rows = []
    for source, scores in measured.items():
        for name in scores["short_classes"]:
            one = scores["classes"][name]
            interval = "{:.1%} to {:.1%}".format(*one["precision_interval"])
            rows.append(
                [name, source, f"{one['rows']:,}", f"{one['precision']:.1%}", interval, _percent(one["wanted"])]
            )
    header = ["class", "measured on", "accepted", "precision", "95% interval", "wanted"]
    caption = (
        "An overall precision is for the accepted rows together. To hold one class to its own, give --precision "
        "CLASS=P. Where the interval reaches what is wanted, the shortfall may be chance."
    )
    title = "The classes whose accepted rows fall short"
    return [Table(title, header, rows, caption=caption, open_rows=OPEN_ROWS)] if rows else []


def _curve(record: Record, part: Record, name: str) -> Table:
    rows = [
        [
            f"{line['threshold']:.3f}" + (" (chosen)" if line["threshold"] == part["threshold"] else ""),
            *(f"{line[key]:.1%}" for key in ("coverage", "precision", "lower_bound")),
        ]
        for line in part["table"]
    ]
    header = ["least confidence", "accepted", "precision", f"at least, with {record['certainty']:.0%} confidence"]
    title = f"Precision and coverage on the {SOURCES[record['source']]}" + (f" predicted{name}" if name else "")
    caption = "A lower threshold accepts more rows, and more of them are wrong."
    return Table(title, header, rows, brief=part is record, caption=caption)


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
