"""Which features a job of `classify` asks for, and which classes it knows of beforehand."""

from dataclasses import replace
from functools import partial

from softcount.features.kinds import EMBEDDING, TABLE, VECTOR, kind_of
from softcount.jobs.workspace import Workspace
from softcount.methods.classification.options import STARTS
from softcount.methods.classification.table import METHODS
from softcount.models.rows import View
from softcount.trained.classifier import ClassifierModel
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.tuning import check_tunable
from softcount.verbs.classify.word_pairs import with_corpus_pairs
from softcount.verbs.shared.encoding import Encoded, earlier_run, encode_rows
from softcount.verbs.shared.feature_choice import feature_names, refuse_unused_options
from softcount.verbs.shared.repeats import with_repeats_set_aside


def encode(job: Spec, workspace: Workspace, teacher: ClassifierModel | None = None) -> Encoded:
    """`teacher` is the model of the run that --teacher names."""
    earlier = None if job.start in STARTS else earlier_run(job.start, f"--start takes {', '.join(STARTS)} or")
    unnamed = [f"class-{number + 1}" for number in range(job.classes or 0)]
    default = "lsa" if job.learner == ("knn",) else METHODS[job.method].features
    names = feature_names(job, default, job.views)
    entry = job.method_entry
    beside = ["words"] if entry.adds_features and any(kind_of(name).words_beside for name in names) else []
    textual = not set(names) <= {VECTOR, TABLE}
    used = [*names, EMBEDDING] if job.teacher_is_encoder else names
    refuse_unused_options(job, [*used, "lsa"] if entry.adds_features and textual else used)
    paired = entry.adds_features or (job.method == "supervised" and job.names_no_learner)
    encoded, labels = encode_rows(
        job,
        workspace,
        tuple(dict.fromkeys([*names, *beside])),
        earlier,
        unnamed,
        shown=teacher.inputs if teacher else None,
        known=teacher.predictor.classes if teacher else (),
        other=job.other,
        check=partial(check_tunable, job),
        keep_word_order=paired,
    )
    if entry.screens_corpus:
        encoded = with_repeats_set_aside(encoded, job.seed)
    if paired:
        encoded = with_corpus_pairs(encoded, labels.labelled, len(labels.classes), job.seed, entry.adds_features)
    data = replace(encoded, view=View(encoded.view.names[: len(names)])).with_labels(labels)
    if not job.teacher:  # A teacher may understand rows that these features miss.
        data.check_learnable()
    return data
