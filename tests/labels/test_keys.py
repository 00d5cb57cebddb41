import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import Text
from softcount.labels.keys import BLANK, occurrences, row_keys

INPUTS = {"text": Text(("text",), "--text-column")}


def test_a_key_outlasts_a_spreadsheet_and_a_tokeniser_and_never_changes():
    texts = ["Two lines,\r\nété", " two lines,\nÉTÉ ", "two lines été", None, " "]
    keys = row_keys(pa.table({"text": texts}), INPUTS)
    tokenised = row_keys(pa.table({"text": [["Two", "lines", ",", "été"]]}), INPUTS)
    assert keys[0] == keys[1] == tokenised[0] == -7092844543080569523
    assert keys[2] != keys[0]
    assert keys[3] == keys[4] == BLANK


def test_occurrences():
    assert occurrences(np.array([7, -2, 5, 7]), np.array([7, 1, -2, 7])).tolist() == [2, 1, 0, 2]


def test_ascii_alone_gets_the_key_that_it_gets_by_way_of_unicode():
    texts = [f"Row {'X' * size}{size}" for size in range(20)]
    keys = row_keys(pa.table({"text": texts}), INPUTS)
    assert len(set(keys)) == len(texts)
    assert (row_keys(pa.table({"text": [f"{text.swapcase()}\u00a0" for text in texts]}), INPUTS) == keys).all()
