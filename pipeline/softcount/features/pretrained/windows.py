"""Reading a text that is longer than an encoder's window."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import spelt_out
from softcount.features.pretrained.configuration import Configuration
from softcount.features.pretrained.network import Network
from softcount.features.text.markup import without_markup

# Of a row. This is about 40 pages, and takes MiniLM six seconds. Without a limit, one stray row could take an hour.
MOST_CHARACTERS = 100_000


def embed_whole(network: Network, texts: Sequence[str], configuration: Configuration) -> Floats:
    """A text that fits one window gets the network's vector.

    Any other gets the sum of its windows' unit vectors, each weighted by its length.
    """
    windows, owners = _windows(network, texts, configuration)
    vectors = network.embed(windows, configuration)
    weights = np.fromiter(map(len, windows), np.float32) / (np.linalg.norm(vectors, axis=1) + np.float32(1e-9))
    weights[np.bincount(owners)[owners] == 1] = 1
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
    np.add.at(sums, owners, weights[:, None] * vectors)
    return sums


def count_cut_rows(table: pa.Table) -> int:
    """How many rows have more than `MOST_CHARACTERS`, once their markup is dropped."""
    texts = spelt_out(table["text"].combine_chunks())
    long = texts.filter(pc.greater(pc.utf8_length(texts), MOST_CHARACTERS))
    lengths = pc.utf8_length(pc.utf8_trim_whitespace(without_markup(long)))
    return int(np.count_nonzero(np.asarray(lengths) > MOST_CHARACTERS))


def _windows(network: Network, texts: Sequence[str], configuration: Configuration) -> tuple[list[str], Ints]:
    """Halve the texts until every part fits. Returns the parts, and the position of each one's text.

    Cutting the text, and not its word pieces, lets any runtime read a window just as it reads a short row.
    """
    fitting: list[tuple[int, str]] = []
    parts = list(enumerate(texts))
    while parts:
        overflows, halves = network.overflows([text for _, text in parts], configuration), []
        for (owner, text), is_long in zip(parts, overflows, strict=True):
            if is_long and len(text) > 1:
                halves += [(owner, half) for half in _halves(text)]
            else:
                fitting.append((owner, text))
        parts = halves
    return [text for _, text in fitting], np.array([owner for owner, _ in fitting])


def _halves(text: str) -> tuple[str, str]:
    """Cut at the space that is nearest the middle, or at the middle if the central half has none."""
    middle, reach = len(text) // 2, len(text) // 4
    spaces = [text.rfind(" ", middle - reach, middle), text.find(" ", middle, middle + reach)]
    cut = min((at for at in spaces if at > 0), key=lambda at: abs(at - middle), default=middle)
    return text[:cut].rstrip(), text[cut:].lstrip()
