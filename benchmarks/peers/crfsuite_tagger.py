"""python-crfsuite with the usual features: word, shape, affixes of 1 to 4 letters, and two words on each side."""

import re

import pycrfsuite

MARKS = {
    code: "A" if chr(code).isupper() else "a" if chr(code).isalpha() else "0"
    for code in range(0x600)
    if chr(code).isalnum()
}
REPEATS = re.compile(r"(.)\1+")


def features(sentence):
    padded = ["", "", *(word.lower() for word in sentence), "", ""]
    return [
        [
            *("bias", "w" + low, "h" + REPEATS.sub(r"\1", word.translate(MARKS))),
            *("s1" + low[-1:], "s2" + low[-2:], "s3" + low[-3:], "s4" + low[-4:]),
            *("p1" + low[:1], "p2" + low[:2], "p3" + low[:3], "p4" + low[:4]),
            *("-2" + padded[at], "-1" + padded[at + 1], "+1" + padded[at + 3], "+2" + padded[at + 4]),
        ]
        for at, (word, low) in enumerate(zip(sentence, padded[2:], strict=False))
    ]


def train(sentences, tags, file):
    """A function from a sentence to its tags."""
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.01, "max_iterations": 100}, verbose=False)
    for sentence, answer in zip(sentences, tags, strict=True):
        trainer.append(features(sentence), answer)
    trainer.train(str(file))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(file))
    return lambda sentence: tagger.tag(features(sentence))
