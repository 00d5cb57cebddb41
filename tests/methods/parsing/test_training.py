import numpy as np
import pyarrow as pa
from toy_trees import trees

from softcount.corpus.corpus import read_rows
from softcount.engine.shards import Shards
from softcount.features.words.word_clusters import WordClusters
from softcount.labels.tags.columns import sentence_column
from softcount.labels.trees import read_trees, tag_names, tree_columns
from softcount.methods.parsing import tri_training
from softcount.methods.parsing.parser import DependencyParser, Described
from softcount.methods.parsing.training import cross_validated, learn_heads
from softcount.methods.parsing.trees import ParsingProblem
from softcount.methods.rounds import Loop
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.problem import Tagged, TaggingProblem, alone


def as_trees(rows):
    table = read_rows(pa.Table.from_pylist(rows), {**sentence_column(), **tree_columns()})
    return read_trees(table, "", tag_names(table))


def test_teachers_learn_from_faulty_tags_and_a_student_from_just_the_trees_that_they_agree_on(monkeypatch):
    labelled, raw = as_trees(trees(6, 1)), as_trees(trees(100, 2)).tokens
    problem = ParsingProblem(labelled, None, TaggingProblem(labelled.tagged, Shards.here(raw), 400))
    tagging = cross_validated(problem, Representations(), Loop(1))
    assert labelled.tagged.marks(tagging.tagger).all()
    assert 0.3 < np.mean(tagging.trees.tagged.tags == labelled.tagged.tags) < 0.9

    trained = []

    def recorded(own, representations, learner, agreed=None):
        trained.append((learn_heads(own, representations, learner, agreed), agreed))
        return trained[-1][0]

    monkeypatch.setattr(tri_training, "learn_heads", recorded)
    students = [DependencyParser(tagging.tagger, None, None)]
    [student], [count] = tri_training.tri_trained(problem, tagging, [np.arange(6)], students, raw, Loop(1))
    *teachers, (model, agreed) = trained
    words = Described.of(Tagged(raw, tagging.tagger.tag(raw), 5), Representations())
    one, other = (raw.by_row(pa.array(teacher.heads(words))).to_pylist() for teacher, _ in teachers)
    expected = [heads for heads, others in zip(one, other, strict=True) if heads == others]
    assert 0 < count == len(expected) < 100
    assert agreed.tokens.by_row(pa.array(agreed.heads)).to_pylist() == expected
    assert student.head_model is model


def test_each_attribute_of_a_word_has_its_right_name():
    words = pa.array(["Barking", "dogs"], pa.large_string())
    clusters = WordClusters.of(
        pa.array(["barking", "dogs"], words.type), np.ones(2), np.arange(2), ["0" * 12, "0" * 11 + "1"]
    )
    described = Described.of(Tagged(alone(words), np.zeros(2, np.int32), 1), Representations(clusters=clusters))
    assert {name: column.to_pylist() for name, column in described.columns.items()} == {
        "form": ["barking", "dogs"],
        "shape": ["Aa", "a"],
        "end1": ["g", "s"],
        "end2": ["ng", "gs"],
        "end3": ["ing", "ogs"],
        "prefix": [1, 1],
        "cluster": [1, 2],
    }
