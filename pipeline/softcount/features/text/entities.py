"""HTML's entities, such as `&eacute;`, as the characters that they stand for. Stored models rely on these rules."""

import html
from html.entities import html5

import pyarrow as pa

from softcount.features.text.pieces import rewritten

ENTITY = r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"  # It may be escaped again.


def decoded(texts: pa.Array) -> pa.Array:
    return rewritten(texts, ENTITY, lambda entities: pa.array(map(_character, entities.to_pylist()), texts.type))


def _character(entity: str) -> str:
    """Decode one entity. An unknown name is left alone, where `html.unescape` would find `&not` in `&notes;`."""
    name = entity[1:-1].rpartition(";")[2] + ";"  # without any `amp;` before it
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")
