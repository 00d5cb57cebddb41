import numpy as np
import pyarrow as pa
import pytest

from softcount.features.text.vocabulary import positions_among_many


@pytest.mark.parametrize("count", [0, 1, 30, 300])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_a_few_words_or_many_are_found_where_a_list_has_them(count, kind):
    random = np.random.default_rng(count)
    among, words = (list(map(str, some)) for some in (random.permutation(100), random.integers(150, size=count)))
    found = positions_among_many(pa.array(words, kind), pa.array(among, pa.large_string()), 100)
    assert found.dtype == np.int32
    assert found.tolist() == [among.index(word) if word in among else 100 for word in words]
