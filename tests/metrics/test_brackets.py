import pyarrow as pa
import pytest

from softcount.features.structured.trees import read_trees
from softcount.metrics.brackets import bracket_scores, count_brackets


def scores(found, reference, max_length=40):
    forests = (read_trees(pa.array(trees, pa.large_string())).forest for trees in (found, reference))
    return bracket_scores(count_brackets(*forests, max_length))


@pytest.mark.parametrize(
    ("found", "reference"),
    [
        ("(ROOT (S (NP (X a)) (VP (X b) (X .))))", "( (S (NP-SBJ (NN a)) (VP (VB b) (NP (-NONE- *))) (. .)))"),
        ("(S (VB a) (ADVP (RB b)))", "(TOP (S (VB a) (PRT (RP b))))"),
        ("(S (NN a) (X (, ,)))", "(S (NN a) (, ,))"),
    ],
)
def test_what_evalb_overlooks(found, reference):
    assert scores([found], [reference])["f1"] == 1


def test_a_repeated_bracket_matches_once_and_labels_count():
    found = scores(["(S (NP (NP (N a))) (PP (V b) (N c)))"], ["(S (NP (N a)) (VP (V b) (N c)))"])
    assert found == pytest.approx(
        {"f1": 4 / 7, "precision": 2 / 4, "recall": 2 / 3, "unlabelled_f1": 6 / 7, "sentences": 1}
    )


def test_only_sentences_within_the_length_are_scored():
    found = scores(["(X (A a) (B b) (. .))", "(S (A a))"], ["(S (A a) (B b) (. .))", "(S (A a))"], max_length=2)
    assert (found["f1"], found["sentences"]) == (1, 1)
