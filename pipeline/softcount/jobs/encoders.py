"""What it means for a run that its job names a pretrained encoder."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from softcount.corpus.corpus import Corpus
from softcount.corpus.plan import SHARD_BYTES
from softcount.features.kinds import EMBEDDING, is_encoder

# An encoder takes about a minute over a shard of this size. Larger shards would make a progress bar stand still and
# leave workers idle, and smaller ones would add tasks to every later pass.
EMBEDDED_SHARD_BYTES = 1 << 20


def encoders_in(settings: Mapping[str, Any], *options: str) -> list[str]:
    """The models that these options name as `embedding:MODEL`. `settings` are a job's values, by key."""
    values = [settings.get(option) or () for option in options]
    names = [name for value in values for name in ([value] if isinstance(value, str) else value)]
    return [name.removeprefix(f"{EMBEDDING}:") for name in names if is_encoder(name)]


def shard_bytes_for(settings: Mapping[str, Any]) -> int:
    """The largest shard for a job with these settings, or for the model that such a job made."""
    return EMBEDDED_SHARD_BYTES if encoders_in(settings, "features", "views") else SHARD_BYTES


def encoder_digests(settings: Mapping[str, Any]) -> dict[str, str]:
    """An entry for a run's manifest, so that the run is not resumed with other weights or another configuration."""
    models = [model for model in encoders_in(settings, "features", "views", "teacher") if model]
    if not models:
        return {}
    from softcount.features.pretrained.embedding import Embedding  # Jobs without an encoder need not import this.

    runtime = settings.get("encoder-runtime", "auto")
    steps = [Embedding.of(model, runtime) for model in models]
    if settings.get("tune-encoder"):  # Tuning starts from PyTorch's weights, whichever runtime runs the frozen encoder.
        from softcount.features.pretrained.tuned import tunable

        steps += map(tunable, models)
    return {"encoder": " ".join(step.fingerprint() for step in steps)}


def cut_rows(corpus: Corpus, others: Mapping[str, pa.Table | None]) -> dict[str, int]:
    """How many rows are longer than an encoder reads, in the corpus and in each other set that has any rows."""
    from softcount.features.pretrained.windows import count_cut_rows

    counts = {name: count_cut_rows(rows) for name, rows in others.items() if rows}
    return {"data": corpus.read("text").sum("measure", count_cut_rows), **counts}


def cut_rows_notes(counts: Mapping[str, int]) -> list[str]:
    if not any(counts.values()):
        return []
    from softcount.features.pretrained.windows import MOST_CHARACTERS

    sets = ", ".join(f"{count:,} of the {name} rows" for name, count in counts.items() if count)
    return [
        f"The encoder read only the first {MOST_CHARACTERS:,} characters of {sets}. Split such rows to have all read."
    ]
