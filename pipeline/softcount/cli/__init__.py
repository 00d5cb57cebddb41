"""The command line. Results go to standard output and progress to standard error."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from softcount.cli.allocator import share_one_heap
from softcount.cli.parser import parse
from softcount.cli.signals import Interrupts, exit_at_once
from softcount.errors import InputError, RunError

INTERRUPTED = 130
MANY_MODULES = 20  # imported between two collections


def main() -> NoReturn:
    # A task gets one BLAS thread anyway, and idle ones spin while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    _keep_the_collector_off_imports()
    interrupts = Interrupts()
    try:
        interrupts.listen()
        status = run(sys.argv[1:], _stop_arrow_importing_pandas)
        interrupts.ignore()
    except BaseException:
        interrupts.ignore()
        if not interrupts.received:
            raise
        status = _interrupted()
    exit_at_once(status)


def run(arguments: Sequence[str], prepare: Callable[[], None] = lambda: None) -> int:
    """Do what the arguments say, and return the exit status."""
    try:
        command = parse(arguments)
        prepare()
        from softcount.cli.progress import shown_progress
        from softcount.cli.terminal import show

        with shown_progress() as watcher:
            summary = command(watcher)
        show(summary)
    except InputError as error:
        return _fail(error, 2)
    except (RunError, OSError, MemoryError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _interrupted()
    return 0


def _interrupted() -> int:
    print("softcount: Interrupted. The same command resumes the run.", file=sys.stderr)
    return INTERRUPTED


def _keep_the_collector_off_imports() -> None:
    """Imports make most of a short job's objects, and no garbage. Walking them takes a tenth of the main job's time."""
    modules = 0

    def freeze_after_imports(phase: str, details: object) -> None:
        nonlocal modules
        if phase == "start":
            if len(sys.modules) > modules + MANY_MODULES:
                gc.freeze()
            modules = len(sys.modules)

    gc.set_threshold(100_000)
    gc.callbacks.append(freeze_after_imports)


def _stop_arrow_importing_pandas() -> None:
    """Hide pandas during Arrow's one attempt to import it.

    Arrow needs pandas only to recognise its types. Files hold none, and the import takes 5% of the main job's time.
    """
    import pyarrow as pa

    hidden = _WithoutPandas()
    sys.meta_path.insert(0, hidden)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(hidden)


class _WithoutPandas:
    """An import hook under which pandas is not installed."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _fail(message: object, status: int) -> int:
    from softcount.cli.terminal import printable

    print(f"softcount: {printable(str(message) or repr(message))}", file=sys.stderr)
    return status
