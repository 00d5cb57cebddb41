"""A pretrained encoder's vector for each token, in the context of its sentence."""

from collections import OrderedDict
from threading import Lock

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Ints
from softcount.features.pretrained.loading import Pretrained
from softcount.features.pretrained.network import Network, batches
from softcount.features.text.tokeniser import Tokens
from softcount.models.sequences import Sequences, offsets_of

MOST_PIECES = 8  # of one word. A link may have fifty, which would cost time and say no more.
WINDOW_PIECES = 128  # A longer row is read in windows. Wider ones give more context, and attention costs their square.
MARGIN_SHARE = 8  # One part in this many, at each end of a window, is only context for the rest.
REMEMBERED_BYTES = 512 << 20  # It holds 350,000 of BERT's states, so a job seldom has to encode a sentence twice.


class RecentStates:
    """The states of the windows that this process has encoded last. Training reads the same sentences many times."""

    def __init__(self) -> None:
        self._states: OrderedDict[tuple[Pretrained, bytes], Floats] = OrderedDict()
        self._bytes = 0
        self._lock = Lock()

    def states(self, encoder: Pretrained, windows: Ints) -> Floats:
        """(windows, pieces) to (windows, pieces, width). New states are rounded just as remembered ones are."""
        keys = [(encoder, window.tobytes()) for window in windows]
        with self._lock:
            found = {key: self._states[key] for key in keys if key in self._states}
        if new := [at for at, key in enumerate(keys) if key not in found]:
            computed = encoder.network().states(windows[new])
            found |= {keys[at]: states.astype(np.float16) for at, states in zip(new, computed, strict=True)}
        with self._lock:
            for key, states in found.items():
                self._bytes += 0 if key in self._states else states.nbytes
                self._states[key] = states
                self._states.move_to_end(key)
            while self._bytes > REMEMBERED_BYTES:
                self._bytes -= self._states.popitem(last=False)[1].nbytes
        return np.stack([found[key] for key in keys])


_recent = RecentStates()


def token_states(encoder: Pretrained, tokens: Tokens) -> Floats:
    """(tokens, width): the mean of the network's states over each token's word pieces, or 0 if it has none."""
    network = encoder.network()
    spelt = [pieces[:MOST_PIECES] for pieces in network.pieces(tokens.words.to_pylist(), special=False)]
    by_word = pa.array(spelt, pa.large_list(pa.int32()))
    by_token = Sequences(np.array(by_word.values), np.array(by_word.offsets)).take(tokens.sequences.ids)
    states = _piece_states(encoder, Sequences(by_token.ids, by_token.offsets[tokens.sequences.offsets]))
    shares = np.repeat(1 / np.maximum(by_token.lengths, 1), by_token.lengths).astype(np.float32)
    means = sparse.csr_array((shares, np.arange(len(states)), by_token.offsets), (len(by_token), len(states)))
    return np.asarray(means @ states)


def _piece_states(encoder: Pretrained, rows: Sequences) -> Floats:
    """(pieces, width). Each row is cut into equal parts that fit a window, and a part is read with its margins."""
    network = encoder.network()
    opening, closing = _special_pieces(network)
    window = min(WINDOW_PIECES, network.longest - len(opening) - len(closing))
    margin = window // MARGIN_SHARE
    counts = np.where(rows.lengths > window, -(-rows.lengths // (window - 2 * margin)), rows.lengths > 0)
    owners = np.repeat(np.arange(len(rows)), counts)
    numbers = np.arange(len(owners)) - offsets_of(counts)[owners]
    starts = rows.offsets[owners] + rows.lengths[owners] * numbers // counts[owners]
    stops = rows.offsets[owners] + rows.lengths[owners] * (numbers + 1) // counts[owners]
    firsts = np.maximum(starts - margin, rows.offsets[owners])
    lasts = np.minimum(stops + margin, rows.offsets[owners + 1])

    width = _recent.states(encoder, np.array([[*opening, 0, *closing]])).shape[2]
    states = np.zeros((len(rows.ids), width), np.float32)
    for parts, places in batches(list(map(range, firsts, lasts))):
        pieces = np.hstack([np.tile(opening, (len(parts), 1)), rows.ids[places], np.tile(closing, (len(parts), 1))])
        found = _recent.states(encoder, pieces)[:, len(opening) : len(opening) + places.shape[1]]
        own = (places >= starts[parts, None]) & (places < stops[parts, None])
        states[places[own]] = found[own]
    return states


def _special_pieces(network: Network) -> tuple[Ints, Ints]:
    """The pieces that the network wants before and after a text, such as [CLS] and [SEP]."""
    whole, bare = network.pieces(["a"])[0], network.pieces(["a"], special=False)[0]
    first = whole.index(bare[0])
    return np.array(whole[:first], np.int64), np.array(whole[first + len(bare) :], np.int64)
