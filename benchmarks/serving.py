"""The CPU time of a fresh process to import softcount, load a model and answer one text, and then each further one.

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
model_folder, texts_file, pandas = sys.argv[1:]

class NoPandas:
    def find_spec(self, name, path=None, target=None):
        if name == "pandas":
            raise ModuleNotFoundError(name)

if pandas == "absent":  # Arrow imports pandas if it is installed, although softcount does not need it.
    sys.meta_path.insert(0, NoPandas())
texts = json.load(open(texts_file))

def each_text():
    start = time.process_time()
    for text in texts:
        model.predict([text])
    return (time.process_time() - start) / len(texts)

start = time.process_time()
import softcount
model = softcount.load(model_folder)
model.predict(texts[:1])
first, further = time.process_time() - start, each_text()
model.predict(texts * 4)  # starts Numba
print(json.dumps([first, 1000 * further, 1000 * each_text()]))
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
            figures = {}
            for pandas in ("installed", "absent"):
                outputs = [measure([sys.executable, "-c", SERVICE, run, texts, pandas]).output for _ in range(REPEATS)]
                figures[pandas] = np.median(list(map(json.loads, outputs)), axis=0)
            first, further, warm = figures["installed"]
            rows.append([task.name, *(f"{figure:.2f}" for figure in (first, figures["absent"][0], further, warm))])
    print_table(["Task", "First answer, s", "Without pandas, s", "Each further one, ms", "After a batch, ms"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 1 else sys.exit(__doc__)
