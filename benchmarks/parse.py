"""Accuracy and speed of `softcount parse` against UDPipe 1, from a few random trees or from all.

FOLDER holds a folder parse-LANGUAGE for each language, with train.conllu, dev.conllu, test.conllu and raw.txt. The
training sentences that are not drawn join the raw text, as plain words. Times are CPU seconds, with one thread.
"""

import argparse
import random
import time
import timeit
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow as pa
from threadpoolctl import threadpool_limits
from timing import measure, print_table

from softcount import Parser
from softcount.corpus.corpus import read_rows
from softcount.jobs.sources import files
from softcount.labels.tags.columns import sentence_column
from softcount.labels.trees import read_trees, tag_names, tree_columns
from softcount.methods.parsing.scores import tree_scores

HEADER = ["", "", "UPOS", "UAS", "LAS", "Seconds to train", "Words a second", "Steps kept"]


def rows_of(file):
    return read_rows(files([str(file)]), {**sentence_column(), **tree_columns()})


def line(name, scores, *costs):
    return [name, *(f"{100 * scores[key]:.1f}" for key in ("tag_accuracy", "uas", "las")), *costs]


def ours(raw, labelled, dev, test, features):
    start = time.process_time()
    parser = Parser(features=features, workers=1).fit(raw, labelled=labelled, dev=dev, test=test)
    training, scores = time.process_time() - start, parser.metrics_["test"]
    words = pa.table({"tokens": rows_of(test)["text"].combine_chunks().field("tokens")})
    seconds = timeit.repeat(lambda: parser.predict_table(words), timer=time.process_time, repeat=5, number=1)
    speed = scores["words"] / median(seconds)
    kept = ", ".join(record["step"] for record in parser.metrics_["rounds"][1:] if record["kept"])
    alone = {key: scores[f"baseline_{key}"] for key in ("tag_accuracy", "uas", "las")}
    return [
        line("The trees alone", alone, "", "", ""),
        line("`auto`", scores, f"{training:.0f}", f"{speed:,.0f}", kept),
    ]


def udpipe(python, labelled, test, out):
    done = measure([python, Path(__file__).parent / "peers/udpipe_parser.py", labelled, test, out])
    training, parsing = map(float, done.output.split())
    tags = tag_names(rows_of(test))
    scores = tree_scores(*(read_trees(rows_of(file), str(file), tags) for file in (out, test)))
    return line("UDPipe 1", scores, f"{training:.0f}", f"{scores['words'] / parsing:,.0f}", "")


def lines(language, options, scratch):
    folder = options.folder / f"parse-{language}"
    raw, labelled, dev, test = (
        [folder / "raw.txt"],
        folder / "train.conllu",
        folder / "dev.conllu",
        folder / options.test,
    )
    if options.trees:
        trees = labelled.read_text().strip().split("\n\n")
        drawn = random.Random(options.seed).sample(range(len(trees)), options.trees)
        name = f"{language}-{options.trees}-{options.seed}.conllu"
        labelled, others, dev = (options.keep or scratch) / name, scratch / "others.conllu", None
        labelled.write_text("".join(f"{trees[at]}\n\n" for at in drawn))
        others.write_text("".join(f"{tree}\n\n" for at, tree in enumerate(trees) if at not in drawn))
        if not options.raw_only:
            raw.append(others)  # With `labelled`, only the words of DATA are read.
    found = [udpipe(options.peer, labelled, test, scratch / "theirs.conllu")] if options.peer else []
    return [[language, *one] for one in (*found, *ours(raw, labelled, dev, test, options.features))]


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--languages", nargs="+", default=["sv", "en", "tr"])
    arguments.add_argument("--trees", type=int, default=200, help="How many to draw. 0 takes all, and the dev set too.")
    arguments.add_argument("--seed", type=int, default=0, help="Of the draw.")
    arguments.add_argument("--test", default="test.conllu", help="The file to score, such as dev.conllu.")
    arguments.add_argument("--raw-only", action="store_true", help="Leave out the sentences that are not drawn.")
    arguments.add_argument("--features", nargs="+", default=(), help="As for `softcount parse`.")
    arguments.add_argument("--peer", help="A Python that has ufal.udpipe. Without it, UDPipe is skipped.")
    arguments.add_argument("--keep", type=Path, help="A folder for the draws and UDPipe's models, to train each once.")
    options = arguments.parse_args()
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        print_table(HEADER, [one for language in options.languages for one in lines(language, options, Path(scratch))])
