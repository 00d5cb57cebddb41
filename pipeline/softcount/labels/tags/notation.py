"""How a file spells the tags that mark entities, such as `B-PER`, `b_PER`, `PER-B`, `M-PER` or a bare `PER`."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.patterns import matches

ENTITY_TAG = r"(?s)^(O|[BIESLU](-.+)?)$"
LETTERS = "OBIESLU"
NO_PREFIX = "{type}"
FORMS = ("{prefix}-{type}", "{prefix}_{type}", "{type}-{prefix}", "{type}_{prefix}")
ALPHABETS = (LETTERS, "OBMESLU", "OBMEWLU")  # M is for the middle of a span, and W for a whole one


@dataclass(frozen=True)
class Notation:
    form: str = FORMS[0]
    letters: str = LETTERS  # what is written for each of LETTERS

    @staticmethod
    def of(tags: pa.Array) -> "Notation":
        """The one that all these tags follow, or else the usual one, under which they may well mark no entities."""
        distinct = pc.unique(tags.drop_null())
        names = distinct.to_pylist()
        if matches(distinct, ENTITY_TAG).all() or not {"O", "o"} & set(names):
            return USUAL
        alphabets = [cased for letters in ALPHABETS for cased in (letters, letters.lower(), "O" + letters[1:].lower())]
        for notation in (Notation(form, letters) for form in FORMS for letters in alphabets):
            if all(map(notation._standard, names)):
                return notation
        # O is also a part of speech in some tag sets, but is then far from being most of the words.
        is_mostly_outside = 2 * pc.equal(tags, "O").true_count > len(tags) - tags.null_count
        return Notation(NO_PREFIX) if is_mostly_outside and not matches(distinct, "^[BI][-_]").any() else USUAL

    def standardised(self, tags: pa.Array) -> pa.Array:
        """As `O`, `B-PER` and so on. A tag that does not follow this notation stays as it is."""
        if self == USUAL:
            return tags
        coded = pc.dictionary_encode(tags)
        return pa.array([self._standard(tag) or tag for tag in coded.dictionary.to_pylist()], tags.type).take(
            coded.indices
        )

    @property
    def outside(self) -> str:
        return self.letters[0]

    def spelt(self, prefix: str, type: str) -> str:
        return self.form.format(prefix=self.letters[LETTERS.index(prefix)], type=type)

    def _standard(self, tag: str) -> str | None:
        if tag == self.outside:
            return "O"
        found = re.fullmatch(self.form.format(prefix=f"(?P<prefix>[{self.letters[1:]}])", type="(?P<type>.+)"), tag)
        if not found:
            return None
        prefix = LETTERS[self.letters.index(found["prefix"])] if self.form != NO_PREFIX else "I"
        return f"{prefix}-{found['type']}"


USUAL = Notation()
