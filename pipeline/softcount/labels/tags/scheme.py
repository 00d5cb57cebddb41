"""The ways to write spans as tags. Taggers learn BIO, and their predictions are spelt as the user's tags were."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.patterns import matches
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions
from softcount.labels.tags.notation import ENTITY_TAG, NO_PREFIX, USUAL, Notation
from softcount.methods.tagging.problem import Tagged
from softcount.metrics.spans import Spans
from softcount.models.tagging.bio import covered

UNTYPED = "entity"  # the type of a bare B or I
PREFIXES = {  # of a span's first token, an inner one, its last one, and the token of a span that has only one
    "BIO": "BIIB",
    "IOB1": "IIII",  # but B where a span follows one of its own type
    "IO": "IIII",  # with no prefix written
    "IOE1": "IIII",  # but E where a span comes before one of its own type
    "IOE2": "IIEE",
    "BIOES": "BIES",
    "BILOU": "BILU",
}


@dataclass(frozen=True)
class Scheme:
    name: str  # a key of PREFIXES
    types: tuple[str, ...]
    bare: bool = False  # whether the tags have no type after their prefix
    notation: Notation = USUAL  # of the user's tags

    @staticmethod
    def of(tags: pa.Array, offsets: Ints, notation: Notation = USUAL) -> "Scheme | None":
        """The scheme of some sentences' standardised tags, end to end, or None if they do not mark entities."""
        distinct = pc.unique(tags.drop_null())
        if not matches(distinct, ENTITY_TAG).all() or not matches(distinct, "^[BIESU]").any():
            return None
        bare = not matches(distinct, "-").any()
        if bare and not {"B", "O"} <= set(distinct.to_pylist()):
            return None
        prefixes, types = _parts(tags)
        begins = _begins(prefixes, types, offsets)
        after_own_type = types == _before(types, offsets, "")
        if notation.form == NO_PREFIX:
            name = "IO"
        elif (prefixes == "E").any() and not np.isin(prefixes, ["B", "S"]).any():
            name = "IOE2" if 2 * np.sum(prefixes == "E") > np.sum(begins) else "IOE1"
        elif np.isin(prefixes, ["E", "S"]).any():
            name = "BIOES"
        elif np.isin(prefixes, ["L", "U"]).any():
            name = "BILOU"
        elif np.sum(begins & (prefixes == "I")) > np.sum((prefixes == "B") & ~after_own_type):
            name = "IOB1"
        else:
            name = "BIO"
        return Scheme(name, tuple(np.unique(types[types != ""]).tolist()), bare, notation)

    @property
    def bio_tags(self) -> pa.Array:
        """The names of the tags that a tagger numbers."""
        return self._tags("BI", USUAL)

    @property
    def tags(self) -> pa.Array:
        """The names of the tags that predictions may have."""
        return pc.unique(self._tags(self._prefixes, self.notation))

    @property
    def _prefixes(self) -> str:
        """The one that parts two spans which touch, and then those of `PREFIXES`."""
        return ("E" if self.name.startswith("IOE") else "B") + PREFIXES[self.name]

    def numbered(self, tokens: Tokens, tags: pa.Array) -> tuple[Tagged, tuple[str, ...]]:
        """Read tags of any scheme as BIO numbers. Also return the types: ours, and then any others that they have."""
        prefixes, types = _parts(tags)
        every = tuple(dict.fromkeys([*self.types, *np.unique(types[types != ""]).tolist()]))
        places = positions(pa.array(types, pa.large_string()), pa.array(every, pa.large_string()))
        numbers = np.where(places < 0, 0, 2 * places + 2 - _begins(prefixes, types, tokens.sequences.offsets))
        numbers[prefixes == ""] = -1
        return Tagged(tokens, numbers.astype(np.int32), 2 * len(self.types) + 1), every

    def spelt(self, spans: Spans, offsets: Ints) -> pa.Array:
        """A tag for each token."""
        prefixes = self._prefixes
        firsts, lengths = 1 + len(prefixes) * spans.types, spans.stops - spans.starts
        numbers = np.zeros(offsets[-1], np.int32)
        numbers[covered(spans)] = np.repeat(firsts + 2, lengths)
        numbers[spans.stops - 1] = firsts + 3
        numbers[spans.starts] = firsts + np.where(lengths == 1, 4, 1)
        if self.name in ("IOB1", "IOE1"):
            touches = (spans.starts[1:] == spans.stops[:-1]) & (np.diff(spans.types) == 0)
            later = 1 + np.flatnonzero(touches & (np.diff(spans.rows(offsets)) == 0))
            numbers[spans.starts[later] - (self.name == "IOE1")] = firsts[later]
        return self._tags(prefixes, self.notation).take(numbers)

    def stray_starts(self, tags: pa.Array, offsets: Ints) -> Ints:
        """The tokens whose tag goes on with a span although none has begun. Each is read as the start of one."""
        prefixes, types = _parts(tags)
        stray = _begins(prefixes, types, offsets) & np.isin(prefixes, ["I", "E", "L"])
        return np.flatnonzero(stray & (PREFIXES[self.name][0] == "B"))

    def _tags(self, prefixes: str, notation: Notation) -> pa.Array:
        names = [prefix if self.bare else notation.spelt(prefix, name) for name in self.types for prefix in prefixes]
        return pa.array([notation.outside, *names], pa.large_string())


def _parts(tags: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each tag's prefix and type. O has no type, and a missing tag has neither."""
    encoded = pc.dictionary_encode(pc.fill_null(tags, ""))
    distinct, places = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    types = ["" if tag in ("", "O") else tag[2:] or UNTYPED for tag in distinct]
    return np.array([tag[:1] for tag in distinct], str)[places], np.array(types, str)[places]


def _begins(prefixes: np.ndarray, types: np.ndarray, offsets: Ints) -> np.ndarray:
    """Whether each token begins a span, by conlleval's rules. After a missing tag, an I is taken at its word."""
    before = _before(prefixes, offsets, "O")
    cannot_go_on = (types != _before(types, offsets, "")) | np.isin(before, ["E", "S", "L", "U"])
    return np.asarray((types != "") & (np.isin(prefixes, ["B", "S", "U"]) | (cannot_go_on & (before != ""))))


def _before(values: np.ndarray, offsets: Ints, edge: str) -> np.ndarray:
    before = np.roll(values, 1)
    before[offsets[offsets < len(values)]] = edge
    return before
