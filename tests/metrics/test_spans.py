"""Spans are read, written and scored as seqeval does it."""

import numpy as np
import pyarrow as pa
import pytest
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import BILOU, IOB1, IOB2, IOBES, Entities

from softcount.features.structured.treebank import AT_SPACES
from softcount.labels.tags.scheme import Scheme
from softcount.metrics.spans import f1, paired_bootstrap, span_scores, type_counts

TYPES = ("LOC", "creative-work")


def random_tags(prefixes, seed):
    random = np.random.default_rng(seed)
    names = ["O", "O", *(f"{prefix}-{name}" for prefix in prefixes for name in TYPES)]
    return [random.choice(names, length).tolist() for length in np.arange(300) % 7]


def read(rows):
    lists = pa.array(rows, pa.large_list(pa.large_string()))
    return Scheme("BIO", TYPES).numbered(AT_SPACES.tokenise(lists), lists.values)[0]


@pytest.mark.parametrize("prefixes", ["BI", "BIES"])
def test_scores_agree_with_seqeval_even_on_illegal_tags(prefixes):
    truth, predicted = random_tags(prefixes, 0), random_tags(prefixes, 1)
    ours = span_scores(type_counts(read(predicted).spans, read(truth).spans, 2), TYPES)
    theirs = classification_report(truth, predicted, output_dict=True)
    for name, scores in {"micro avg": ours, **ours["types"]}.items():
        expected = [theirs[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [scores[key] for key in ("precision", "recall", "f1", "spans")] == pytest.approx(expected)
        assert scores["f1"] > 0


@pytest.mark.parametrize(("name", "strict"), [("BIO", IOB2), ("IOB1", IOB1), ("BIOES", IOBES), ("BILOU", BILOU)])
def test_a_scheme_is_written_legally_recognised_and_read_back(name, strict):
    given = random_tags("BI", 2)
    tagged = read(given)
    tags = Scheme(name, TYPES).spelt(tagged.spans, tagged.tokens.sequences.offsets)
    rows = tagged.tokens.by_row(tags).to_pylist()
    if name == "IOB1":  # seqeval's strict IOB1 loses a span that is one B, so the plain reading is compared.
        assert list(map(get_entities, rows)) == list(map(get_entities, given))
    else:
        found = [[(one.tag, one.start, one.end - 1) for one in row] for row in Entities(rows, strict).entities]
        assert found == list(map(get_entities, given))
    assert Scheme.of(tags, tagged.tokens.sequences.offsets) == Scheme(name, TYPES)
    assert read(rows).tags.tolist() == tagged.tags.tolist()


@pytest.mark.parametrize("tags", ["NOUN VERB", "B M E S", "S O I", "B-PER I-PER 0"])
def test_other_tags_have_no_scheme(tags):
    assert Scheme.of(pa.array(tags.split()), np.array([0, len(tags.split())])) is None


def test_the_bootstrap_is_that_of_resampling_sentences_one_by_one():
    random = np.random.default_rng(0)
    true = random.poisson(1, 300)
    ours, theirs = (
        np.column_stack([right, right + random.poisson(0.3, 300), true])
        for right in (random.binomial(true, 0.7), random.binomial(true, 0.6))
    )
    draws = random.integers(300, size=(3000, 300))
    gains = f1(ours[draws].sum(axis=1)) - f1(theirs[draws].sum(axis=1))
    found = paired_bootstrap(ours, theirs)
    assert found["gain_interval"] == pytest.approx(np.quantile(gains, [0.025, 0.975]), abs=0.006)
    assert found["p_value"] == pytest.approx(2 * np.mean(gains <= 0), abs=0.03)
    assert paired_bootstrap(ours, ours)["p_value"] == 1
