"""SetFit with its defaults and 20 iterations, on one thread. It prints its test scores and its CPU seconds to tune.

python benchmarks/peers/setfit_classifier.py MODEL LABELLED TEST
"""

import json
import sys
import tempfile
import time

import pyarrow.parquet as pq
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.metrics import accuracy_score, f1_score

LONGEST = 128  # word pieces of a row, as for softcount's tuned encoder. Time is at least in proportion.


def main(name: str, labelled: str, test: str) -> None:
    torch.set_num_threads(1)
    model, rows = SetFitModel.from_pretrained(name), Dataset.from_dict(pq.read_table(labelled).to_pydict())
    model.model_body.max_seq_length = LONGEST
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(folder, num_iterations=20, save_strategy="no", report_to="none")
        trainer, start = Trainer(model=model, args=arguments, train_dataset=rows), time.process_time()
        trainer.train()
        seconds = time.process_time() - start
    tested = pq.read_table(test).to_pydict()
    truth, predicted = tested["label"], list(model.predict(tested["text"]))
    scores = {"accuracy": accuracy_score(truth, predicted), "macro_f1": f1_score(truth, predicted, average="macro")}
    print(json.dumps(scores | {"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
