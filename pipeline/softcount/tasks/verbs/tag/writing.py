"""Predictions as one CoNLL-U file, which the workers write."""

from shutil import copyfileobj

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.corpus.formats.text.conll import SOURCE
from softcount.corpus.formats.text.conllu_writer import format_conllu
from softcount.engine.shards import Shards
from softcount.store.place import Place
from softcount.tasks.run.model import Model


def write_conllu(model: Model, corpus: Corpus, predictions: Shards[pa.Table], scratch: Place, file: Place) -> None:
    field = "xpos" if model.answers["tags"].names[0].casefold() == "xpos" else "upos"
    parts = corpus.read(SOURCE).zip(predictions).numbered().gather("write", _write, field, scratch / "conllu")
    Shards.spread(predictions.cluster, "parts", [parts]).gather("write", _join, file)


def _write(shard: tuple[int, tuple[pa.Table, pa.Table]], field: str, folder: Place) -> Place:
    number, (rows, predicted) = shard
    sources, tokens, tags = (
        column.combine_chunks() for column in (rows[SOURCE], predicted["tokens"], predicted["tags"])
    )
    (part := folder / str(number)).write(format_conllu(sources, tokens, tags, field))
    return part


def _join(parts: list[Place], file: Place) -> None:
    with file.writing() as whole:
        for part in parts:
            with part.open() as stream:
                copyfileobj(stream, whole)
