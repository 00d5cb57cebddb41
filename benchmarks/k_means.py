"""k-means, Parquet to Parquet, whole process, against scikit-learn. Both partitions are scored on its matrix.

python benchmarks/k_means.py CORPUS.parquet [--clusters 20] [--rounds 20]
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from peers import sklearn_k_means
from scipy import sparse
from timing import measure, print_table, softcount


def squared_distances(matrix: sparse.csr_matrix, clusters: np.ndarray) -> float:
    """Of the rows from the means of their clusters."""
    sums = sparse.csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters))))) @ matrix
    return matrix.power(2).sum() - (sums.power(2).sum(axis=1) / np.maximum(np.bincount(clusters), 1)).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clusters", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    corpus, clusters = options.corpus, options.clusters
    os.environ["OMP_NUM_THREADS"] = str(os.cpu_count())

    with TemporaryDirectory() as out:
        ours, theirs = Path(out, "run/predictions"), Path(out, "peer.parquet")
        peer = measure([sys.executable, sklearn_k_means.__file__, corpus, clusters, options.rounds, theirs])
        rounds = int(peer.output)
        job = softcount("cluster", corpus, "--tolerance", 0, "--out", ours.parent, "--overwrite")
        measure([*job, "--clusters", 2, "--rounds", 1])  # compiles the kernels, as the first run after installing does
        cost = measure([*job, "--clusters", clusters, "--rounds", rounds])
        matrix = sklearn_k_means.tf_idf(pd.read_parquet(corpus)["text"]).astype(np.float64)
        rows = []
        for name, one, written in (("softcount", cost, ours), ("scikit-learn", peer, theirs)):
            objective = squared_distances(matrix, pd.read_parquet(written)["cluster"].fillna(0).to_numpy(int))
            figures = f"{one.seconds:.1f}", f"{one.gigabytes:.2f}", f"{one.seconds / cost.seconds:.1f}"
            rows.append([name, rounds, f"{objective:,.0f}", *figures])
    print_table(["", "Rounds", "Squared distances", "Seconds", "GB", "Time over softcount's"], rows)


if __name__ == "__main__":
    main()
