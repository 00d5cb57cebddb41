"""Word alignments against a reference (Och and Ney 2003)."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Ints


@dataclass(frozen=True)
class Links:
    """Distinct links in order of row. Positions count from 0."""

    rows: Ints
    source: Ints
    target: Ints
    sure: Bools  # the others are merely possible


def count_links(found: Links, reference: Links) -> Ints:
    """|A|, |S|, |A ∩ S| and |A ∩ P|, where P includes S. They add up across shards."""
    both = [np.stack([links.rows, links.source, links.target]) for links in (found, reference)]
    sizes = np.hstack(both).max(axis=1, initial=0) + 1
    chosen, possible = (np.ravel_multi_index(tuple(links), sizes) for links in both)
    sure = np.unique(possible[reference.sure])
    return np.array([len(chosen), len(sure), np.isin(chosen, sure).sum(), np.isin(chosen, possible).sum()])


def link_scores(counts: Ints) -> dict[str, float]:
    """Alignment error rate, precision on the possible links and recall of the sure ones."""
    chosen, sure, in_sure, in_possible = counts.tolist()
    return {
        "aer": 1 - (in_sure + in_possible) / max(chosen + sure, 1),
        "precision": in_possible / max(chosen, 1),
        "recall": in_sure / max(sure, 1),
    }
