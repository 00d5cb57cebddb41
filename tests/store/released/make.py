"""Write VERSION.zip: a small model of each kind in today's format, its checkpoints, some rows and its predictions.

Run it once for a new format version, as `PYTHONPATH=tests python tests/store/released/make.py`. An archive of a
released version is never written again.
"""

import contextlib
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from samples import write_input

from softcount.cli import run
from softcount.store.model import FORMAT_VERSION

CLASSIFY = "corpus.parquet --labelled labels.parquet"
TAG = "tag sentences.txt --labelled train.conllu --rounds 1"
JOBS = {
    "auto": f"classify {CLASSIFY} --dimensions 4",
    "em": f"classify {CLASSIFY} --method em --components 2",
    "co-training": f"classify {CLASSIFY} --method co-training --views title body",
    "tri-training": f"classify {CLASSIFY} --method tri-training --variant generalised --learner knn svm ridge",
    "label-propagation": f"classify {CLASSIFY} --method label-propagation --vector-column vector",
    "table": f"classify {CLASSIFY} --method supervised --feature-columns age zip --categorical-columns zip",
    "cluster-then-label": f"classify {CLASSIFY} --method cluster-then-label",
    "condense": f"condense {CLASSIFY} --teacher em --dimensions 4",
    "brown": "brown corpus.parquet --clusters 5",
    "topics": "topics corpus.parquet --topics 3 --rounds 2",
    "k-means": "cluster corpus.parquet --clusters 3",
    "naive-bayes": "cluster corpus.parquet --clusters 3 --method naive-bayes",
    "gaussian-mixture": "cluster corpus.parquet --clusters 3 --method gaussian-mixture --dimensions 4",
    "ward": "cluster corpus.parquet --clusters 3 --method ward --dimensions 4",
    "from-runs": f"classify {CLASSIFY} --method em --features run:brown run:topics run:k-means",
    "tag": TAG,
    "baum-welch": f"{TAG} --method baum-welch",
    "stacking": f"{TAG} --method stacking",
    "align": "align pairs.txt",
    "ibm2": "align pairs.txt --method ibm2",
    "grammar": "grammar sentences.txt --labelled trees.mrg --rounds 1",
}

if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"{FORMAT_VERSION}.zip")
    if archive.exists():
        sys.exit(f"{archive} exists.")
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in ("corpus.parquet", "labels.parquet", "sentences.txt", "train.conllu", "pairs.txt", "trees.mrg"):
            write_input(Path(name))
        for name, job in JOBS.items():
            data = Path(job.split()[1])
            if run([*job.split(), "--out", name]) or run(["predict", name, str(data), "--out", f"{name}-out"]):
                sys.exit(f"{name} failed.")
            shutil.copytree(f"{name}/model", f"kept/{name}/model")
            rounds = sorted(Path(name).glob("checkpoints/**/round-*"))
            for last in {one.parent: one for one in rounds}.values():
                shutil.copytree(last, "kept" / last)
            shutil.copytree(f"{name}-out", f"kept/{name}/expected", ignore=shutil.ignore_patterns(".*", "_*"))
            shutil.copy(data, f"kept/{name}/rows{data.suffix}")
        shutil.make_archive(str(archive.with_suffix("")), "zip", "kept")
