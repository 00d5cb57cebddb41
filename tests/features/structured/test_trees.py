import numpy as np
import pyarrow as pa
import pytest
from nltk.tokenize import TreebankWordTokenizer

from softcount.features.structured.penn import penn_words
from softcount.features.structured.trees import read_trees, write_trees


def bank_of(trees):
    return read_trees(pa.array(trees, pa.large_string()))


def written(bank):
    return write_trees(bank.forest, bank.leaves).to_pylist()


def random_tree(random, depth=0):
    if random.random() < depth / 4:
        return f"({random.choice(['NN', '-LRB-', 'NP'])} {random.choice(['a', 'é', 'NP', 'ROOT', '-NONE-'])})"
    children = " ".join(random_tree(random, depth + 1) for _ in range(random.integers(1, 4)))
    return f"({random.choice(['S', 'NP']) if depth else 'ROOT'} {children})"


def test_trees_come_back_as_they_went_in():
    random = np.random.default_rng(0)
    trees = [None, *(random_tree(random) for _ in range(50)), None]
    assert written(bank_of(trees)) == trees
    assert written(bank_of(trees).take(np.array([0, 7, 30]))) == [None, trees[7], trees[30]]
    assert written(bank_of([])) == []


@pytest.mark.parametrize("root", ["( {} )", "(TOP {})", "((ROOT {}))", "{}"])
def test_roots_traces_and_function_tags_go(root):
    tree = "(S-TPC=2\n\t(NP-SBJ-1 (NP (-NONE- *))) (VP(VB-X go)(-LRB- -LRB-) ))"
    assert written(bank_of([root.format(tree), "(())"])) == ["(ROOT (S (VP (VB-X go) (-LRB- -LRB-))))", None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Li's 1,000.5 mice (p53) don't bite, do they?",
            "Dr. Li 's 1,000.5 mice -LRB- p53 -RRB- do n't bite , do they ?",
        ),
        ('He said "well-made."', "He said `` well-made . ''"),
        ("The students' $5 cannot rise 3%.", "The students ' $ 5 can not rise 3 % ."),
        ("“It’s €5—the boys’ fee…”", "`` It ’s € 5 — the boys ’ fee … ''"),
    ],
)
def test_text_is_cut_as_the_treebank_is_and_only_once(text, expected):
    for given in (text, expected):
        tokens = penn_words(pa.array([given], pa.large_string()), "treebank")
        assert tokens.words.take(tokens.sequences.ids).to_pylist() == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "I CANNOT go, I'm gonna stay; d'ye wanna come? Gimme more'n that, lemme see, you gotta.",
        "'Tis US$3.88 -- or 3,36 at 10:30...for #1 & AT&T @home!",
        "She'll say: \"THEY'RE the dogs' [bones]\", {so} <it> isn't Jones's.",
        'Mr. Li left the U.S. in Jan. (he said "never.")',
        "a,b and c:d, but shouldn't've",
        "He said \"it's 'fine.'\"",
    ],
)
def test_text_is_cut_as_nltk_cuts_it(text):
    expected = [{"(": "-LRB-", ")": "-RRB-"}.get(word, word) for word in TreebankWordTokenizer().tokenize(text)]
    assert penn_words(pa.array([text], pa.large_string()), "treebank").running.to_pylist() == expected
