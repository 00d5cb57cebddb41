"""Invented dependency trees."""

import numpy as np

# Nouns and verbs are spelt alike, and either may come first, so only raw text can tell what a new one is.
LETTERS = np.random.default_rng(0).choice(list("bdgklmaeiou"), (100, 5))
NOUNS, VERBS = np.array(["".join(letters) for letters in LETTERS]).reshape(2, 50)
WORDS = {"DET": ["the", "a"], "AUX": ["will", "may"], "NOUN": NOUNS, "VERB": VERBS, "PUNCT": ["."]}
PATTERNS = [
    ("DET NOUN AUX VERB PUNCT", [2, 4, 4, 0, 4], "det nsubj aux root punct"),
    ("DET AUX VERB NOUN PUNCT", [4, 3, 0, 3, 3], "det aux root nsubj:pass punct"),  # whose arcs cross
    ("NOUN VERB PUNCT", [2, 0, 2], "nsubj root punct"),
    ("VERB NOUN PUNCT", [0, 1, 1], "root obj punct"),
]


def trees(count, seed):
    random, found = np.random.default_rng(seed), []
    for tags, heads, relations in (PATTERNS[at] for at in random.integers(len(PATTERNS), size=count)):
        tokens = [str(random.choice(WORDS[tag])) for tag in tags.split()]
        found.append({"tokens": tokens, "tags": tags.split(), "heads": heads, "relations": relations.split()})
    return found


def conllu(rows):
    line = "{}\t{}\t_\t{}\t_\t_\t{}\t{}\t_\t_\n".format
    words = (zip(row["tokens"], row["tags"], row["heads"], row["relations"], strict=True) for row in rows)
    return "".join("".join(line(at, *word) for at, word in enumerate(row, 1)) + "\n" for row in words)


def random_heads(length, random):
    order = random.permutation(length) + 1
    heads = {word: random.choice(order[:at]) if at else 0 for at, word in enumerate(order)}
    return [int(heads[word]) for word in range(1, length + 1)]


def is_tree(heads):
    reached = {0}
    for _ in heads:
        reached |= {word for word, head in enumerate(heads, 1) if head in reached}
    return heads.count(0) == 1 and len(reached) == len(heads) + 1
