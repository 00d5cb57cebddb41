"""What `brown` says about a run."""

from itertools import zip_longest

import numpy as np

from softcount.features.words.word_clusters import WordClusters
from softcount.methods.unsupervised.brown import BrownOutcome
from softcount.report.figures import ClusterTree, Node
from softcount.report.summary import Summary, Table
from softcount.verbs.brown.spec import Spec

SHOWN_CLUSTERS = 12
SHOWN_WORDS = 8
DRAWN_LEAVES = 40


def summarise(job: Spec, outcome: BrownOutcome, words_left_out: int, tokens_left_out: int) -> Summary:
    clusters, notes = outcome.model, []
    if words_left_out:
        limit = f"--max-vocabulary {job.max_vocabulary}"
        if len(clusters.words) < job.max_vocabulary:
            limit = f"--min-count {job.min_count}"
        notes.append(
            f"{limit} left out the rarest words: at least {words_left_out:,}, "
            f"which are {tokens_left_out / outcome.tally.tokens:.1%} of the tokens."
        )
    if len(clusters.paths) < job.clusters:
        notes.append(f"There are too few words for {job.clusters:,} clusters, so each has its own.")
    if outcome.stop_reason == "round limit":
        notes.append("Words were still moving. The same command with a larger --rounds carries on.")
    sizes, members = np.bincount(clusters.clusters), clusters.members(SHOWN_WORDS)
    rows = [
        [path, f"{size:,}", " ".join(words)] for path, size, words in zip(clusters.paths, sizes, members, strict=True)
    ]
    header, many = ["Path", "Words", "Commonest"], len(rows) > SHOWN_CLUSTERS
    tables = [Table("All clusters", header, rows, brief=not many)]
    if many:
        tables.insert(0, Table("Clusters from across the tree", header, rows[:: -(-len(rows) // SHOWN_CLUSTERS)]))
    return Summary(
        f"Put {len(clusters.words):,} words in {len(clusters.paths):,} clusters. "
        f"The average mutual information (AMI) of adjacent words' clusters is {outcome.ami:.3f} bits; more is better.",
        notes,
        tables,
        [_tree(clusters)],
    )


def _tree(clusters: WordClusters) -> ClusterTree:
    """Draw the top of the tree, expanding the branch with most tokens until there are enough leaves."""
    tokens, members = np.bincount(clusters.clusters, clusters.counts), clusters.members(SHOWN_WORDS)

    def under(prefix: str) -> list[int]:
        return sorted(
            (at for at, path in enumerate(clusters.paths) if path.startswith(prefix)), key=lambda at: -tokens[at]
        )

    leaves = {"": under("")}
    while len(leaves) < DRAWN_LEAVES and (branches := [prefix for prefix in leaves if len(leaves[prefix]) > 1]):
        opened = max(branches, key=lambda prefix: tokens[leaves[prefix]].sum())
        del leaves[opened]
        leaves |= {opened + bit: below for bit in "01" if (below := under(opened + bit))}

    def node(prefix: str) -> Node:
        if prefix in leaves:
            words = [word for rank in zip_longest(*(members[at] for at in leaves[prefix])) for word in rank if word]
            return Node(" ".join(words[:SHOWN_WORDS])[:80])
        return Node(children=[node(prefix + bit) for bit in "01" if under(prefix + bit)])

    return ClusterTree(
        "The tree of word clusters", node(""), "A leaf is a cluster or a branch, with common words of it."
    )
