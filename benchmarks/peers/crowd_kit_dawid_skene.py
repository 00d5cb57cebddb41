"""Dawid and Skene's model in crowd-kit. Arguments: the votes, and the file for the combined labels, both Parquet."""

import sys

import pandas as pd
from crowdkit.aggregation import DawidSkene

votes = pd.read_parquet(sys.argv[1]).rename(columns={"id": "task", "source": "worker"})
DawidSkene(n_iter=100).fit_predict(votes).rename("label").rename_axis("id").reset_index().to_parquet(sys.argv[2])
