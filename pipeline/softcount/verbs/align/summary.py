"""What `align` says about a run."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from softcount.features.text.tokeniser import ALREADY_SPLIT, Tokeniser
from softcount.labels.links import parse_links
from softcount.models.alignment.bitext import Bitext
from softcount.report.figures import Cell, Grid
from softcount.report.summary import Summary, Table
from softcount.trained.aligner import SIDES, WordAligner
from softcount.verbs.align.spec import Spec

SAMPLE = 50  # pairs from which the examples are picked
EXAMPLES = 2
READABLE = 12  # words a side in the ideal example: enough to be of interest, and few enough to fit a page


@dataclass(frozen=True)
class AlignableRows:
    """Which rows can be aligned, and the first few that can."""

    aligned: int
    empty: int
    too_long: int
    sample: pa.Table

    @classmethod
    def of(cls, shard: tuple[Bitext, pa.Table]) -> Self:
        bitext, rows = shard
        aligned, sample = len(bitext.shapes), rows.take(np.flatnonzero(bitext.usable)[:SAMPLE])
        return cls(aligned, bitext.empty, rows.num_rows - aligned - bitext.empty, sample)

    def __add__(self, other: Self) -> Self:
        sample = pa.concat_tables([self.sample, other.sample])[:SAMPLE]
        return type(self)(
            self.aligned + other.aligned, self.empty + other.empty, self.too_long + other.too_long, sample
        )

    @property
    def metrics(self) -> dict[str, Any]:
        return {"pairs": {"aligned": self.aligned, "empty": self.empty, "too_long": self.too_long}}


def examples(aligner: WordAligner, rows: pa.Table) -> list[dict[str, Any]]:
    """Pairs of a readable size: their tokens, the model's links and, if the rows have them, the reference's."""
    rows, split = rows[:SAMPLE], Tokeniser(aligner.tokeniser.kind, lowercase=False).split
    shown = {side: split(rows[side]) for side in SIDES}
    size_gap = sum(np.abs(np.diff(tokens.offsets) - READABLE) for tokens in shown.values())
    shown["links"] = aligner.predict(rows)["links"].fill_null("")
    if "links" in rows.column_names and aligner.tokeniser.kind in ALREADY_SPLIT:
        shown["reference"] = rows["links"]
    return list(pa.table(shown).take(np.argsort(size_gap, kind="stable")[:EXAMPLES]).to_pylist())


def summarise(job: Spec, metrics: dict[str, Any], lexicon: pa.Table) -> Summary:
    pairs = metrics["pairs"]
    answer = f"Aligned {pairs['aligned']:,} pairs with the {job.method} model."
    if test := metrics.get("test"):
        answer += (
            f" Alignment error rate {test['aer']:.3f} on {test['pairs']:,} test pairs"
            f" (precision {test['precision']:.3f}, recall {test['recall']:.3f})."
        )
    reasons = {"empty": "an empty side", "too_long": f"a side longer than --max-length {job.max_length}"}
    notes = [f"Pairs with {why}, and so null links: {pairs[key]:,}." for key, why in reasons.items() if pairs[key]]
    if test and test["links_outside"]:
        notes.append(f"Test links that lie outside their sentences, and so were missed: {test['links_outside']:,}.")
    translations = [
        (row["source"], row["target"], f"{row['links']:,.0f}", f"{row['target_given_source']:.2f}")
        for row in lexicon[:10].to_pylist()
    ]
    header = "source", "target", "links", "p(target | source)"
    return Summary(
        answer,
        notes,
        [Table("The commonest translations", header, translations)],
        list(map(_grid, metrics["examples"])),
    )


def _grid(example: dict[str, Any]) -> Grid:
    def marks(text: str | None) -> dict[tuple[int, int], str]:
        links = parse_links(pa.array([text or ""]))
        places = zip(links.source.tolist(), links.target.tolist(), strict=True)
        return {place: "●" if sure else "○" for place, sure in zip(places, links.sure, strict=True)}

    ours, reference = marks(example["links"]), marks(example.get("reference"))
    cells = {link: Cell(0.9 if link in ours else 0.0, reference.get(link, "")) for link in ours | reference}
    caption = "Shaded: the model's links." + (" The reference's are ● sure and ○ possible." if reference else "")
    return Grid("An aligned pair", example["source"] or [""], example["target"] or [""], cells, caption)
