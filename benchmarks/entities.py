"""Span F1 of `softcount tag` against CRFsuite, from a few tagged sentences and raw text.

FOLDER holds a folder NAME-spans for each task, with raw.txt, test.conll, and labelled-N.conll for each draw.
Without an encoder, every model is also scored on the sample of the test set that --test-tokens would take.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc
from peers import crfsuite_tagger
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from timing import print_table

from softcount import Tagger
from softcount.corpus.columns.column import Column
from softcount.corpus.corpus import read_rows
from softcount.jobs.sources import files

SAMPLE_TOKENS = 12_000


def sentences(file):
    rows = read_rows(files([str(file)]), {name: Column((name,), "") for name in ("tokens", "tags")})
    return rows.select(["tokens", "tags"])


def sampled(rows, tokens):
    """Sentences at even steps, with about this many tokens in all."""
    share = min(1, tokens / pc.sum(pc.list_value_length(rows["tokens"])).as_py())
    return rows.take(np.linspace(0, len(rows) - 1, round(share * len(rows))).astype(int))


def crfsuite(labelled, test):
    train = sentences(labelled).to_pydict()
    with TemporaryDirectory() as scratch:
        tag = crfsuite_tagger.train(train["tokens"], train["tags"], Path(scratch) / "model")
        return f1_score(test["tags"].to_pylist(), list(map(tag, test["tokens"].to_pylist())))


def checked(tagger, test):
    """F1 as seqeval finds it in the predicted tags, and the expected calibration error over ten equal groups."""
    predicted, truth = tagger.predict_table(test.select(["tokens"])).to_pydict(), test["tags"].to_pylist()
    pairs = zip(map(get_entities, predicted["tags"]), map(get_entities, truth), strict=True)
    right = np.array([span in true for found, true in pairs for span in found])
    confidence = np.array([span["confidence"] for spans in predicted["spans"] for span in spans])
    gaps = [(confidence[group] - right[group]).sum() for group in np.array_split(np.argsort(confidence), 10)]
    return {"F1": f1_score(truth, predicted["tags"]), "Calibration error": np.abs(gaps).sum() / max(len(right), 1)}


def scores(task, draw, options):
    labelled, whole = task / f"labelled-{draw}.conll", sentences(task / "test.conll")
    test = sampled(whole, options.test_tokens) if options.test_tokens else whole
    settings = {"features": options.features, "teacher": options.teacher, "pool": options.pool, "workers": 1}
    settings["method"] = options.method
    if options.features or options.teacher:
        settings["encoder_runtime"] = options.encoder_runtime
    tagger = Tagger(**settings).fit(task / "raw.txt", labelled=labelled, test=test)
    own = tagger.metrics_["test"]
    found = {"Labels alone": own["baseline_f1"], **checked(tagger, test)}
    assert abs(found["F1"] - own["f1"]) < 1e-9, "seqeval disagrees with the run's own score"
    if options.teacher:
        found |= {"Teacher": own["teacher_f1"], "F1 on all": tagger.score(whole)}
    elif not options.features:
        found = {
            "CRFsuite": crfsuite(labelled, test),
            **found,
            "F1 on the sample": tagger.score(sampled(whole, SAMPLE_TOKENS)),
        }
    return found, [step["step"] for step in tagger.metrics_["rounds"][1:] if step["kept"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--test-tokens", type=int, nargs="?", const=SAMPLE_TOKENS, help="Score on a sample this large.")
    parser.add_argument("--pool", type=int)
    parser.add_argument("--features", nargs="+", help="As for `softcount tag`.")
    for name in ("--method", "--teacher", "--encoder-runtime"):
        parser.add_argument(name, help="As for `softcount tag`.")
    options, results = parser.parse_args(), defaultdict(list)
    for draw in options.draws:
        for task in sorted(options.folder.glob("*-spans")):
            start = time.process_time()
            found, kept = scores(task, draw, options)
            results[task.name.removesuffix("-spans")].append(found)
            shown = {name: round(100 * float(score), 2) for name, score in found.items()}
            print(task.name, draw, shown, kept, f"{time.process_time() - start:.0f} CPU s", flush=True)
    lines = {
        name: [*np.mean([list(one.values()) for one in runs], axis=0), min(one["F1"] for one in runs)]
        for name, runs in results.items()
    }
    lines["Mean"] = np.mean(list(lines.values()), axis=0)
    rows = [[name, *(f"{100 * score:.1f}" for score in line)] for name, line in lines.items()]
    print_table(["", *found, "Worst draw"], rows)
