"""The unknown-word model: a word that the grammar has not met is known by its shape and its ending."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

import numpy as np

from softcount.arrays import Floats, Ints

UNKNOWN = "(unknown"  # starts the name of every class; no word has a bracket in it
ANY_WORD = f"{UNKNOWN})"
ENDING = 3  # letters
RARE = 2  # words seen this often at most stand in for the unknown ones
CLASS_SIZE = 3  # rare words that make a class worth having
WIDER_CLASS = 4.0  # pseudo-count, in tokens, with which a class backs off to the wider one that holds it
OWN_CLASS = 0.3  # the same for a word, which backs off to its class


def classes_of(word: str) -> list[str]:
    """The classes that a word falls in, from the widest to the narrowest."""
    shape = _shape(word)
    endings = (word[-size:].lower() for size in range(1, min(ENDING, len(word) - 1) + 1))
    return [ANY_WORD, f"{UNKNOWN} {shape})", *(f"{UNKNOWN} {shape} -{end})" for end in endings if end.isalpha())]


def _shape(word: str) -> str:
    """Summarise a word's case, and whether it has digits or hyphens, as in `Aa0-`."""
    if word.lower() == word.upper():
        shape = ""
    elif word.isupper():
        shape = "A"
    elif word[:1].isupper():
        shape = "Aa"
    elif word.islower():
        shape = "a"
    else:
        shape = "aA"
    if any(map(str.isdigit, word)):
        shape += "0"
    if "-" in word:
        shape += "-"
    return shape or ("letters" if word.isalpha() else "symbols")


def common_classes(rare_words: Iterable[str]) -> list[str]:
    """List the classes with at least `CLASS_SIZE` rare words, each after the wider ones that hold it."""
    sizes = Counter(name for word in rare_words for name in classes_of(word))
    return [ANY_WORD, *(name for name, size in sizes.items() if size >= CLASS_SIZE and name != ANY_WORD)]


def terminals_of(words: Iterable[str], terminals: Sequence[str]) -> Ints:
    """Return each word's terminal: the word itself, or else the word without its capital, or its narrowest class."""
    number = {terminal: place for place, terminal in enumerate(terminals)}

    def find(word: str) -> int:
        known = number.get(word, number.get(word[:1].lower() + word[1:]))
        return number[_narrowest(word, number)] if known is None else known

    return np.fromiter(map(find, words), np.int32)


def with_classes(words: Sequence[str], counts: Floats) -> tuple[tuple[str, ...], Floats]:
    """From (words, tags) counts to terminals, which add the classes, and their smoothed counts."""
    rare = np.flatnonzero(counts.sum(axis=1).round() <= RARE).tolist()
    classes = common_classes(words[word] for word in rare)
    number = {name: place for place, name in enumerate(classes)}
    class_counts, wider = np.zeros((len(classes), counts.shape[1])), np.zeros(len(classes), np.int64)
    for word in rare:
        chain = [number[name] for name in classes_of(words[word]) if name in number]
        class_counts[chain] += counts[word]
        wider[chain[1:]] = chain[:-1]
    guesses = np.tile(counts.sum(axis=0) / counts.sum(), (len(classes), 1))  # p(tag | class)
    for place, seen in enumerate(class_counts):
        guesses[place] = (seen + WIDER_CLASS * guesses[wider[place]]) / (seen.sum() + WIDER_CLASS)
    narrowest = np.array([number[_narrowest(word, number)] for word in words])
    sizes = 1 + np.bincount(narrowest[rare], minlength=len(classes))
    return (*words, *classes), np.vstack([counts + OWN_CLASS * guesses[narrowest], sizes[:, None] * guesses])


def _narrowest(word: str, classes: Container[str]) -> str:
    return next(name for name in reversed(classes_of(word)) if name in classes)
