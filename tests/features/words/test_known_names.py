import numpy as np
import pyarrow as pa

from softcount.features.structured.treebank import AT_SPACES
from softcount.features.words.names import Names
from softcount.methods.tagging.distant import listed_tags, settled_by_names
from softcount.methods.tagging.problem import Tagged


def tokens_of(texts):
    return AT_SPACES.tokenise(pa.array(texts, pa.large_string()))


def test_matches_are_those_of_a_plain_search_that_takes_the_longest_first():
    random = np.random.default_rng(0)
    names = {tuple(random.choice(list("abcd"), random.integers(1, 5))): at % 2 for at in range(12)}
    rows = [tuple(random.choice(list("abcde"), length)) for length in random.integers(0, 12, 60)]
    expected, first = {}, 0
    for row in rows:
        for length in range(4, 0, -1):
            for at in range(len(row) - length + 1):
                start, stop = first + at, first + at + length
                if row[at : at + length] in names and all(stop <= a or b <= start for a, b in expected):
                    expected[start, stop] = names[row[at : at + length]]
        first += len(row)
    trie = Names.of(tokens_of(list(map(" ".join, names))), np.array(list(names.values())), ("x", "y"))
    spans, _ = trie.find(tokens_of([" ".join(row).upper() for row in rows]))
    assert dict(zip(zip(spans.starts, spans.stops, strict=True), spans.types, strict=True)) == expected
    assert max(spans.stops - spans.starts) > 2


def test_a_name_of_two_types_gets_no_label_and_a_missing_capital_counts_only_in_cased_text():
    names = Names.of(tokens_of(["US", "Jordan", "Jordan", "New York"]), np.array([0, 0, 1, 0]), ("LOC", "PER"))
    assert listed_tags(names, tokens_of(["Jordan told us of new york , US"])).tolist() == [-1, 0, 0, 0, 1, 2, 0, 1]
    assert listed_tags(names, tokens_of(["the us"])).tolist() == [0, 1]


def test_a_listed_name_settles_only_what_the_tagger_is_unsure_of():
    names = Names.of(tokens_of(["New York", "Ann"]), np.array([0, 1]), ("LOC", "unknown to the tagger"))
    guessed = Tagged(tokens_of(["New York New York Ann"]), np.int32([-1, -1, 0, -1, -1]), 3)
    assert settled_by_names(guessed, names).tags.tolist() == [1, 2, 0, -1, -1]
