"""Row numbers, offsets and counts past 2^31. Only positions within one shard may have 32 bits."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import ROW, Identifier
from softcount.corpus.corpus import open_corpus
from softcount.corpus.plan import SHARD_BYTES, GroupSlice, plan
from softcount.features.text.vocabulary import Tally
from softcount.models.counts import RowCounts
from softcount.models.sequences import offsets_of

MOST = 2**31 - 1


def test_a_plan_covers_five_billion_rows():
    groups = [GroupSlice(None, None, group, 0, group * 10**9, 10**9, 10**10) for group in range(5)]
    pieces = [piece for shard in plan(groups, SHARD_BYTES) for piece in shard]
    assert offsets_of(np.array([piece.rows for piece in pieces], np.int32)).tolist() == [
        *(piece.row_in_file for piece in pieces),
        5 * 10**9,
    ]


def test_rows_are_numbered_past_the_limit(cluster):
    corpus = open_corpus(pa.table({"text": list("abc")}), {"id": Identifier(("id",), "", False)}, cluster, None)
    [rows] = replace(corpus, first_rows=(MOST, MOST + 3)).read("id").gather("look", pa.Table.to_pydict)
    assert rows[ROW] == rows["id"] == [MOST, MOST + 1, MOST + 2]


def test_counts_add_up_exactly_past_the_limit():
    most = np.array([MOST], np.int32)
    tally, counts = Tally.of(pa.array(["the"]), most, most, MOST), RowCounts(np.array([0]), np.array([[float(MOST)]]))
    total = tally + tally + tally
    vocabulary = total.vocabulary(1)
    assert total.tokens == total.rows == vocabulary.counts[0] == vocabulary.rows[0] == 3 * MOST
    assert int((counts + counts + counts).values[0, 0]) == 3 * MOST
