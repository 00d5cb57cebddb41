"""Predictions as one CoNLL-U file, which the workers write if they can."""

from shutil import copyfileobj

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.corpus.formats.text.conll import SOURCE
from softcount.corpus.formats.text.conllu_writer import format_conllu
from softcount.engine.shards import Shards
from softcount.store.place import Place
from softcount.trained.model import Model


def write_conllu(model: Model, corpus: Corpus, predictions: Shards[pa.Table], scratch: Place, file: Place) -> None:
    field = "xpos" if model.answers["tags"].names[0].casefold() == "xpos" else "upos"
    texts = corpus.read(SOURCE).zip(predictions).map(_formatted, field)
    if texts.cluster.reaches(file.url):
        parts = texts.numbered().gather("write", _write, scratch / "conllu")
        Shards.spread(texts.cluster, "parts", [parts]).gather("write", _join, file)
    else:
        with file.writing() as whole:
            whole.writelines(texts.fetch("write"))


def _formatted(shard: tuple[pa.Table, pa.Table], field: str) -> bytes:
    rows, predicted = shard
    sources, tokens, tags = (
        column.combine_chunks() for column in (rows[SOURCE], predicted["tokens"], predicted["tags"])
    )
    return format_conllu(sources, tokens, tags, field)


def _write(shard: tuple[int, bytes], folder: Place) -> Place:
    number, text = shard
    (part := folder / str(number)).write(text)
    return part


def _join(parts: list[Place], file: Place) -> None:
    with file.writing() as whole:
        for part in parts:
            with part.open() as stream:
                copyfileobj(stream, whole)
