import nltk
import numpy as np
import pyarrow as pa
import pytest

from softcount.features.structured.trees import read_trees, write_trees
from softcount.methods.unsupervised.inside_outside import encode
from softcount.models.grammar.induction import every_rule, random_grammar
from softcount.models.grammar.terminals import terminals_of
from softcount.models.grammar.treebank import treebank_counts
from softcount.models.sequences import Sequences, offsets_of

TREES = [
    "(ROOT (S (NP (NNS dogs)) (VP (VBP chase) (NP (DT the) (JJ old) (JJ red) (NNS cats))) (. .)))",
    "(ROOT (S (VP (VP (VB run)))))",
    "(ROOT (NP (NP (NNS birds)) (PP (IN in) (NP (NNS trees)))))",
    "(ROOT (UH yes) (. .))",
]


def from_trees(trees=TREES, vertical=2, horizontal=1, max_length=120):
    bank = read_trees(pa.array(trees, pa.large_string()))
    words, tokens = bank.leaves.words.to_pylist(), bank.leaves.sequences.ids
    return bank, treebank_counts(bank.forest, words, tokens, vertical, horizontal, max_length)


def sentences(*rows):
    return Sequences(np.concatenate(rows).astype(np.int32), offsets_of(np.array(list(map(len, rows)))))


def derivations(grammar, symbol, words):
    """Every way for the symbol to give the words: its probability, its rules and its (terminal, tag) pairs."""
    if symbol < grammar.emissions.shape[1] and len(words) == 1:
        yield grammar.emissions[words[0], symbol], [], [(words[0], symbol)]
    for rule in np.flatnonzero(grammar.rules[:, 0] == symbol):
        _, left, right = grammar.rules[rule]
        for split in [len(words)] if right < 0 else range(1, len(words)):
            rests = [(1, [], [])] if right < 0 else list(derivations(grammar, right, words[split:]))
            for p, rules, tags in derivations(grammar, left, words[:split]) if rests else []:
                for q, more_rules, more_tags in rests:
                    yield grammar.probabilities[rule] * p * q, [rule, *rules, *more_rules], tags + more_tags


def as_nltk(grammar):
    symbols = list(map(nltk.Nonterminal, grammar.symbols))
    phrases = [
        nltk.ProbabilisticProduction(symbols[parent], [symbols[child] for child in children if child >= 0], prob=p)
        for (parent, *children), p in zip(grammar.rules, grammar.probabilities, strict=True)
    ]
    words = [
        nltk.ProbabilisticProduction(symbols[tag], [str(word)], prob=p)
        for (word, tag), p in np.ndenumerate(grammar.emissions)
    ]
    return nltk.PCFG(symbols[-1], phrases + words)  # which checks that each symbol's rules sum to 1


GRAMMARS = {
    "random": lambda: random_grammar(every_rule(["a", "b"], 2, 2, 10), [0]),
    "treebank": lambda: from_trees(["(S (A a) (X (B b) (A a)))", "(S (X (B b)))"])[1].grammar(),
}


@pytest.mark.parametrize("kind", GRAMMARS)
def test_expected_counts_match_enumeration(kind):
    grammar, rows = GRAMMARS[kind](), [[0, 1, 0], [1], [], [1, 1, 2, 0]]
    rule_counts, word_counts, log_likelihood = np.zeros(len(grammar.rules)), np.zeros_like(grammar.emissions), 0
    for words in filter(None, rows):
        found = list(derivations(grammar, len(grammar.symbols) - 1, words))
        total = sum(p for p, _, _ in found)
        log_likelihood += np.log(total)
        for p, rules, tags in found:
            np.add.at(rule_counts, rules, p / total)
            np.add.at(word_counts, tuple(zip(*tags, strict=True)), p / total)
    counts = grammar.expect(sentences(*rows))
    assert counts.log_likelihood == pytest.approx(log_likelihood)
    assert counts.rules == pytest.approx(rule_counts)
    assert counts.words.dense(len(word_counts)) == pytest.approx(word_counts)


@pytest.mark.parametrize("kind", GRAMMARS)
def test_inside_probability_and_best_tree_match_nltk(kind):
    grammar, words = GRAMMARS[kind](), [1, 0, 1]
    theirs, text = as_nltk(grammar), list(map(str, words))
    total = sum(tree.prob() for tree in nltk.InsideChartParser(theirs).parse(text))
    assert grammar.expect(sentences(words)).log_likelihood == pytest.approx(np.log(total))
    best = [node.label() for node in nltk.ViterbiParser(theirs).parse_one(text).subtrees() if node.label()[0] != "@"]
    assert [grammar.symbols[symbol] for symbol in grammar.parse(sentences(words)).labels] == best[1:]


@pytest.mark.parametrize("weight", [0.2, 1.0])
def test_em_raises_the_objective(weight):
    _, prior = from_trees()
    random, grammar, objectives = np.random.default_rng(0), prior.grammar(), []
    corpus = sentences(*(random.integers(len(prior.terminals), size=length) for length in range(1, 12)))
    for _ in range(6):
        counts = grammar.expect(corpus)
        objectives.append(weight * counts.log_likelihood + prior.log_prior(grammar))
        grammar = prior.maximise(counts, weight)
    assert (np.diff(objectives) > 0).all()


@pytest.mark.parametrize(("vertical", "horizontal"), [(1, 1), (2, 0), (2, 1), (3, 3)])
def test_parsing_undoes_binarisation(vertical, horizontal):
    bank, prior = from_trees(TREES * 5, vertical, horizontal)
    parsed = write_trees(prior.grammar().parse(encode(bank.leaves, prior.terminals)), bank.leaves).to_pylist()
    assert parsed[::4] == TREES[:1] * 5
    assert parsed[2:4] == TREES[2:]


def test_any_sentence_has_a_parse_however_long_and_odd():
    _, prior = from_trees()
    random = np.random.default_rng(0)
    corpus = sentences(random.integers(len(prior.terminals), size=120), [0] * 120, [0] * 121)
    for grammar in prior.grammar(), random_grammar(every_rule(prior.terminals, 4, 2, 120), [0]):
        forest = grammar.parse(corpus)
        assert np.bincount(forest.rows[forest.is_tag]).tolist() == [120, 120]
        assert grammar.expect(corpus).words.values.sum() == pytest.approx(240)


def test_an_unknown_word_is_known_by_its_shape_and_ending():
    tagged = {"VBG": ["running", "eating", "sing"], "CD": ["1", "22", "3.5"], "NNP": ["Ann", "Bo", "Cy"]}
    _, prior = from_trees([f"(X ({tag} {word}))" for tag, words in tagged.items() for word in words])
    terminals = terminals_of(["blorking", "1984", "Zed", "Running"], prior.terminals)
    assert [prior.labels[tag] for tag in prior.word_counts[terminals].argmax(axis=1)] == ["VBG", "CD", "NNP", "VBG"]


def test_new_words_share_out_their_class():
    _, prior = from_trees()
    wider = prior.with_words(["dogs", "frogs", "hogs"], np.array([9, 3, 1]))
    assert wider.terminals == (*prior.terminals, "frogs", "hogs")
    assert wider.word_counts.sum(axis=0) == pytest.approx(prior.word_counts.sum(axis=0))
    assert wider.word_counts[-2] == pytest.approx(3 * wider.word_counts[-1])
