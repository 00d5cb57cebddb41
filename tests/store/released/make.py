"""Freeze a release: write a folder, named after its version, of what that version stores and predicts.

Run it once, with the released code and the sentence-transformers extra, as
`PYTHONPATH=tests python tests/store/released/make.py`. A release's folder is never written again. `fields.json` lists
the fields of each stored class, and `runs.tar.xz` holds:

    NAME/              for each job: model/, a pickle of it, checkpoints, stages, some rows and its predictions
    NAME/              for each estimator that was fitted in Python: its pickle, some rows and its predictions
    whole/             a finished run as the command left it, beside its input
"""

import contextlib
import json
import os
import pickle
import re
import shutil
import sys
import tarfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZipFile

import awkward
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import toy
from mean_learner import MeanLearner
from samples import write_input
from tiny_encoder import write_bert, write_encoder, write_settings

import softcount
from softcount.cli import run
from softcount.store.checkpoints import Checkpoints
from softcount.store.names import CLASSES, FIELDS, stored_class
from softcount.store.place import Place
from softcount.store.runs.run import Run

CLASSIFY = "corpus.parquet --labelled labels.parquet"
AWKWARD = "classify awkward.parquet --labelled awkward-labels.parquet --probabilities"
TAG = "tag sentences.txt --labelled train.conllu --rounds 1"
ENTITIES = "tag lines.parquet --labelled entities.jsonl --rounds 1"
JOBS = {
    "auto": f"classify {CLASSIFY} --dimensions 4",
    "em": f"classify {CLASSIFY} --method em --components 2",
    "co-training": f"classify {CLASSIFY} --method co-training --views title body",
    "tri-training": f"classify {CLASSIFY} --method tri-training --variant generalised --learner knn svm ridge",
    "label-propagation": f"classify {CLASSIFY} --method label-propagation --vector-column vector",
    "table": f"classify {CLASSIFY} --method supervised --feature-columns age zip --categorical-columns zip",
    "cluster-then-label": f"classify {CLASSIFY} --method cluster-then-label",
    "threshold": f"classify {CLASSIFY} --method em --dev dev.parquet --precision 0.8",
    "checked": f"classify {CLASSIFY} --method em --checked dev.parquet",
    "no-class": "classify corpus.parquet --labelled dev.parquet --method em --other sport",
    "multi-label": "classify corpus.parquet --labelled label-sets.parquet --multi-label --rounds 2",
    "many-classes": "classify corpus.parquet --labelled many.parquet --method em --rounds 1 --folds 0 --keep-labels *",
    "cleaning": f"{AWKWARD} --method supervised --min-rows 1",
    "two-columns": f"classify {CLASSIFY} --method supervised --text-column title body",
    "footers": "cluster mails.parquet --clusters 3",
    "characters": f"{AWKWARD} --method supervised --features characters --max-vocabulary 500",
    "word-pairs": f"{AWKWARD} --dimensions 4 --rounds 2",
    "encoder": f"{AWKWARD} --method supervised --features embedding:tiny",
    "encoder-and-words": f"{AWKWARD} --features embedding:pooled --dimensions 4 --rounds 2",
    "student": f"classify {CLASSIFY} --teacher embedding:tiny --dimensions 4 --rounds 2",
    "tuned": f"classify {CLASSIFY} --features embedding:bert --tune-encoder --folds 2 --dimensions 4 --rounds 1",
    "condense": f"condense {CLASSIFY} --teacher em --dimensions 4",
    "brown": "brown corpus.parquet --clusters 5",
    "brown-merge": "brown awkward.parquet --clusters 5 --method merge",
    "topics": "topics corpus.parquet --topics 3 --rounds 2",
    "variational": "topics awkward.parquet --topics 3 --rounds 2 --method variational --ngrams 2",
    "k-means": "cluster corpus.parquet --clusters 3",
    "naive-bayes": "cluster corpus.parquet --clusters 3 --method naive-bayes",
    "gaussian-mixture": "cluster corpus.parquet --clusters 3 --method gaussian-mixture --dimensions 4",
    "ward": "cluster corpus.parquet --clusters 3 --method ward --dimensions 4",
    "from-runs": f"classify {CLASSIFY} --method em --features run:brown run:topics run:k-means",
    "tag": "tag lines.parquet --labelled digits.parquet --rounds 1",
    "baum-welch": f"{TAG} --method baum-welch",
    "stacking": f"{TAG} --method stacking --clusters 5",
    "entities": ENTITIES,
    "dictionary": f"{ENTITIES} --method supervised --dictionary names.tsv",
    "entities-encoder": f"{ENTITIES} --method supervised --features embedding:tiny",
    "entities-student": f"{ENTITIES} --teacher embedding:tiny",
    "parse": "parse lines.parquet --labelled train.conllu",
    "align": "align pairs.txt",
    "ibm2": "align pairs.txt --method ibm2",
    "grammar": "grammar sentences.txt --labelled trees.mrg --rounds 1",
}
ESTIMATORS = {
    "scikit-learn": softcount.Classifier(method="tri-training", learner=MeanLearner(), rounds=2),
    "condenser": softcount.Condenser(dimensions=4),
    "clusterer": softcount.Clusterer(clusters=3),
}
UNUSED = {  # the stored classes that none of the above happens to hold, and the arguments that make one
    "corpus.columns.Column": (("id",), "--id-column"),
    "report.figures.Cell": (0.5,),
    "report.figures.Curve": ("title", ((0, 1),), "round"),
    "report.figures.Dendrogram": ("title", None),
    "report.figures.Dependencies": ("title", ()),
    "report.figures.Estimate": ("name", 0.5, (0, 1)),
    "report.figures.Grid": ("title", (), (), {}),
    "report.figures.Intervals": ("title", ()),
    "report.figures.Node": ("label",),
    "report.figures.Parse": ("title", None),
    "report.figures.Series": ("title", (), ()),
    "report.figures.Word": ("word", "NOUN", 0, "root"),
    "report.summary.Marked": ((),),
    "report.summary.Piece": ("text",),
}
WHOLE = "classify corpus.csv --labelled mislabelled.csv --test test.csv --method em --rounds 2 --out run"
WINDOW = 16  # word pieces that the tiny encoders read


