"""Raw text to spans with `softcount predict`, against python-crfsuite, by the clock and in CPU time.

TASK is a folder with raw.txt and labelled-0.conll, as in entities.py. Ours is the whole process, from raw text to
Parquet. CRFsuite gets its tokens ready, and neither finds offsets nor writes anything.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc
import pyarrow.parquet as pq
from entities import sentences
from peers import crfsuite_tagger
from timing import measure, print_table, softcount

PEER_SENTENCES = 20_000  # CRFsuite's rate does not depend on how many


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work, labelled = Path(scratch), options.task / "labelled-0.conll"
        measure(softcount("tag", options.task / "raw.txt", "--labelled", labelled, "--out", work / "run"))
        cost = measure(softcount("predict", work / "run", options.corpus, "--out", work / "spans"))
        tokens = pq.read_table(work / "spans", columns=["tokens"])["tokens"]

        train, some = sentences(labelled).to_pydict(), tokens[:PEER_SENTENCES].to_pylist()
        tag = crfsuite_tagger.train(train["tokens"], train["tags"], work / "crfsuite")
        start, cpu_start = time.perf_counter(), time.process_time()
        done = sum(map(len, map(tag, some)))
        theirs = done / (time.perf_counter() - start), done / (time.process_time() - cpu_start)
    count = pc.sum(pc.list_value_length(tokens)).as_py()
    rates = {f"`predict` ({cost})": (count / cost.seconds, count / cost.cpu_seconds), "python-crfsuite": theirs}
    lines = [
        [name, f"{by_clock:,.0f}", f"{by_clock / theirs[0]:.1f}", f"{by_cpu:,.0f}", f"{by_cpu / theirs[1]:.1f}"]
        for name, (by_clock, by_cpu) in rates.items()
    ]
    print_table([f"{count:,} tokens", "Tokens a second", "Times CRFsuite's", "Tokens a CPU second", "Times"], lines)
