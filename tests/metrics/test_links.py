import pyarrow as pa
import pytest
from nltk.translate.metrics import alignment_error_rate

from softcount.labels.links import parse_links
from softcount.metrics.links import count_links, link_scores


def scores(found, reference):
    return link_scores(count_links(parse_links(pa.array(found)), parse_links(pa.array(reference))))


def test_possible_links_count_for_precision_alone():
    found = scores(["0-0 1-1 2-2 3-0", None, "0-1"], [" 0-0 0-0 1?1 2-3 ", "0-1", "1p1"])
    sure, chosen = {(0, 0, 0), (0, 2, 3), (1, 0, 1)}, {(0, 0, 0), (0, 1, 1), (0, 2, 2), (0, 3, 0), (2, 0, 1)}
    aer = alignment_error_rate(sure, chosen, sure | {(0, 1, 1), (2, 1, 1)})
    assert found == pytest.approx({"aer": aer, "precision": 2 / 5, "recall": 1 / 3})


def test_no_links_is_the_worst_score_and_not_nan():
    assert scores([""], ["0-0"]) == {"aer": 1, "precision": 0, "recall": 0}
