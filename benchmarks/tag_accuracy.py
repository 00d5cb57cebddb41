"""UPOS accuracy of `softcount tag` against CRFsuite, from 500 tagged sentences and from all."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peers import crfsuite_tagger
from timing import print_table
from treebanks import parser, treebanks

from softcount import Tagger


def crfsuite(treebank, part):
    train, test = (treebank.rows(name).to_pydict() for name in (part, "test"))
    with TemporaryDirectory() as scratch:
        tag = crfsuite_tagger.train(train["tokens"], train["tags"], Path(scratch) / "model")
        return np.mean(np.concatenate(list(map(tag, test["tokens"]))) == np.concatenate(test["tags"]))


def line(treebank, part, features):
    metrics = Tagger(features=features).fit(treebank.raw, labelled=treebank[part], test=treebank["test"]).metrics_
    test = metrics["test"]
    scores = crfsuite(treebank, part), test["baseline_accuracy"], test["accuracy"], test["unknown_accuracy"]
    kept = [record["step"] for record in metrics["rounds"][1:] if record["kept"]]
    return [treebank.language, part, *(f"{100 * score:.2f}" for score in scores), ", ".join(kept)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--train", nargs="+", default=["train-500", "train"])
    arguments.add_argument("--features", help="As for `softcount tag`, such as embedding:MODEL.")
    options = arguments.parse_args()
    lines = [line(treebank, part, options.features) for part in options.train for treebank in treebanks(options)]
    print_table(["", "Tagged", "CRFsuite", "`supervised`", "`auto`", "Unknown words", "Steps kept"], lines)
