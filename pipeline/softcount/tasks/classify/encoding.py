"""Which features a job of `classify` asks for, and which classes it knows of beforehand."""

from dataclasses import replace

from softcount.models.rows import View
from softcount.tasks.classify.spec import STARTS, Spec
from softcount.tasks.encoding import Encoded, earlier_run, encode_rows
from softcount.tasks.feature_choice import feature_names, refuse_unused_options
from softcount.tasks.features import EMBEDDING, TABLE, VECTOR
from softcount.tasks.workspace import Workspace


def encode(job: Spec, workspace: Workspace) -> Encoded:
    earlier = None if job.start in STARTS else earlier_run(job.start, f"--start takes {', '.join(STARTS)} or")
    unnamed = [f"class-{number + 1}" for number in range(job.classes or 0)]
    searching = job.method == "label-propagation" or job.learner == ("knn",)
    names = feature_names(job, "lsa" if searching else "words", job.views)
    beside = ["words"] if job.method == "auto" and any(name.startswith(f"{EMBEDDING}:") for name in names) else []
    textual = not set(names) <= {VECTOR, TABLE}
    refuse_unused_options(job, [*names, "lsa"] if job.method == "auto" and textual else names)
    data = encode_rows(job, workspace, tuple(dict.fromkeys([*names, *beside])), earlier, unnamed)
    return replace(data, view=View(names))
