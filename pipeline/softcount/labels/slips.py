"""Labels that are probably no class. Each stops the run, with the option that settles the matter."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from shlex import quote

from softcount.errors import InputError

PLACEHOLDERS = {  # what programs and people write for no label, in lower case
    *("-1", "-99", "-100", "-999", "?", "??", "???", "-", "--", "–", "—", ".", "\\n"),
    *("n.a", "n\\a", "n / a", "not applicable", "not available"),
    *("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "nil", "none", "(blank)", "missing", "undefined"),
    *("unlabelled", "unlabeled", "unknown", "unk", "unsup", "tbd", "todo", "pending"),
    *("no label", "nolabel", "not labelled", "not labeled", "unassigned", "unannotated", "not set", "empty", "blank"),
}
RARER = 3  # a misspelt label is on at most a third as many rows as the right one
MANY_CLASSES = 30  # among more, short names such as `time` and `timer` are a letter apart by chance


def is_placeholder(label: str) -> bool:
    return re.sub(r"(?<=[a-z])[_-](?=[a-z])", " ", label.casefold()) in PLACEHOLDERS


def refuse_case_twins(labels: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        if (other := spellings.setdefault(label.lower(), label)) != label:
            raise InputError(
                f"The labels {other!r} and {label!r} differ only in letter case. "
                "Give --label-case fold if they are one class, or --label-case keep if they are two."
            )


def refuse_placeholders(counts: Mapping[str, int], suspects: Sequence[str], unlabelled: int) -> None:
    """Refuse rows of which most have a label such as -1 or NA, while hardly any is unlabelled.

    `counts` has the number of rows with each label, and `unlabelled` the number of the others.
    """
    placeholders = [label for label in suspects if is_placeholder(label)]
    marked, rows = sum(counts[label] for label in placeholders), sum(counts.values()) + unlabelled
    two_others = len(counts) - len(placeholders) >= 2  # -1 beside 1 alone must be a class
    if 2 * marked > rows and 10 * unlabelled < marked and two_others:
        names = " ".join(map(quote, placeholders))
        rest = f", which leaves {unlabelled:,} unlabelled" if unlabelled else ""
        raise InputError(
            f"{marked:,} of the {rows:,} rows have the label {' or '.join(map(repr, placeholders))}{rest}. "
            f"Give --missing-labels {names} if that means no label, or --keep-labels {names} if it is a class."
        )


def refuse_slips(counts: Mapping[str, int], suspects: Sequence[str]) -> None:
    """Refuse several labels in one cell, and rare misspellings of commoner labels."""
    folded = {label.casefold(): count for label, count in counts.items()}
    for label in suspects:
        if _is_several(label, counts[label], folded):
            raise InputError(
                f"The label {label!r} looks like several labels in one cell, and a row can have only one. Give "
                "--multi-label to classify if all of them apply. Or keep one of them, in the file or with "
                f"--rename-labels, or give --keep-labels {quote(label)} if it is a class."
            )
    words = {label: _words(label) for label in counts}
    alike = defaultdict(list)
    for label in counts:
        alike[_outline(words[label])].append(label)
    for label in suspects:
        for other in alike[_outline(words[label])]:
            rare = RARER * counts[label] <= counts[other] and label.lower() != other.lower()
            if rare and _is_misspelling(words[label], words[other], len(counts) > MANY_CLASSES):
                raise InputError(
                    f"The label {label!r}, on {counts[label]:,} of the rows, looks like a misspelling of {other!r}, "
                    f"on {counts[other]:,}. Give --rename-labels {quote(f'{label}={other}')} if they are one class, "
                    f"or --keep-labels {quote(label)} if they are two."
                )


def _is_several(label: str, count: int, counts: Mapping[str, int]) -> bool:
    """Whether it is a list written out, or other labels with a separator between. `counts` is by lower case."""
    if re.search(r"""[\[({]\s*(['"]).+?\1\s*[,\s]\s*['"]|^\[\s*[\[{]""", label):
        return True

    def counts_of_parts(separator: str) -> list[int]:
        parts = [part.strip() for part in re.split(separator, label.casefold().strip("[](){}")) if part.strip()]
        return [counts.get(part, 0) for part in parts] if len(parts) > 1 else [0]

    if any(counts_of_parts("[;|]")) or all(counts_of_parts("[,;|#、，；\n]")):
        return True
    # These separators are also found within names, such as 1/2 or science fiction, so the label must be rare too.
    return any(min(counts_of_parts(separator)) >= RARER * count for separator in ("[/+&]", " and ", " "))


def _words(label: str) -> list[str]:
    """Without case, accents, full-width forms and separators. Signs stay: -1 is not 1, nor is A- the same as A."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label.casefold()))
    return re.split(r"(?<=\w)[\s_./-]+(?=\w)", bare.rstrip(".,;:") or bare)


def _outline(words: list[str]) -> tuple[str, ...]:
    """What a misspelling seldom changes: the first letter, and any numbers."""
    return (words[0][:1], *re.findall(r"\d+", " ".join(words)))


def _is_misspelling(words: list[str], others: list[str], many_classes: bool) -> bool:
    if "".join(words) == "".join(others):
        return len("".join(words)) >= 4
    if len(words) != len(others):
        return False
    differing = [sorted(pair, key=len) for pair in zip(words, others, strict=True) if pair[0] != pair[1]]
    if len(differing) > 1:
        return False
    shorter, longer = differing[0]
    at = next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))
    if at == 0 or len(longer) < 4:
        return False
    if longer == shorter + "s":
        return True
    if many_classes and len(longer) < 6:
        return False
    dropped = shorter[at:] == longer[at + 1 :]
    swapped = shorter[at : at + 2] == longer[at : at + 2][::-1] and shorter[at + 2 :] == longer[at + 2 :]
    replaced = len(shorter) == len(longer) >= 5 and shorter[at + 1 :] == longer[at + 1 :]  # `spam` is not `scam`
    return dropped or swapped or replaced
