"""What `grammar` says about a run."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from softcount.arrays import Ints
from softcount.features.structured.trees import Treebank, write_trees
from softcount.features.text.tokeniser import Tokens
from softcount.models.grammar.pcfg import parsable
from softcount.report.figures import Node, Parse
from softcount.report.summary import Summary, Table
from softcount.trained.grammar import GrammarModel
from softcount.verbs.grammar.spec import Spec

EXAMPLES = 2
READABLE = 10  # words in the ideal example: enough to be of interest, and few enough to fit a page


@dataclass(frozen=True)
class ParsableRows:
    """Which rows can be parsed, and a few that would make good examples."""

    parsed: int
    empty: int
    too_long: int
    sample: Tokens

    @classmethod
    def of(cls, sentences: Tokens, max_length: int) -> Self:
        lengths, usable = sentences.sequences.lengths, sentences.take(parsable(sentences.sequences, max_length))
        return cls(
            len(usable.sequences),
            int((lengths == 0).sum()),
            int((lengths > max_length).sum()),
            usable.take(_readable(usable)),
        )

    def __add__(self, other: Self) -> Self:
        both = self.sample + other.sample
        return type(self)(
            parsed=self.parsed + other.parsed,
            empty=self.empty + other.empty,
            too_long=self.too_long + other.too_long,
            sample=both.take(_readable(both)),
        )

    @property
    def metrics(self) -> dict[str, Any]:
        return {"sentences": {"parsed": self.parsed, "empty": self.empty, "too_long": self.too_long}}


def examples(parser: GrammarModel, coverage: ParsableRows, known: Treebank | None) -> list[dict[str, str]]:
    """Parses of a readable size: of test sentences beside their reference trees, or else of the corpus."""
    if not known:
        return list(parser.parse(coverage.sample).to_pylist())
    known = known.take(parsable(known.leaves.sequences, parser.grammar.max_length))
    shown = known.take(_readable(known.leaves))
    return list(
        parser.parse(shown.leaves).append_column("reference", write_trees(shown.forest, shown.leaves)).to_pylist()
    )


def summarise(job: Spec, metrics: dict[str, Any], parser: GrammarModel) -> Summary:
    sentences, trees, grammar = metrics["sentences"], metrics["trees"], parser.grammar
    origin = f"read off {trees:,} trees" if trees else "induced from raw sentences"
    answer = [f"A grammar of {len(grammar.rules):,} rules, {origin}."]
    if kept := metrics.get("kept_round"):
        answer.append(f"Inside-outside refined it up to round {kept}.")
    elif "held_out" in metrics and not metrics["held_out"]["sentences"]:
        answer.append("There were too few trees to try inside-outside on, so no round was kept. Give --dev.")
    elif "held_out" in metrics:
        answer.append("No round of inside-outside did better on held-out trees, so none was kept.")
    if test := metrics.get("test"):
        scored = _f1(test, trees)
        against = f", against {test['baseline_f1']:.3f} from the trees alone" if "baseline_f1" in test else ""
        answer.append(f"{scored} on {test['sentences']:,} test sentences of up to {job.max_length} words{against}.")
    elif dev := metrics.get("dev"):
        answer.append(f"{_f1(dev, trees)} on {dev['sentences']:,} dev sentences.")
    counted = {
        "parsed": "Sentences parsed",
        "empty": "Empty rows, with a null tree",
        "too_long": f"Sentences longer than --max-length {job.max_length}, with a null tree",
    }
    notes = [f"{what}: {sentences[key]:,}." for key, what in counted.items() if sentences[key]]
    parses = [(example["tree"],) for example in metrics["examples"] if example["tree"]]
    titles = {"tree": "A parse", "reference": "Its reference tree"}
    figures = [
        Parse(titles[key], _drawn(one[key])) for one in metrics["examples"][:1] for key in titles if one.get(key)
    ]
    return Summary(" ".join(answer), notes, [Table("Examples", ("tree",), parses)] if parses else [], figures)


def _f1(scores: dict[str, float], trees: int) -> str:
    """Format the F1: unlabelled for an induced grammar, whose labels do not match a treebank's."""
    return f"Labelled F1 {scores['f1']:.3f}" if trees else f"Unlabelled F1 {scores['unlabelled_f1']:.3f}"


def _drawn(brackets: str) -> Node:
    open_nodes: list[tuple[str, list[Node]]] = [("", [])]
    for label, word in re.findall(r"\(([^\s()]+)|([^\s()]+)|\)", brackets):
        if label:
            open_nodes.append((label, []))
        elif word:
            open_nodes[-1][1].append(Node(word))
        else:
            closed, children = open_nodes.pop()
            open_nodes[-1][1].append(Node(closed, children))
    return open_nodes[0][1][0]


def _readable(sentences: Tokens) -> Ints:
    return np.sort(np.argsort(np.abs(sentences.sequences.lengths - READABLE), kind="stable")[:EXAMPLES])
