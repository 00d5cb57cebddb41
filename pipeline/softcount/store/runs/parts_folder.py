"""An output folder that holds only Parquet parts, with a marker that says what they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.edits import record_lone, spare_lone
from softcount.store.outputs import MARKER
from softcount.store.parts import CONLLU, replace_parts, unrecorded_parts
from softcount.store.place import Place
from softcount.store.runs.claim import Claim, claim, contents


@contextmanager
def open_parts(folder: Place, kind: str, overwrite: bool, watcher: Watcher) -> Iterator[Claim]:
    """Claim a folder for parts. The block writes them to the scratch folder; if it succeeds, they are moved in."""
    unfinished = f"unfinished {kind}"
    if contents(folder) and _marked(folder)[0] not in (kind, unfinished):
        raise InputError(f"{folder} is not empty, and does not hold {kind} from softcount. Name a new or empty folder.")
    with claim(folder, watcher) as claimed:
        held, earlier = _marked(folder)
        if held == kind and not overwrite:
            raise InputError(f"{folder} already holds {kind}. Name another folder, or give --overwrite.")
        yield claimed
        claimed.touch()
        for note in spare_lone(folder / CONLLU) if CONLLU in earlier else ():
            claimed.watcher.note(note)
        names = replace_parts(claimed.scratch, folder, earlier, partial(_mark, folder, unfinished))
        if CONLLU in names:  # Unlike a part, it is text that people correct.
            record_lone(folder / CONLLU)
        _mark(folder, kind, names)


def _mark(folder: Place, kind: str, names: list[str]) -> None:
    (folder / MARKER).write("\n".join([kind, *names]).encode())


def _marked(folder: Place) -> tuple[str | None, list[str]]:
    """What the folder's marker says that it holds, and the names of the parts."""
    if not (folder / MARKER).exists():
        return None, []
    kind, *names = (folder / MARKER).read().decode().split("\n")
    return kind, names or unrecorded_parts(folder)
