"""What a practised user gets from the labels alone: a balanced SVM on words, word pairs and character n-grams."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.svm import LinearSVC

SPELT_CHARACTERS = 1500


def column(file: Path, name: str) -> list[str]:
    return pq.read_table(file)[name].to_pylist()


def svm_scores(pool: Path, draws: list[Path], test: Path) -> np.ndarray:
    """(draws, 2): accuracy and macro-F1. The pool gives only the vocabulary and its idf."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(column(pool, "text"))
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    characters.fit(text[:SPELT_CHARACTERS] for text in column(pool, "text"))

    def features(file: Path) -> sparse.csr_matrix:
        texts = column(file, "text")
        return sparse.hstack([words.transform(texts), characters.transform(text[:SPELT_CHARACTERS] for text in texts)])

    rows, truth, scores = features(test), column(test, "label"), []
    for draw in draws:
        model = LinearSVC(class_weight="balanced", random_state=0).fit(features(draw), column(draw, "label"))
        predicted = model.predict(rows)
        scores.append([accuracy_score(truth, predicted), f1_score(truth, predicted, average="macro")])
    return np.array(scores)
