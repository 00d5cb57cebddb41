"""Tri-training in sslearn, which needs dense rows. Arguments: the pool, the labelled rows and the test rows."""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sslearn.wrapper import TriTraining

pool, labelled, test = map(pd.read_parquet, sys.argv[1:4])
classes, labels = np.unique(labelled["label"].to_numpy(), return_inverse=True)
words = TfidfVectorizer(min_df=3, sublinear_tf=True, dtype=np.float32).fit(pool["text"])
rows = words.transform(pd.concat([labelled["text"], pool["text"]])).toarray()
model = TriTraining(MultinomialNB(alpha=0.03), random_state=0).fit(
    rows, np.concatenate([labels, np.full(len(pool), -1)])
)
predicted = classes[model.predict(words.transform(test["text"]).toarray())]
print(np.mean(predicted == test["label"].to_numpy()))
