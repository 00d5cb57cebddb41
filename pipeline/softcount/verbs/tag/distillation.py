"""Loads the encoder that a `tag` job names as its teacher, and makes the fixed vectors that the student keeps."""

from softcount.features.words.pretrained import StaticVectors, distil_static_vectors
from softcount.jobs.options import ENCODER
from softcount.jobs.workspace import Workspace
from softcount.methods.rounds import once
from softcount.methods.tagging.auto import Distillation
from softcount.verbs.shared.representations import token_encoder
from softcount.verbs.tag.reading import TaggingData
from softcount.verbs.tag.spec import Spec


def distillation_for(job: Spec, data: TaggingData, workspace: Workspace) -> Distillation | None:
    if not job.teacher:
        return None
    encoder = token_encoder(job.teacher.removeprefix(ENCODER), job, data.problem.labelled.tokens)

    def distil() -> StaticVectors:
        seen = data.problem.labelled.tokens + data.problem.pool(job.pool)
        return distil_static_vectors(encoder.pretrained, seen.words, workspace.cluster)

    return Distillation(encoder, once(distil, workspace.loop("static-vectors", 1)))
