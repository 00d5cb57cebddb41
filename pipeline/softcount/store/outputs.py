"""Telling the files that softcount wrote from those that a user has put beside them."""

import json
import re
from contextlib import suppress

from softcount.store.place import PARTIAL, Place, each

MANIFEST = "run.json"
METRICS = "metrics.json"
MODEL = "model.json"
LEDGER = "_steps.json"  # records the finished steps of a chain
MARKER = "_softcount"  # says what a folder of parts holds, and lists them. Readers of Parquet skip such a name
OWN_FILES = (MANIFEST, MODEL, LEDGER, MARKER)

PART = re.compile(r"part-\d{6,}\.parquet")
CHECKPOINT = re.compile(r"(.*/)?round-\d{6,}/(state|shard-\d+)\.zip")


def is_results_folder(folder: Place) -> bool:
    """Whether the folder holds a run, a model, a chain or predictions. Those are skipped when a corpus is listed."""
    names = folder.names()
    if MARKER in names:
        return b"predictions" in (folder / MARKER).read()
    if LEDGER in names:
        return True
    return any(b'"format_version"' in (folder / name).read() for name in (MANIFEST, MODEL) if name in names)


def remove_output(place: Place) -> None:
    """Remove one output of a run. In a folder, remove only a model's files, checkpoints and what is half-written."""
    if place.is_file():
        place.remove()
        return
    arrays = _arrays_of_model(place)
    (place / MODEL).remove()  # first, so that what is left is never taken for a whole model

    def is_own(name: str) -> bool:
        half_written = name.rpartition("/")[2].startswith(PARTIAL)
        return name in arrays or half_written or bool(CHECKPOINT.fullmatch(name))

    each(lambda name: (place / name).remove(), filter(is_own, place.files_within()))
    place.remove_empty_folders()


def _arrays_of_model(folder: Place) -> set[str]:
    with suppress(FileNotFoundError, ValueError, KeyError):
        description = json.dumps(json.loads((folder / MODEL).read())["model"])
        return set(re.findall(r'"(?:array|table|column)": "([^"]+)"', description))
    return set()
