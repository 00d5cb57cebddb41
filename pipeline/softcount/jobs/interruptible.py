"""Running a job so that it can be stopped at any moment, with no checks in its mathematics."""

import ctypes
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

from softcount.engine.watcher import Watcher

T = TypeVar("T")

CHECK_SECONDS = 0.1
UNWIND_SECONDS = 0.5  # for stopped work to remove a file that it was writing


def interruptibly(work: Callable[[], T], watcher: Watcher) -> T:
    """Run `work` in a thread, while this one listens for Ctrl-C and for the watcher's word to stop.

    Python cannot interrupt a compiled loop. So work that is in one is left behind, and ends when the loop returns.
    Call this inside the blocks that hold the folder and the cluster, which can then be closed without waiting for it.
    """
    outcome: Future[T] = Future()

    def run() -> None:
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
            thread.join(UNWIND_SECONDS)
        raise
    return outcome.result()
