import numpy as np

from softcount.models.parsing.arcs import arc_attributes


def test_an_arc_has_the_same_attributes_whatever_sentences_lie_around_its_own():
    heads, words = np.array([3, 3, 4, 0, 4, 4]), {"tag": np.arange(1, 7), "form": np.arange(11, 17)}
    alone = np.column_stack(arc_attributes(words, heads, np.array([0, 6])))
    thrice = {kind: np.tile(values, 3) for kind, values in words.items()}
    together = np.column_stack(arc_attributes(thrice, np.tile(heads, 3), np.array([0, 6, 6, 12, 18])))
    np.testing.assert_array_equal(together, np.tile(alone, (3, 1)))
    # Its own tag and form, and the forms of its head, its first and last left dependents and its last right one.
    assert alone[2:4, :6].tolist() == [[3, 13, 14, 11, 12, -1], [4, 14, -1, 13, 13, 16]]
