"""Loads or learns what `tag` and `parse` know of words: vectors, clusters and a pretrained encoder."""

from dataclasses import replace

import numpy as np

from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.pretrained.loading import Pretrained
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.pretrained import TokenEncoder
from softcount.features.words.word_vectors import as_forms, common_codes, learn_word_vectors
from softcount.jobs.options import SentenceOptions
from softcount.jobs.workspace import Workspace
from softcount.methods.rounds import once
from softcount.methods.tagging.discriminative import ENTITY_MIN_COUNT, Representations
from softcount.methods.unsupervised.brown import BrownSettings, learn_word_clusters
from softcount.trained.brown import BrownModel
from softcount.trained.saved import load_model

CLUSTERING_ROUNDS = 5
SCALING_SENTENCES = 200  # from which an encoder's vectors are standardised


def representations_for(
    job: SentenceOptions, labelled: Tokens, text: Shards[Tokens] | None, workspace: Workspace, entities: bool = False
) -> Representations:
    """`text` is None if the job has no DATA."""
    found, wanted = Representations(), job.representations
    if job.encoder:
        found = replace(found, encoder=token_encoder(job.encoder, job, labelled))
    if job.word_clusters:
        if not isinstance(saved := load_model(job.word_clusters).model, BrownModel):
            raise InputError(f"{job.word_clusters} holds no word clusters. Name a run of `brown`, or a `paths` file.")
        found, wanted = replace(found, clusters=saved.clusters), wanted - {"clusters"}
    if text is None:
        if wanted and (wanted & set(job.features) or job.method != "auto"):
            raise InputError(f"Word {' and '.join(sorted(wanted))} are learned from raw text. Name some as DATA.")
        return found
    if "vectors" in wanted:
        pieces, least = (text.map(pieces_of), ENTITY_MIN_COUNT) if entities else (text, 1)
        loop = workspace.loop("vectors", 1)
        found = replace(found, vectors=once(lambda: learn_word_vectors(pieces, least, common_codes(pieces)), loop))
    if "clusters" in wanted:
        forms, loop = text.map(as_forms, common_codes(text)), workspace.loop("clusters", CLUSTERING_ROUNDS)
        found = replace(found, clusters=learn_word_clusters(forms, BrownSettings(job.clusters), loop).model)
    return found


def token_encoder(model: str, job: SentenceOptions, labelled: Tokens) -> TokenEncoder:
    rows = len(labelled.sequences)
    sample = labelled.take(np.arange(0, rows, 1 + rows // (SCALING_SENTENCES + 1)))
    return TokenEncoder.fitted(Pretrained.of(model, job.encoder_runtime), sample)
