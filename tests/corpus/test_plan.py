import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.corpus import plan
from softcount.corpus.columns.column import Identifier, Text
from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import open_corpus
from softcount.corpus.sentences import split_sentences
from softcount.jobs.sources import files
from softcount.store.place import Place

COLUMNS = {"id": Identifier(("id",), "", False), "text": Text(("text",), ""), "label": Label(("label",), "", False)}


def shards(path, cluster, tmp_path, shard_bytes=20_000):
    corpus = open_corpus(files([str(path)]), COLUMNS, cluster, Place.at(str(tmp_path / "_scratch")), shard_bytes)
    return corpus.read(*COLUMNS).gather("read", lambda table: table)


@pytest.mark.parametrize("largest_group", [plan.LARGEST_GROUP, 1000])  # sliced in place, and copied into parts
def test_one_huge_row_group_becomes_even_shards(cluster, tmp_path, monkeypatch, largest_group):
    monkeypatch.setattr(plan, "LARGEST_GROUP", largest_group)
    texts = [f"row {number}" for number in range(5000)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "one.parquet")
    tables = shards(tmp_path / "one.parquet", cluster, tmp_path)
    assert len(tables) > 8
    assert max(map(len, tables)) < 2 * min(map(len, tables))
    assert pa.concat_tables(tables).select(["id", "text"]).to_pydict() == {"id": list(range(5000)), "text": texts}


def test_a_thousand_tiny_files_become_few_shards_in_natural_order(cluster, tmp_path):
    for number in range(1000):
        pq.write_table(pa.table({"text": [str(number)]}), tmp_path / f"part-{number}.parquet")
    tables = shards(tmp_path, cluster, tmp_path, 1 << 20)
    assert len(tables) == 1
    assert tables[0]["text"].to_pylist() == list(map(str, range(1000)))


def test_labels_may_have_another_type_in_each_file(cluster, tmp_path):
    labels = [pa.nulls(1), pa.array(["1"]), pa.array([1]), pa.array([1.0]), pa.array([float("nan")]), pa.array([-1])]
    for number, label in enumerate([*labels, pa.array([" a "]).dictionary_encode(), pa.array([""])]):
        pq.write_table(pa.table({"text": ["x"], "label": label}), tmp_path / f"{number}.parquet")
    assert shards(tmp_path, cluster, tmp_path)[0]["label"].to_pylist() == [None, "1", "1", "1", None, "-1", "a", None]


def test_sentences():
    texts = pa.array(['Dr. Li came, e.g. by bus. "Why?" I asked.\n\nA title', "", "好。走吧！"], pa.large_string())
    sentences, origins = split_sentences(texts)
    assert sentences.to_pylist() == ["Dr. Li came, e.g. by bus.", '"Why?"', "I asked.", "A title", "好。", "走吧！"]
    assert origins.to_pylist() == [0, 0, 0, 0, 2, 2]
