"""The time that a fresh process takes to import softcount, load a model and answer one text, and then each further one.

    python benchmarks/serving.py TASK...

A TASK is a folder with pool.parquet, labelled-0.parquet and test.parquet.
"""

import compileall
import json
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
from timing import measure, print_table, softcount

REPEATS, TEXTS = 3, 500
SERVICE = """
import json, sys, time
model_folder, texts_file = sys.argv[1:]
texts = json.load(open(texts_file))

def each_text(predict):
    predict(texts[:2])  # A batch loads what one plain text can do without.
    start = time.perf_counter()
    for text in texts:
        predict([text])
    return 1000 * (time.perf_counter() - start) / len(texts)

start = time.perf_counter()
import softcount
model = softcount.load(model_folder)
model.predict(texts[:1])
print(json.dumps([time.perf_counter() - start, each_text(model.predict), each_text(model.predict_table)]))
"""


def main(*tasks: Path) -> None:
    compileall.compile_dir(Path(find_spec("softcount").origin).parent, quiet=1)  # as pip does on installing
    rows = []
    with TemporaryDirectory() as folder:
        run, texts = Path(folder, "run"), Path(folder, "texts.json")
        for task in tasks:
            job = ["--labelled", task / "labelled-0.parquet", "--out", run, "--overwrite"]
            measure(softcount("classify", task / "pool.parquet", *job))
            texts.write_text(json.dumps(pq.read_table(task / "test.parquet")["text"][:TEXTS].to_pylist()))
            outputs = [measure([sys.executable, "-c", SERVICE, run, texts]).output for _ in range(REPEATS)]
            rows.append([task.name, *(f"{figure:.2f}" for figure in np.median(list(map(json.loads, outputs)), axis=0))])
    print_table(["Task", "First answer, s", "Each further one, ms", "With `predict_table`, ms"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 1 else sys.exit(__doc__)
