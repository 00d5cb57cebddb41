"""What it means for a run that its job names a pretrained encoder."""

from collections.abc import Mapping
from typing import Any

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
    return {"encoder": " ".join(Embedding.of(model, runtime).fingerprint() for model in models)}
