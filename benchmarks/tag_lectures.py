"""Søgaard's table of semi-supervised taggers, and Merialdo's curve of Baum-Welch against the tagged sentences."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_table
from treebanks import parser, treebanks

from softcount import Tagger
from softcount.features.words.word_clusters import format_paths

WRAPPERS = {
    "self-training": {"method": "self-training"},
    "tri-training": {"method": "tri-training"},
    "with disagreement": {"method": "tri-training", "variant": "disagreement"},
    "generalised": {"method": "tri-training", "variant": "generalised"},
    "SCNN": {"method": "scnn"},
}
SENTENCES = (20, 100, 500, 4000)
ROUNDS = (1, 2, 5, 10)


def sogaard(treebank, part):
    """A column of the table. The clusters are learned once."""

    def fit(**options):
        return Tagger(**options).fit(treebank.raw, labelled=treebank[part], test=treebank["test"])

    stacked = fit(method="stacking")
    with TemporaryDirectory() as scratch:
        paths = Path(scratch) / "paths"
        paths.write_bytes(format_paths(stacked.model_.tagger.stack.representations.clusters))
        wrapped = [fit(**options, word_clusters=paths, pool=100_000, rounds=3) for options in WRAPPERS.values()]
    tests = [tagger.metrics_["test"] for tagger in (stacked, *wrapped)]
    cells = [f"{100 * t['accuracy']:.2f} ({t['error_reduction']:.1%}, p = {t['p_value']:.0e})" for t in tests]
    return [f"{100 * tests[0]['baseline_accuracy']:.2f}", *cells]


def merialdo(treebank, sentences):
    """With --no-keep-best the dev set steers nothing, so the test set can stand there and be scored every round."""
    tagger = Tagger(method="baum-welch", keep_best=False, rounds=max(ROUNDS), tolerance=0, sample=50_000)
    metrics = tagger.fit(treebank.raw, labelled=treebank.rows("train")[:sentences], dev=treebank["test"]).metrics_
    scores = [metrics["dev"]["baseline_accuracy"], *(metrics["rounds"][n - 1]["held_out_accuracy"] for n in ROUNDS)]
    return [treebank.language, f"{sentences:,}", *(f"{100 * score:.1f}" for score in scores)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--train", default="train-500")
    arguments.add_argument("--only", choices=["sogaard", "merialdo"])
    options = arguments.parse_args()
    if options.only != "merialdo":
        columns = [sogaard(treebank, options.train) for treebank in treebanks(options)]
        print_table(["", *options.languages], list(zip(["baseline", "stacking", *WRAPPERS], *columns, strict=True)))
    if options.only != "sogaard":
        lines = [merialdo(treebank, sentences) for treebank in treebanks(options) for sentences in SENTENCES]
        print_table(["", "Tagged sentences", "No raw text", *(f"Round {n}" for n in ROUNDS)], lines)