def write_inputs():
    for name in ("corpus", "labels", "dev"):
        write_input(Path(f"{name}.parquet"))
    for name in ("sentences.txt", "train.conllu", "pairs.txt", "trees.mrg"):
        write_input(Path(name))
    rows = toy.texts(30, 1)
    label_sets = [sorted({label, toy.NAMES[at % 2]}) for at, label in enumerate(rows["label"].to_pylist())]
    write_table("label-sets", text=rows["text"], label=label_sets)
    write_table("many", text=toy.texts(66, 1)["text"], label=[f"class {at % 33}" for at in range(66)])

    # Every word of the awkward rows also stands by itself in a labelled row, so losing or gaining any is noticed.
    plain = toy.texts(120)["text"].to_pylist()
    long = [" ".join(plain[at : at + 12]) for at in range(3)]
    words = sorted(set(re.findall(r"\w+", " ".join(awkward.TEXTS + plain))))
    labelled = [" ".join(words[at::30]) for at in range(30)] + awkward.TEXTS[::5] + plain[:30]
    write_table("awkward", text=awkward.TEXTS + long + plain)
    write_table("awkward-labels", text=labelled, label=np.resize(toy.NAMES, len(labelled)))
    write_table("mails", text=[text + awkward.FOOTER * (at % 2) for at, text in enumerate(plain)])
    write_tagged_inputs()
    write_encoders(["[UNK]", *words, "Ann", "Lee", "A320", "A321", "12", "Road"])
    write_bert(Path("bert"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])


def write_tagged_inputs():
    entities = [*awkward.ENTITIES, ("We met Ann Leesan today", {"Ann Lee": "PERSON"})]  # a name with a suffix
    texts = [text for text, _ in entities]
    other_digits = [text.translate(str.maketrans("0127", "1093")) for text in texts]
    unusual = awkward.NUMBERS[-6:] + awkward.SPELLINGS
    write_table("lines", text=[*texts, *other_digits, " ".join(texts), "\n".join(texts), *unusual])
    tokens = [text.split() for text in texts * 3] + [["猫", "が", "好き"]]
    write_table("digits", tokens=tokens, tags=[["ONE" if "1" in word else "WORD" for word in row] for row in tokens])
    with open("entities.jsonl", "w") as stream:
        for text, names in entities * 3:
            spans = [{"start": text.index(n), "end": text.index(n) + len(n), "label": names[n]} for n in names]
            print(json.dumps({"text": text, "spans": spans}), file=stream)
    Path("names.tsv").write_text("Ann Lee\tPERSON\nB747\tPLANE\nA320\tPLANE\n")


