"""The data of each kind of figure in a report. `drawing.py` lays them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Curve:
    title: str
    points: Sequence[tuple[float, float]]
    x: str  # what the horizontal axis is
    reference: Sequence[tuple[float, float]] = ()  # a dashed line to compare with
    reference_name: str = ""
    shares: bool = False  # whether the heights are shown as percentages
    caption: str = ""


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    interval: Sequence[float]
    chosen: bool = False


@dataclass(frozen=True)
class Intervals:
    """Shares, each with its interval."""

    title: str
    estimates: Sequence[Estimate]
    caption: str = "Bars are 95% intervals. What was chosen is in bold."


@dataclass(frozen=True)
class Series:
    """Shares over time, with their intervals as a band."""

    title: str
    days: Sequence[int]  # ascending
    estimates: Sequence[Estimate]  # named for their periods
    caption: str = ""


@dataclass(frozen=True)
class Cell:
    shade: float  # from 0 to 1
    text: str = ""


@dataclass(frozen=True)
class Grid:
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Mapping[tuple[int, int], Cell]
    caption: str = ""


@dataclass(frozen=True)
class Node:
    label: str = ""
    children: Sequence["Node"] = field(default_factory=tuple)
    height: float | None = None  # by default, one more than its tallest child's


@dataclass(frozen=True)
class ClusterTree:
    """A tree with its leaves one below another, each with a line of text."""

    title: str
    root: Node
    caption: str = ""


@dataclass(frozen=True)
class Parse:
    """A tree over the words of a sentence."""

    title: str
    root: Node


@dataclass(frozen=True)
class Word:
    text: str
    tag: str
    head: int  # from 1, or 0 for the root
    relation: str
    wrong: bool = False


@dataclass(frozen=True)
class Dependencies:
    """The words of a sentence, with an arc to each from its head."""

    title: str
    words: Sequence[Word]
    caption: str = ""


Figure = Curve | Intervals | Series | Grid | ClusterTree | Parse | Dependencies
