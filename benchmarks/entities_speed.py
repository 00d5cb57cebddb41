"""Raw text to spans with `softcount predict`, against python-crfsuite, in tokens for each second of CPU time.

TASK is a folder with raw.txt and labelled-0.conll, as in entities.py. Ours is the whole process, from raw text to
Parquet. CRFsuite gets its tokens ready, and neither finds offsets nor writes anything.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc
import pyarrow.parquet as pq
from entities import sentences
from peers import crfsuite_tagger
from timing import measure, print_table, softcount

PEER_SENTENCES = 10_000  # CRFsuite's rate does not depend on how many


def children_seconds():
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work, labelled = Path(scratch), options.task / "labelled-0.conll"
        measure(
            softcount("tag", options.task / "raw.txt", "--labelled", labelled, "--out", work / "run", "--workers", 1)
        )
        before = children_seconds()
        measure(softcount("predict", work / "run", options.corpus, "--out", work / "spans"))
        seconds = children_seconds() - before
        tokens = pq.read_table(work / "spans", columns=["tokens"])["tokens"]

        train, some = sentences(labelled).to_pydict(), tokens[:PEER_SENTENCES].to_pylist()
        tag = crfsuite_tagger.train(train["tokens"], train["tags"], work / "crfsuite")
        start = time.process_time()
        theirs = sum(map(len, map(tag, some))) / (time.process_time() - start)
    count = pc.sum(pc.list_value_length(tokens)).as_py()
    rates = {"`predict`": count / seconds, "python-crfsuite": theirs}
    lines = [[name, f"{rate:,.0f}", f"{rate / theirs:.1f}"] for name, rate in rates.items()]
    print_table([f"{count:,} tokens", "Tokens a CPU second", "Times CRFsuite's"], lines)
