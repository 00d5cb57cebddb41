"""Downloading from the Hugging Face Hub, where a file that a model lacks must be told from one that cannot be had."""

from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from softcount.errors import InputError


def downloaded(model: str, revision: str | None, names: tuple[str, ...]) -> Path | None:
    """The first of these files that the model has, or None if it is known to have none of them."""
    for name in names:
        try:
            if file := _downloaded(model, revision, name):
                return file
        except Exception as error:  # The library lets the errors of its HTTP client through, which has its own classes.
            if not _is_absent(error):
                cached = (huggingface_hub.try_to_load_from_cache(model, one, revision=revision) for one in names)
                if file := next((Path(one) for one in cached if isinstance(one, str)), None):
                    return file
                raise InputError(_advice(error, model, revision, name)) from None
            if revision and isinstance(error, errors.LocalEntryNotFoundError):
                _keep_listing(model, revision)
    return None


def _downloaded(model: str, revision: str | None, name: str) -> Path | None:
    if revision:  # A commit never changes, so the cache's word is final, even when it says that there is no such file.
        if (known := huggingface_hub.try_to_load_from_cache(model, name, revision=revision)) is not None:
            return Path(known) if isinstance(known, str) else None
        if (listed := _listing(model, revision)) and name not in listed:
            return None
    return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))


def _listing(model: str, revision: str) -> set[str]:
    """The names of all of a commit's files, if the cache has them, as it does after `hf download`."""
    # The transformers package may have brought a version that keeps no such list.
    if hasattr(huggingface_hub, "get_cached_repo_tree"):
        with suppress(errors.CachedRepoTreeNotFoundError):
            return {file.path for file in huggingface_hub.get_cached_repo_tree(model, revision=revision)}
    return set()


def _keep_listing(model: str, revision: str) -> None:
    """The cache does not remember a mirror's plain 404, so working offline takes the list of the files."""
    with suppress(Exception):
        huggingface_hub.snapshot_download(model, revision=revision, allow_patterns="config.json")


def _is_absent(error: Exception) -> bool:
    """Whether there is no such file, commit or model. The Hub says that of a private model too."""
    if isinstance(error, errors.GatedRepoError):
        return False
    return isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) or _status(error) == 404


def _status(error: Exception) -> int | None:
    """The Hub's answer, if it gave one. Most of its refusals are the cause of an error about the local cache."""
    answered = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    return answered.response.status_code if isinstance(answered, errors.HfHubHTTPError) else None


def _advice(error: Exception, model: str, revision: str | None, name: str) -> str:
    status = _status(error)
    if status in (401, 403):
        return (
            f"The Hugging Face Hub refuses access to {model} (HTTP {status}). If the model is gated, accept its terms "
            "on its page there. Then log in with `hf auth login`, or set HF_TOKEN, on the workers too."
        )
    if status:
        return f"The Hugging Face Hub answered HTTP {status} when asked for {name} of {model}. Try again later."
    if not isinstance(error, errors.LocalEntryNotFoundError):
        return f"Cannot download {name} of {model}: " + str(error).partition("\n")[0]
    pinned = f" --revision {revision}" if revision else ""
    return (
        f"The Hugging Face Hub cannot be reached, and this machine does not have all of {model}. Where there is a "
        f"connection, run `hf download {model}{pinned}`, and copy ~/.cache/huggingface here. For a new run, you can "
        "also add `--local-dir FOLDER`, copy that folder, and name it as embedding:FOLDER."
    )
