"""Running a job so that it can be stopped at any moment, with no checks in its mathematics."""

import ctypes
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Lock, Thread
from typing import TypeVar

from softcount.engine.watcher import Watcher

T = TypeVar("T")

CHECK_SECONDS = 0.1
UNWIND_SECONDS = 0.5  # for stopped work to remove a file that it was writing

_unwinding = ContextVar["Lock"]("unwinding")


def interruptibly(work: Callable[[], T], watcher: Watcher) -> T:
    """Run `work` in a thread, while this one listens for Ctrl-C and for the watcher's word to stop.

    Python cannot interrupt a compiled loop. So work that is in one is left behind, and ends when the loop returns.
    Call this inside the blocks that hold the folder and the cluster, which can then be closed without waiting for it.
    """
    outcome, unwinding = Future[T](), Lock()

    def run() -> None:
        _unwinding.set(unwinding)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=copy_context().run, args=(run,), name="job", daemon=True)
    try:
        thread.start()
        while wait([outcome], CHECK_SECONDS).not_done:
            watcher.check()
    except BaseException:
        if thread.ident and thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit))
            with unwinding:
                thread.join(UNWIND_SECONDS)
        raise
    return outcome.result()


@contextmanager
def awaited() -> Iterator[None]:
    """A job that is stopped in this block is not left behind until it has left the block, however long that takes."""
    with _unwinding.get(Lock()):
        yield
