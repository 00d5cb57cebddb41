"""Cutting words where annotated spans begin or end inside them, as at Korean particles and Arabic prefixes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

USUALLY_INSIDE = 4
"""An affix is cut from every word, unless spans take it in so many times more often than they leave it out.

Cutting too much does little harm, since a span may go on over the pieces. But one slip must not cut every word.
"""


@dataclass(frozen=True)
class Affixes:
    prefixes: tuple[str, ...] = ()  # cut from every word that has them
    suffixes: tuple[str, ...] = ()
    exceptions: tuple[tuple[str, str], ...] = ()  # the two sides of a cut that is made in that one word alone

    @staticmethod
    def learned(starts: Sequence[tuple[str, int]], ends: Sequence[tuple[str, int]]) -> "Affixes | None":
        """From the word in which each span starts, with its place there, and the same for its end."""
        prefixes = _usually_left_out(starts)
        suffixes = {affix[::-1] for affix in _usually_left_out([(word[::-1], len(word) - at) for word, at in ends])}
        general = Affixes(tuple(sorted(prefixes)), tuple(sorted(suffixes)))
        inside = {(word, at) for word, at in (*starts, *ends) if 0 < at < len(word)}
        exceptions = sorted((word[:at], word[at:]) for word, at in inside if at not in general._cuts(word))
        return Affixes(general.prefixes, general.suffixes, tuple(exceptions)) if inside else None

    def parted(self, words: Iterable[str]) -> list[str]:
        pieces = []
        for word in words:
            if word.startswith(self.prefixes) or word.endswith(self.suffixes) or word in self._own_cuts:
                pieces += [word[start:end] for start, end in pairwise(sorted({0, len(word), *self._cuts(word)}))]
            else:
                pieces.append(word)
        return pieces

    def _cuts(self, word: str) -> list[int]:
        before = [len(affix) for affix in self.prefixes if word.startswith(affix)]
        after = [len(word) - len(affix) for affix in self.suffixes if word.endswith(affix)]
        return before + after + self._own_cuts.get(word, [])

    @cached_property
    def _own_cuts(self) -> dict[str, list[int]]:
        cuts = defaultdict(list)
        for before, after in self.exceptions:
            cuts[before + after].append(len(before))
        return dict(cuts)


def _usually_left_out(starts: Sequence[tuple[str, int]]) -> set[str]:
    """The beginnings of words that spans start after. A single such span among many is a slip, or a rare word."""
    left_out = Counter(word[:at] for word, at in starts if at)
    whole = [word for word, at in starts if not at]
    is_usual = USUALLY_INSIDE * left_out.total() >= len(whole)
    return {
        affix
        for affix, count in left_out.items()
        if (count > 1 or is_usual) and USUALLY_INSIDE * count >= sum(word.startswith(affix) for word in whole)
    }
