"""Train UDPipe 1 on TRAIN, and tag and parse the words of TEST into OUT. Prints its CPU seconds for each.

python udpipe_parser.py TRAIN TEST OUT

The parser has its defaults. The tagger has ten iterations, and predicts UPOS alone, as softcount's does. The model
is kept beside TRAIN with its training time, and a later run uses it again.
"""

import sys
import time
from pathlib import Path

from ufal.udpipe import InputFormat, Model, Pipeline, Sentence, Sentences, Trainer

TAGGER = "iterations=10;use_lemma=0;provide_lemma=0;use_xpostag=0;provide_xpostag=0;use_feats=0;provide_feats=0"


def sentences(path):
    reader, found = InputFormat.newConlluInputFormat(), Sentences()
    reader.setText(path.read_text())
    while reader.nextSentence(sentence := Sentence()):
        found.push_back(sentence)
    return found


train, test, out = map(Path, sys.argv[1:])
file, seconds = train.with_suffix(".udpipe"), train.with_suffix(".seconds")
if not seconds.exists():
    start = time.process_time()
    trained = Trainer.train("morphodita_parsito", sentences(train), Sentences(), "none", TAGGER, Trainer.DEFAULT)
    file.write_bytes(trained)
    seconds.write_text(str(time.process_time() - start))
model = Model.load(str(file))
pipeline, text = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu"), test.read_text()
start = time.process_time()
out.write_text(pipeline.process(text))
print(seconds.read_text(), time.process_time() - start)
