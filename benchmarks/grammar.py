"""A treebank grammar against NLTK's ViterbiParser, and what inside-outside does to one from 200 trees.

    python benchmarks/grammar.py TRAIN.ptb DEV.ptb [supervised | nltk | inside-outside ...]

Speeds are in sentences for each second of one core's time. Sentences have up to 25 words.
"""

import sys
import time

import nltk
import numpy as np
from timing import print_table

from softcount import Grammar
from softcount.corpus.corpus import read_rows
from softcount.features.structured.trees import read_trees
from softcount.jobs.sources import files
from softcount.methods.unsupervised.inside_outside import encode
from softcount.models.grammar.pcfg import parsable
from softcount.trained.grammar import Reader

LONGEST = 25
FEW_TREES, RAW_SENTENCES = 200, 5000
NLTK_LENGTHS = (4, 6, 8, 10)  # NLTK needs minutes for a longer sentence


def read(path):
    return read_rows(files([path]), Reader("text", "tree", "whitespace").answers).select(["tree"])


def terminals(trees, grammar):
    sentences = encode(read_trees(trees["tree"].combine_chunks()).leaves, grammar.terminals)
    return sentences.take(parsable(sentences, LONGEST))


def timed(work, *arguments):
    start = time.thread_time()
    return work(*arguments), time.thread_time() - start


def speed(work, sentences):
    work(sentences.take(np.arange(1)))  # loads the kernels
    return f"{len(sentences) / timed(work, sentences)[1]:,.0f}"


def supervised(train, dev):
    parser = Grammar(max_length=LONGEST).fit(labelled=train, test=dev)
    grammar, scores = parser.model_.grammar, parser.metrics_["test"]
    figures = [f"{scores[name]:.3f}" for name in ("f1", "precision", "recall")]
    row = [
        train.num_rows,
        len(grammar.rules),
        scores["sentences"],
        *figures,
        speed(grammar.parse, terminals(dev, grammar)),
    ]
    print_table(["Trees", "Rules", "Sentences", "F1", "Precision", "Recall", "Parsed a second"], [row])


def as_nltk(grammar, words):
    """The same rules. Those of words that are not in the sentences are left out, to NLTK's advantage."""
    symbols = list(map(nltk.Nonterminal, grammar.symbols))
    rules = [
        nltk.ProbabilisticProduction(symbols[parent], [symbols[child] for child in children if child >= 0], prob=p)
        for (parent, *children), p in zip(grammar.rules, grammar.probabilities, strict=True)
    ]
    for word in np.unique(words):
        for tag, p in enumerate(grammar.emissions[word]):
            rules.append(nltk.ProbabilisticProduction(symbols[tag], [str(word)], prob=p))
    return nltk.CFG(symbols[-1], rules, calculate_leftcorners=False)  # a PCFG would insist on every word


def against_nltk(train, dev):
    grammar = Grammar(max_length=LONGEST).fit(labelled=train).model_.grammar
    sentences, rows = terminals(dev, grammar), []
    for length in NLTK_LENGTHS:
        first = np.flatnonzero(sentences.lengths == length)[:1]
        words = sentences.take(first).ids
        parser = nltk.ViterbiParser(as_nltk(grammar, words), max_time=None)
        tree, theirs = timed(parser.parse_one, list(map(str, words)))
        found = grammar.parse(sentences.take(first))
        ours = timed(grammar.parse, sentences.take(first.repeat(100)))[1] / 100
        shown = [node.label() for node in tree.subtrees() if node.label()[0] != "@"][1:]
        same = shown == [grammar.symbols[symbol] for symbol in found.labels]
        rows.append(
            [length, f"{theirs:.1f} s", f"{1000 * ours:.2f} ms", f"{theirs / ours:,.0f}", "yes" if same else "no"]
        )
    print_table(["Words", "NLTK", "softcount", "Times as fast", "Same tree"], rows)


def inside_outside(train, dev):
    """Random trees keep their brackets, and others give only their words."""
    order = np.random.default_rng(0).permutation(train.num_rows)
    few, raw = train.take(order[:FEW_TREES]), train.take(order[FEW_TREES:][:RAW_SENTENCES])
    every_round = Grammar(max_length=LONGEST, keep="last").fit(raw, labelled=few, dev=dev)
    default = Grammar(max_length=LONGEST).fit(raw, labelled=few, test=dev)
    grammar, metrics = every_round.model_.grammar, default.metrics_
    alone = Grammar(max_length=LONGEST).fit(labelled=few).score(dev)
    rows = [["The trees alone", f"{alone:.3f}"]]
    rows += [[f"Round {one['round']}", f"{one['held_out_f1']:.3f}"] for one in every_round.metrics_["rounds"]]
    rows.append([f"The default, which kept round {metrics['kept_round']}", f"{metrics['test']['f1']:.3f}"])
    print_table(["Grammar", "F1"], rows)
    sentences = terminals(raw, grammar)
    print(f"{len(sentences):,} raw sentences: {speed(grammar.expect, sentences)} a second in the E-step.")


PARTS = {"supervised": supervised, "nltk": against_nltk, "inside-outside": inside_outside}

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for part in sys.argv[3:] or PARTS:
        PARTS[part](read(sys.argv[1]), read(sys.argv[2]))
