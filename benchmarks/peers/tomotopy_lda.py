"""tomotopy's 1,000 sweeps on every core. Arguments: the documents, the number of topics, and the JSON file to write."""

import json
import os
import sys
from pathlib import Path

import tomotopy

model = tomotopy.LDAModel(k=int(sys.argv[2]), seed=0)
for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
    model.add_doc(line.split())
model.train(1000, workers=os.cpu_count())
Path(sys.argv[3]).write_text(json.dumps([[word for word, _ in model.get_topic_words(k, 10)] for k in range(model.k)]))
