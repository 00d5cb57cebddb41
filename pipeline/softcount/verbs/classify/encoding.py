"""Which features a job of `classify` asks for, and which classes it knows of beforehand."""

from dataclasses import replace

from softcount.features.kinds import EMBEDDING, TABLE, VECTOR, kind_of
from softcount.jobs.workspace import Workspace
from softcount.methods.classification.options import STARTS
from softcount.methods.classification.table import METHODS
from softcount.models.rows import View
from softcount.trained.classifier import ClassifierModel
from softcount.verbs.classify.spec import Spec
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
    beside = ["words"] if job.method == "auto" and any(kind_of(name).words_beside for name in names) else []
    textual = not set(names) <= {VECTOR, TABLE}
    used = [*names, EMBEDDING] if job.teacher_is_encoder else names
    refuse_unused_options(job, [*used, "lsa"] if job.method == "auto" and textual else used)
    data = encode_rows(
        job,
        workspace,
        tuple(dict.fromkeys([*names, *beside])),
        earlier,
        unnamed,
        shown=teacher.inputs if teacher else None,
        known=teacher.predictor.classes if teacher else (),
        other=job.other,
    )
    if job.method == "auto":
        data = with_repeats_set_aside(data, job.seed)
    if job.method == "auto" or (job.method == "supervised" and job.names_no_learner):
        data = with_corpus_pairs(data, job.seed, learn=job.method == "auto")
        data = replace(data, shards=data.shards.cache("pair"))
    return replace(data, view=View(data.view.names[: len(names)]))
