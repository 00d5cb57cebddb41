"""Tagging a large corpus against python-crfsuite, and a round of Baum-Welch against hmmlearn's."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from hmmlearn.hmm import CategoricalHMM
from peers import crfsuite_tagger
from timing import measure, print_table, softcount
from treebanks import parser, treebanks

from softcount import Tagger

PEER_SENTENCES = 20_000  # CRFsuite's rate does not depend on how many
HMM_TOKENS = 1_100_000


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def tagging(treebank, work):
    """Ours is the whole process, from raw text to Parquet. CRFsuite gets its tokens ready, and writes nothing."""
    job = ["--labelled", treebank["train-500"], "--out", work / "run", "--overwrite"]
    measure(softcount("tag", treebank["test"], *job))  # compiles the kernels, as the first run after installing does
    learning = measure(softcount("tag", treebank.raw, *job))
    predicting = measure(softcount("predict", work / "run", treebank.raw, "--out", work / "tagged"))
    sentences = pq.read_table(work / "tagged", columns=["tokens"])["tokens"]
    lengths = pc.list_value_length(sentences).to_numpy()

    train, some = treebank.rows("train-500").to_pydict(), sentences[:PEER_SENTENCES].to_pylist()
    tag = crfsuite_tagger.train(train["tokens"], train["tags"], work / "crfsuite")
    theirs = lengths[:PEER_SENTENCES].sum() / seconds(lambda: list(map(tag, some)))
    lines = [
        [name, cost, f"{lengths.sum() / cost.seconds:,.0f}", f"{lengths.sum() / cost.seconds / theirs:.1f}"]
        for name, cost in (("`predict`", predicting), ("`tag`: learn, then tag", learning))
    ]
    lines.append(["python-crfsuite", "", f"{theirs:,.0f}", "1"])
    print_table([f"{lengths.sum():,} tokens", "Whole process", "Tokens a second", "Times CRFsuite's"], lines)
    return sentences[: np.searchsorted(np.cumsum(lengths), HMM_TOKENS)].combine_chunks()


def baum_welch(sentences, states):
    """Our round is the difference between a long fit and a short one, so it includes Dask and the M-step."""

    def ours(rounds):
        tagger = Tagger(method="baum-welch", states=states, rounds=rounds, tolerance=0)
        return seconds(lambda: tagger.fit(pa.table({"tokens": sentences})))

    words = np.asarray(pc.dictionary_encode(sentences.flatten()).indices)[:, None]
    lengths = pc.list_value_length(sentences).to_numpy()
    peer = CategoricalHMM(states, n_iter=1, implementation="scaling", random_state=0)
    theirs = seconds(lambda: peer.fit(words, lengths[lengths > 0]))
    ours(1)
    each = (ours(31) - ours(1)) / 30
    return [states, f"{each:.3f}", f"{theirs:.2f}", f"{theirs / each:.1f}"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        text = tagging(next(treebanks(parser(__doc__).parse_args())), Path(scratch))
    header = ["States", "Seconds a round", "hmmlearn", "Times as fast"]
    print_table(header, [baum_welch(text, states) for states in (17, 45)])
