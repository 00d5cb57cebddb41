"""What a classifier's run learns of its corpus: each class's share of it, and a profile to compare later data with."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from softcount.features.dense.measurements import Fields, Vectors
from softcount.features.text.bags import Analyser
from softcount.jobs.options import TokenOptions
from softcount.labels.keys import row_keys
from softcount.trained.classifier import ClassifierModel
from softcount.trained.counting.count import Counted, estimate, tallier_for
from softcount.trained.counting.tally import Countable, GroupTally, Tallier
from softcount.trained.multi_label import MultiLabelModel
from softcount.trained.profile import CorpusProfile, Profiler, text_roles
from softcount.verbs.shared.encoding import Encoded, Shard
from softcount.verbs.shared.tokenising import tokeniser

M = TypeVar("M", ClassifierModel, MultiLabelModel)


def corpus_shares(model: Countable, data: Encoded) -> Counted:
    """What `softcount count` gives for the corpus, from the rows as they are encoded already."""
    tallier = tallier_for(model, {})
    tables = data.corpus.read(*(data.inputs if len(tallier.keys) else ()))  # The text serves to find labelled rows.
    return estimate(tallier, tables.zip(data.shards).sum("count", partial(_tally, tallier)), {})


def _tally(tallier: Tallier, both: tuple[pa.Table, Shard]) -> GroupTally:
    table, shard = both
    return tallier.of_encoded(table, [rows for rows in (shard.unlabelled, shard.others, shard.repeats) if rows])


def with_profile(model: M, data: Encoded, job: TokenOptions) -> M:
    measured = [name for name, step in data.encoder.steps.items() if isinstance(step, Fields | Vectors)]
    profiler = Profiler(text_roles(data.inputs), Analyser(tokeniser(job)), data.encoder.only(measured))
    keys = np.unique(row_keys(data.labels.labelled, data.inputs))
    if not (profiler.roles or measured):
        return replace(model, labelled_keys=keys)
    return replace(model, corpus=CorpusProfile.of(profiler, data.glimpse), labelled_keys=keys)
