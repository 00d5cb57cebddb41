"""Reads `--dictionary` as the tags that Baum-Welch allows each word."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.files import File
from softcount.corpus.formats import unreadable
from softcount.corpus.formats.text.lines import line_batches
from softcount.errors import InputError
from softcount.features.structured.treebank import AT_SPACES
from softcount.labels.tags.annotations import Annotated
from softcount.labels.tags.scheme import Scheme
from softcount.methods.tagging.problem import Tagged, alone

NOTHING = pa.array([], pa.large_string())


def read_tag_dictionary(files: list[File], origin: str) -> Annotated:
    """Read a tag dictionary as sentences of one word, one for each tag that the word may have."""
    words, tags = [NOTHING], [NOTHING]
    for file in files:
        with unreadable(file):
            batches = list(line_batches(file))
        for first, lines in batches:
            cells = AT_SPACES.split(lines)
            starts, lengths = np.asarray(cells.offsets)[:-1], np.diff(cells.offsets)
            if (lengths == 1).any():
                line = first + np.argmax(lengths == 1)
                raise InputError(f"{file}, line {line}: a line needs a word and its tags, with spaces between.")
            owners = np.repeat(starts, lengths)
            is_tag = owners != np.arange(len(owners))
            words.append(cells.values.take(owners[is_tag]))
            tags.append(cells.values.filter(is_tag))
    if not (count := sum(map(len, words))):
        raise InputError(f"{origin} lists no words. A line needs a word and its tags, with spaces between.")
    tokens = alone(pa.concat_arrays(words)).respelt(lambda same: same)
    return Annotated(tokens, pa.concat_arrays(tags), np.arange(count) + 1)


def allowed_in_spans(listed: Annotated, scheme: Scheme) -> Tagged:
    """A tag dictionary in BIO. Under IOB1, a word that may be I may also begin a span."""
    tagged = scheme.numbered(listed.tokens, listed.tags)[0]  # Each word begins a span here, since it stands alone.
    is_inner = np.isin(np.asarray(pc.utf8_slice_codeunits(listed.tags, 0, 1)), ["I", "E", "L"])
    allowed = replace(tagged, tags=tagged.tags + is_inner)
    return allowed + tagged if scheme.name == "IOB1" else allowed
