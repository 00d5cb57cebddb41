"""The main job in scikit-learn. Arguments: the pool, the labelled rows, and the Parquet file to write."""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.semi_supervised import SelfTrainingClassifier

pool, labelled = map(pd.read_parquet, sys.argv[1:3])
classes, labels = np.unique(labelled["label"].to_numpy(), return_inverse=True)
counts = CountVectorizer(min_df=3).fit_transform(pd.concat([labelled["text"], pool["text"]]))
model = SelfTrainingClassifier(MultinomialNB(alpha=0.03), max_iter=10)
model.fit(counts, np.concatenate([labels, np.full(len(pool), -1)]))
posteriors = model.predict_proba(counts[len(labelled) :])
predictions = {"id": pool["id"], "prediction": classes[posteriors.argmax(axis=1)], "confidence": posteriors.max(axis=1)}
pd.DataFrame(predictions).to_parquet(sys.argv[3])
