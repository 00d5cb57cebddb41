"""Small invented corpora, in which each class leans towards its own words."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from softcount.engine.shards import Shards
from softcount.methods.classification.problem import Problem
from softcount.models.rows import Examples, Rows, View

WORDS = View(("words",))
NAMES = np.array(["art", "food", "sport"])


def counts(rows, seed=0, classes=3, terms=90, length=14):
    """A matrix of counts, and each row's class."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % classes
    leanings = np.where(np.arange(terms) % classes == np.arange(classes)[:, None], 4.0, 1.0)
    drawn = random.multinomial(length, (leanings / leanings.sum(axis=1, keepdims=True))[labels])
    return sparse.csr_array(drawn.astype(np.float32)), labels


def problem(labelled=9, unlabelled=150, seed=0, shards=3):
    """The problem, then its labelled matrix, their labels, and the unlabelled matrix."""
    matrix, labels = counts(labelled + unlabelled, seed)
    matrix.data *= np.random.default_rng(seed).uniform(0.8, 1.2, matrix.nnz)  # whole counts give exact ties
    known, unknown = matrix[:labelled], matrix[labelled:]
    corpus = Rows(np.arange(unlabelled), {"words": unknown})
    parts = Shards.here(*(corpus.take(part) for part in np.array_split(np.arange(unlabelled), shards)))
    examples = Examples.of(Rows(np.arange(labelled), {"words": known}), labels[:labelled], 3)
    return Problem.of(examples, parts), known, labels[:labelled], unknown


def texts(rows, seed=0):
    """A table of id, text, title, body and label."""
    matrix, labels = counts(rows, seed)
    random = np.random.default_rng(seed)
    words = [
        [f"w{term}" for term in random.permutation(np.repeat(np.arange(90), row))]
        for row in matrix.toarray().astype(int)
    ]
    parts = {"text": slice(None), "title": slice(7), "body": slice(7, None)}
    columns = {name: [" ".join(row[part]) for row in words] for name, part in parts.items()}
    return pa.table({"id": np.arange(rows) + 100} | columns | {"label": NAMES[labels]})


def write_task(folder, rows=600):
    """corpus.parquet, labelled.parquet and test.parquet."""
    pq.write_table(texts(rows).drop_columns("label"), folder / "corpus.parquet")
    pq.write_table(texts(9, 1), folder / "labelled.parquet")
    pq.write_table(texts(300, 2), folder / "test.parquet")
    return folder
