"""k-means on tf-idf in scikit-learn. Arguments: the corpus, clusters, rounds, and the Parquet file to write."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer


def tf_idf(texts):
    """The terms and weights that softcount uses by default."""
    return TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True, min_df=3, dtype=np.float32).fit_transform(texts)


if __name__ == "__main__":
    corpus = pd.read_parquet(sys.argv[1])
    model = KMeans(int(sys.argv[2]), max_iter=int(sys.argv[3]), tol=0, n_init=1, random_state=0)
    pd.DataFrame({"id": corpus["id"], "cluster": model.fit_predict(tf_idf(corpus["text"]))}).to_parquet(sys.argv[4])
    print(model.n_iter_)
