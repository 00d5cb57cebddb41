"""Raw text cut the way a treebank's own sentences are, with case and punctuation kept.

Treebanks disagree: English parts `don't` and `well-known`, Dutch keeps `auto's` and `Zuid-Limburg`, French parts
`l'eau`. So the habits are read off the tagged words, not written down for each language.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.features.structured.affixes import Affixes
from softcount.features.structured.segmenter import Segmenter
from softcount.features.text.characters import IGNORED, MARK, character_classes
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.models.kernel import kernel
from softcount.models.sequences import Sequences, offsets_of

MAJORITY = 3  # a lone hyphen or apostrophe may also be a dash or a quotation mark
MOST_WHOLE = 100  # each is tried at every token
NEVER = "(?!)"
# Zero-width spaces, byte-order marks and marks of direction, which text from the web has beside its names.
INVISIBLES = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
AT_SPACES = Tokeniser("whitespace", lowercase=False)


@dataclass(frozen=True)
class TreebankTokeniser:
    parts_enclitics: bool = False  # do n't, she 's
    parts_proclitics: bool = False  # l' eau
    parts_hyphens: bool = False
    whole: tuple[str, ...] = ()  # words that the rules would cut: Mr.
    segmenter: Segmenter | None = None
    keeps_handles: bool = False  # @name, #topic
    drops_invisibles: bool = False  # whether they part words as spaces do. Stored models that lack it keep them.
    affixes: Affixes | None = None  # where words are cut further, since annotated spans start or end there

    @staticmethod
    def imitating(words: pa.Array) -> "TreebankTokeniser":
        """Infer the rules from a treebank's running words: a clitic or hyphen is split off if it is seldom attached."""

        def parted(alone: str, attached: str) -> bool:
            apart, joined = (pc.match_substring_regex(words, form, ignore_case=True) for form in (alone, attached))
            return bool(apart.true_count > MAJORITY * joined.true_count)

        rules = TreebankTokeniser(
            parts_enclitics=parted(r"^n?['’]\pL{1,2}$", r"\pL\pL['’]\pL{1,2}$"),
            parts_proclitics=parted(r"^\pL{1,2}['’]$", r"^\pL{1,2}['’]\pL{3}"),
            parts_hyphens=parted("^-$", r"\pL-\pL"),
            keeps_handles=parted(r"^[@#]\pL", "^[@#]$"),
            drops_invisibles=True,
        )
        counts = Counter(words.filter(pc.invert(pc.match_substring_regex(words, r"^$|[\s\pZ]"))).to_pylist())
        whole = [  # `no.` is not kept whole if `no` is commoner
            word
            for word, count in counts.most_common()
            if not word.isalnum() and len(rules._cut(word + "\n")) > 2 and count > counts[word[:-1]] * (word[-1] == ".")
        ]
        return replace(rules, whole=tuple(whole[:MOST_WHOLE]), segmenter=Segmenter.imitating(words))

    def tokenise(self, texts: pa.Array) -> Tokens:
        """Split texts into tokens. For speed, the rules are applied once to each distinct string between spaces."""
        chunks = AT_SPACES.tokenise(self.segmenter.spaced(texts) if self.segmenter else texts)
        plain = np.asarray(pc.ascii_is_alpha(chunks.words)) & (self.affixes is None)
        found = pa.array(self._cut("\n".join([*chunks.words.filter(~plain).to_pylist(), ""])), pa.large_string())
        ends = np.asarray(pc.equal(found, "\n"))
        encoded = pc.dictionary_encode(pa.concat_arrays([chunks.words.filter(plain), found.filter(~ends)]))
        lengths = np.concatenate([np.ones(plain.sum(), np.int64), np.diff(np.flatnonzero(ends), prepend=-1) - 1])
        places = np.where(plain, np.cumsum(plain), plain.sum() + np.cumsum(~plain)) - 1
        pieces = Sequences(np.array(encoded.indices), offsets_of(lengths)).take(places)
        ids, offsets = _expanded(chunks.sequences.ids, chunks.sequences.offsets, pieces.ids, pieces.offsets)
        return Tokens(encoded.dictionary, Sequences(ids, offsets))

    def _cut(self, text: str) -> list[str]:
        text = INVISIBLES.sub(" ", text) if self.drops_invisibles else text
        words = _pattern(replace(self, segmenter=None, affixes=None)).findall(text)
        return self.affixes.parted(words) if self.affixes else words


@kernel
def _expanded(chunks: Ints, rows: Ints, pieces: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Replace each chunk `c` by `pieces[firsts[c]:firsts[c + 1]]`. Return the tokens, and the rows' offsets in them."""
    size = 0
    for chunk in chunks:
        size += firsts[chunk + 1] - firsts[chunk]
    tokens, offsets, size = np.empty(size, np.int32), np.zeros(len(rows), np.int64), 0
    for row in range(len(rows) - 1):
        for at in range(rows[row], rows[row + 1]):
            for piece in range(firsts[chunks[at]], firsts[chunks[at] + 1]):
                tokens[size] = pieces[piece]
                size += 1
        offsets[row + 1] = size
    return tokens, offsets


@lru_cache(maxsize=8)
def _pattern(rules: TreebankTokeniser) -> re.Pattern[str]:
    combining = np.flatnonzero(np.isin(character_classes("punctuation")[:0x10000], [MARK, IGNORED]))
    marks = "".join(map(chr, combining))
    letter = rf"[\w{marks}]"
    whole = "|".join(map(re.escape, sorted(rules.whole, key=len, reverse=True))) or NEVER
    enclitic = r"(?i:n['’]t|['’][^\W\d]{1,2})(?!\w)" if rules.parts_enclitics else NEVER
    run = rf"(?:(?!{enclitic}){letter})+"
    joint = rf"(?!{enclitic})['’&]|(?<=\d)[.,:/-](?=\d)|[.:](?=[a-z])" + ("" if rules.parts_hyphens else "|-")
    alternatives = [
        r"\n",
        rf"{letter}++(?=[,;!?)\"]?\n)",  # the usual case, first for speed
        r"(?:https?://|www\.)\S*[\w/]|[\w.+-]{1,64}@[\w.-]*\w",
        rf"[@#]{letter}+" if rules.keeps_handles else NEVER,
        rf"(?:{whole})(?![\w.])",
        r"(?:[^\W\d]{1,2}\.){2,}(?!\w)|[A-HJ-Z]\.(?=\n)",  # abbreviations and initials
        enclitic,
        r"[^\W\d]{1,2}['’](?=\w)" if rules.parts_proclitics else NEVER,
        rf"{run}(?:(?:{joint}){run})*" + ("" if rules.parts_hyphens else r"(?:-(?=\n))?"),
        r"[:;]-?[()DP](?!\w)|[.!?]+|''|``|-+|\*+|=+",
        rf"\S[{marks}]*",
    ]
    return re.compile("|".join(alternatives))
