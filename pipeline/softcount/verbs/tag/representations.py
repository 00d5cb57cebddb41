"""Loads or learns what a `tag` job knows of words: vectors, clusters, names and a pretrained encoder."""

from dataclasses import replace

import numpy as np

from softcount.errors import InputError
from softcount.features.pretrained.loading import Pretrained
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.words.pretrained import StaticVectors, TokenEncoder, distil_static_vectors
from softcount.features.words.word_vectors import as_forms, common_codes, learn_word_vectors
from softcount.jobs.workspace import Workspace
from softcount.methods.rounds import once
from softcount.methods.tagging.auto import Distillation
from softcount.methods.tagging.discriminative import ENTITY_MIN_COUNT, Representations
from softcount.methods.unsupervised.brown import BrownSettings, learn_word_clusters
from softcount.trained.brown import BrownModel
from softcount.trained.saved import load_model
from softcount.verbs.tag.reading import TaggingData
from softcount.verbs.tag.spec import ENCODER, Spec

CLUSTERING_ROUNDS = 5
SCALING_SENTENCES = 200  # from which an encoder's vectors are standardised


def representations_for(job: Spec, data: TaggingData, workspace: Workspace) -> Representations:
    found, wanted = Representations(names=data.names), job.representations
    if job.encoder:
        found = replace(found, encoder=_encoder(job.encoder, job, data))
    if job.word_clusters:
        if not isinstance(saved := load_model(job.word_clusters).model, BrownModel):
            raise InputError(f"{job.word_clusters} holds no word clusters. Name a run of `brown`, or a `paths` file.")
        found, wanted = replace(found, clusters=saved.clusters), wanted - {"clusters"}
    if not (data.corpus and data.corpus.rows):
        if wanted and (wanted & set(job.features) or job.method != "auto"):
            raise InputError(f"Word {' and '.join(sorted(wanted))} are learned from raw text. Name some as DATA.")
        return found
    if "vectors" in wanted:
        text, least = (data.text.map(pieces_of), ENTITY_MIN_COUNT) if data.scheme else (data.text, 1)
        loop = workspace.loop("vectors", 1)
        found = replace(found, vectors=once(lambda: learn_word_vectors(text, least, common_codes(text)), loop))
    if "clusters" in wanted:
        forms, loop = data.text.map(as_forms, common_codes(data.text)), workspace.loop("clusters", CLUSTERING_ROUNDS)
        found = replace(found, clusters=learn_word_clusters(forms, BrownSettings(job.clusters), loop).model)
    return found


def _encoder(model: str, job: Spec, data: TaggingData) -> TokenEncoder:
    labelled = data.problem.labelled
    sample = labelled.tokens.take(np.arange(0, len(labelled), 1 + len(labelled) // (SCALING_SENTENCES + 1)))
    return TokenEncoder.fitted(Pretrained.of(model, job.encoder_runtime), sample)


def distillation_for(job: Spec, data: TaggingData, workspace: Workspace) -> Distillation | None:
    if not job.teacher:
        return None
    encoder = _encoder(job.teacher.removeprefix(ENCODER), job, data)

    def distil() -> StaticVectors:
        seen = data.problem.labelled.tokens + data.problem.pool(job.pool)
        return distil_static_vectors(encoder.pretrained, seen.words, workspace.cluster)

    return Distillation(encoder, once(distil, workspace.loop("static-vectors", 1)))
