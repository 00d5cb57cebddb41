"""Runs `tag`: trains a tagger, scores it against the supervised baseline, and tags the corpus."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.patterns import matches
from softcount.corpus.writing.conllu import write_conllu
from softcount.features.text.tokeniser import Tokens
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.tags.columns import sentence_column, tag_column
from softcount.labels.tags.notation import ENTITY_TAG
from softcount.methods.tagging.entities import SpanTagger
from softcount.methods.tagging.problem import SentenceTagger, Tagged
from softcount.methods.tagging.repeats import seen_sentences
from softcount.report.figures import Grid
from softcount.report.scores import confusion_grid
from softcount.store.parts import CONLLU
from softcount.trained.entities import EntityModel
from softcount.trained.tagger import TaggerModel
from softcount.verbs.tag.entities.review import reviewed
from softcount.verbs.tag.judging import Folds
from softcount.verbs.tag.learning import learn_tagger
from softcount.verbs.tag.reading import TaggingData, raw_pieces, read
from softcount.verbs.tag.sources import with_annotators
from softcount.verbs.tag.spec import Spec
from softcount.verbs.tag.summary import summarise


def learn(job: Spec, workspace: Workspace) -> Learned:
    data = read(job, workspace)
    folds = Folds.of(data.standing, job.seed)
    trained = learn_tagger(job, data, workspace, folds.training_sets(data))
    model, labelled = _model(job, data, trained.outcome.model), data.labelled.tagged

    metrics = {
        "method": job.method,
        **trained.outcome.metrics,
        **trained.metrics,
        "tags": (data.scheme.tags if data.scheme else data.tags).to_pylist(),
        "tagged_sentences": len(labelled),
        "tagged_tokens": int((labelled.tags >= 0).sum()),
        "raw_tokens": data.problem.raw_tokens,
        "how_chosen": data.standing.counts,
        "skipped_lines": data.skipped_lines,
        **(_entity_metrics(model, data) if isinstance(model, EntityModel) else _near_scheme(data.tags)),
    }
    if trained.refitted:
        metrics["cross_validation"] = folds.verdict(model, data, trained.refitted)
    for name, gold in (("dev", data.dev), ("test", data.test)):
        if gold:
            metrics[name] = model.scores(gold, trained.baseline)
            metrics[name]["seen_sentences"] = seen_sentences(gold.tagged.tokens, labelled.tokens)
            if trained.teacher:
                measure = "f1" if data.scheme else "accuracy"
                metrics[name][f"teacher_{measure}"] = replace(model, tagger=trained.teacher).scores(gold)[measure]

    summary = summarise(job, metrics)
    if isinstance(model, EntityModel):
        pieces = raw_pieces(data.corpus.read("text"), data.text, data.cuts) if data.corpus else data.text
        summary = reviewed(summary, model, pieces, data.test, slow=bool(job.encoder))
    elif data.test and not job.states:
        summary = replace(summary, figures=[_confusion(model, data.test.tagged)])

    if data.combined:
        summary, metrics = with_annotators(summary, metrics, data.combined)

    if not (corpus := data.corpus):
        return Learned(model, metrics, summary, None)
    # Only the offsets of spans need the text to be read again.
    predictions = corpus.read(*(["text"] if data.scheme else [])).zip(data.text).map(_predictions, model)
    write = partial(write_conllu, model.answers, corpus, predictions, workspace.scratch)
    outputs = {CONLLU: write} if job.conllu else {}
    return Learned(model, metrics, summary, (corpus, predictions), outputs)


def _model(job: Spec, data: TaggingData, tagger: SentenceTagger) -> TaggerModel:
    labelled = data.labelled.tagged
    known = labelled.tokens.words.filter(labelled.counts().any(axis=1))
    inputs, answers = sentence_column(job.text_column), tag_column(job.tag_column)
    if data.scheme and isinstance(tagger, SpanTagger):
        return EntityModel(
            inputs, answers, data.tokeniser, tagger, data.tags, known, scheme=data.scheme, cuts=data.cuts
        )
    return TaggerModel(inputs, answers, data.tokeniser, tagger, data.tags, known, unnamed=bool(job.states))


def _predictions(shard: tuple[pa.Table, Tokens], model: TaggerModel) -> pa.Table:
    rows, tokens = shard
    return model.predict_tokens(rows, tokens)


def _entity_metrics(model: EntityModel, data: TaggingData) -> dict[str, Any]:
    metrics = {
        "scheme": model.scheme.name,
        "types": list(model.scheme.types),
        "tagged_spans": len(data.labelled.tagged.spans),
        "span_faults": list(map(asdict, data.labelled.faults)),
        "calibrated": model.tagger.calibration is not None,
        "least_confidence": float(model.tagger.confidence(np.array([model.tagger.threshold]))[0]),
    }
    if data.names:
        metrics["dictionary"] = {"other_types": list(data.names.types[len(model.scheme.types) :])}
    return metrics


def _near_scheme(tags: pa.Array) -> dict[str, Any]:
    """The few tags, such as a 0 for an O, that keep the rest from being read as entities."""
    odd = tags.filter(~matches(tags, ENTITY_TAG))
    return {"tags_outside_scheme": odd.to_pylist()} if len(odd) < matches(tags, "^[BI]-").sum() else {}


def _confusion(model: TaggerModel, test: Tagged) -> Grid:
    scored = (test.tags >= 0) & (test.tags < test.size)
    return confusion_grid(test.tags[scored], model.tagger.tag(test.tokens)[scored], model.tags.to_pylist())