def write_encoders(words):
    """`tiny` averages its states. `pooled` has a prompt and a dense layer too."""
    random = np.random.default_rng(0)
    for name in ("tiny", "pooled"):
        write_encoder(Path(name), {word: random.normal(size=4) for word in words})
        write_settings(Path(name), {"config.json": {"max_position_embeddings": WINDOW}})
    modules = [{"type": kind, "path": kind} for kind in ("Transformer", "Pooling", "Dense")]
    settings = {
        "modules.json": modules,
        "Pooling/config.json": {"pooling_mode": "max"},
        "Dense/config.json": {},
        "config_sentence_transformers.json": {"prompts": {"classification": "see "}},
    }
    write_settings(Path("pooled"), settings)
    header = json.dumps({"linear.weight": {"dtype": "F32", "shape": [4, 4], "data_offsets": [0, 64]}}).encode()
    weights = random.normal(size=16).astype("<f4").tobytes()
    Path("pooled/Dense/model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + weights)


def write_table(name, **columns):
    pq.write_table(pa.table(columns), f"{name}.parquet")


def command(line):
    if run(line.split()):
        sys.exit(f"`softcount {line}` failed.")


def keep_job(name, job, kept, seen):
    """To save room, a loop's last checkpoint is kept only if it has a class that is not among those `seen`."""
    finish = Run.finish

    def keeping_stages(self, metrics):
        if Path(name, ".stages").exists():
            shutil.copytree(next(Path(name, ".stages").iterdir()), kept / "stages")
        finish(self, metrics)

    with patch("softcount.store.checkpoints.SLOW_SECONDS", 0), patch.object(Run, "finish", keeping_stages):
        command(f"{job} --out {name}")
    command(f"save {name} --with-encoder --out {kept}/model")
    states = sorted(Path(name).glob("checkpoints/**/state.zip"))
    for last in {state.parents[1]: state.parent for state in states}.values():
        with ZipFile(last / "state.zip") as archive:
            classes = set(re.findall(r'"record": "([^"]+)"', archive.read("state.json").decode()))
        if classes - seen:
            shutil.copytree(last, kept / last.relative_to(name))
            seen |= classes
    estimator = softcount.load(kept)
    keep_predictions(estimator, Path(job.split()[1]), kept)
    if not (kept / "model/encoders").exists():  # A pickle holds the encoder's path, which is gone afterwards.
        (kept / "estimator.pickle").write_bytes(pickle.dumps(estimator))


def keep_estimator(estimator, kept):
    rows = toy.texts(120)
    estimator.fit(rows["text"].to_pylist(), [at % 3 if at < 15 else None for at in range(len(rows))])
    keep_predictions(estimator, Path("corpus.parquet"), kept)
    (kept / "estimator.pickle").write_bytes(pickle.dumps(estimator))


def keep_predictions(estimator, data, kept):
    (kept / "expected").mkdir(parents=True)
    pq.write_table(estimator.predict_table(data), kept / "expected/part.parquet")
    shutil.copy(data, kept / f"rows{data.suffix}")


def keep_whole_run(kept):
    kept.mkdir()
    with contextlib.chdir(kept):
        for name in ("corpus.csv", "test.csv"):
            write_input(Path(name))
        rows = toy.texts(60, 1).to_pandas()[["id", "text", "label"]]
        rows.loc[[0, 3], "label"] = "food"
        rows.to_csv("mislabelled.csv", index=False)
        command(WHOLE)


def released_fields():
    """A line for each stored class, with the stored names of its fields."""
    lines = []
    for name in CLASSES:
        kind, stored = stored_class(name), {own: old for old, own in FIELDS.get(name, {}).items()}
        names = [stored.get(field.name, field.name) for field in fields(kind)] if is_dataclass(kind) else None
        lines.append(f" {json.dumps(name)}: {json.dumps(names)}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    release = Path(__file__).resolve().with_name(softcount.__version__)
    if release.exists():
        sys.exit(f"{release} exists.")
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SOFTCOUNT_CACHE"] = f"{folder}/cache"
        write_inputs()
        seen = set()
        for name, job in JOBS.items():
            keep_job(name, job, Path("kept", name), seen)
        unused = [stored_class(name)(*arguments) for name, arguments in UNUSED.items()]
        Checkpoints(Place.at("kept/unused/checkpoints")).save(1, unused)
        for name, estimator in ESTIMATORS.items():
            keep_estimator(estimator, Path("kept", name))
        keep_whole_run(Path("kept/whole"))
        release.mkdir()
        with tarfile.open(release / "runs.tar.xz", "w:xz") as archive:
            archive.add("kept", ".", filter=without_owner)
    (release / "fields.json").write_text(released_fields())
