"""Taking an output folder for one process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import locket

from softcount.errors import InputError
from softcount.store.place import Place

LOCK = ".lock"
SCRATCH = ".scratch"


def contents(folder: Place) -> list[str]:
    """What the folder holds, leaving out what an interrupted claim leaves behind."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    return [name for name in folder.names() if name not in (LOCK, SCRATCH)]


@contextmanager
def claim(folder: Place) -> Iterator[Place]:
    """Lock the folder and lend a scratch folder inside it. A folder that was made for nothing is removed again."""
    existed, scratch = folder.exists(), folder / SCRATCH
    try:
        with _locked(folder):
            scratch.remove()
            try:
                yield scratch
            finally:
                scratch.remove()
    finally:
        if not existed and not folder.names():
            folder.remove()


@contextmanager
def _locked(folder: Place) -> Iterator[None]:
    if not folder.local:
        yield
        return
    path = (folder / LOCK).path
    lock = locket.lock_file(path, timeout=0)  # the system releases it if the process dies
    try:
        os.makedirs(folder.path, exist_ok=True)
        lock.acquire()
    except locket.LockError:
        raise InputError(f"{folder} is in use by another run. Wait for it, or name another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another folder with --out.") from error
    try:
        yield
    finally:
        with suppress(OSError):
            os.remove(path)
        lock.release()
