"""The three forms that an answer takes: one class, any number of labels, or spans."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import msgspec

from softcount.corpus.columns.column import Column
from softcount.corpus.columns.label_sets import LabelSet
from softcount.corpus.columns.labels import Label
from softcount.errors import InputError
from softcount.labels.tags.columns import Tags


class Span(NamedTuple):
    start: int  # in characters, as Python counts them
    end: int
    label: str


class Form(Protocol):
    """A `label` is an answer in this form. It is never None, and can be compared and hashed."""

    name: ClassVar[str]  # as the folder records it
    file: ClassVar[str]
    role: ClassVar[str]  # under which the readers know the column of answers

    @property
    def column(self) -> Column: ...

    def checked(self, given: Any, text: str) -> Any:
        """The label for what a caller gave about this text."""

    def read(self, cell: Any) -> Any:
        """The label for a value of the `column`."""

    def written(self, label: Any) -> Any:
        """The value to put in a file."""

    def classes_in(self, label: Any) -> Collection[str]: ...

    def replaced(self, label: Any, old: str, new: str | None) -> Any:
        """With one class in place of another, or without it. None if that leaves no answer."""


@dataclass(frozen=True)
class OneClass:
    header: str = "label"
    name: ClassVar[str] = "classes"
    file: ClassVar[str] = "labels.csv"
    role: ClassVar[str] = "label"

    @property
    def column(self) -> Column:
        return Label((self.header,), "--label-column")

    def checked(self, given: Any, text: str) -> str:
        return str(_converted(given, str, "the name of a class"))

    def read(self, cell: str) -> str:
        return cell

    def written(self, label: str) -> str:
        return label

    def classes_in(self, label: str) -> Collection[str]:
        return (label,)

    def replaced(self, label: str, old: str, new: str | None) -> str | None:
        return new if label == old else label


@dataclass(frozen=True)
class SeveralLabels:
    header: str = "label"
    name: ClassVar[str] = "multi-label"
    file: ClassVar[str] = "labels.csv"
    role: ClassVar[str] = "label"

    @property
    def column(self) -> Column:
        return LabelSet((self.header,), "--label-column")

    def checked(self, given: Any, text: str) -> tuple[str, ...]:
        return self.read(_converted(given, list[str], "a list of labels, which may be empty"))

    def read(self, cell: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(cell)))

    def written(self, label: tuple[str, ...]) -> str:
        return msgspec.json.encode(label).decode()

    def classes_in(self, label: tuple[str, ...]) -> Collection[str]:
        return label

    def replaced(self, label: tuple[str, ...], old: str, new: str | None) -> tuple[str, ...]:
        return self.read(filter(None, (new if name == old else name for name in label)))


@dataclass(frozen=True)
class SomeSpans:
    name: ClassVar[str] = "entities"
    file: ClassVar[str] = "labels.jsonl"
    role: ClassVar[str] = "tags"

    @property
    def column(self) -> Column:
        return Tags(("spans",), "--entities")

    def checked(self, given: Any, text: str) -> tuple[Span, ...]:
        """Spaces at either end of a span are left out of it."""
        spans: list[Span] = []
        for start, end, label in sorted(_converted(given, list[Span], "a list of spans, each (start, end, type)")):
            marked = text[start:end]
            if not (0 <= start < end <= len(text) and marked.strip()):
                raise InputError(f"The span from {start} to {end} marks nothing in a text of {len(text)} characters.")
            start += len(marked) - len(marked.lstrip())
            if spans and start < spans[-1].end:
                raise InputError(f"The span {marked!r} overlaps another.")
            spans.append(Span(start, start + len(marked.strip()), label))
        return tuple(spans)

    def read(self, cell: dict[str, Any]) -> tuple[Span, ...]:
        return tuple(sorted(Span(one["start"], one["end"], one["label"]) for one in cell["spans"]))

    def written(self, label: tuple[Span, ...]) -> list[dict[str, Any]]:
        return [span._asdict() for span in label]

    def classes_in(self, label: tuple[Span, ...]) -> Collection[str]:
        return dict.fromkeys(span.label for span in label)

    def replaced(self, label: tuple[Span, ...], old: str, new: str | None) -> tuple[Span, ...]:
        return tuple(span._replace(label=name) for span in label if (name := new if span.label == old else span.label))


def _converted(given: Any, kind: type[Any], wanted: str) -> Any:
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError:
        raise InputError(f"An answer must be {wanted}, and not {str(given)[:80]!r}.") from None
