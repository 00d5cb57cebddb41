"""Dask's dashboard and its performance report."""

import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from distributed import performance_report

from softcount.engine.dask_internals import Listener, dashboard_link, dashboard_listener
from softcount.engine.scheduler import SchedulerLink


def announce(scheduler: SchedulerLink) -> None:
    """Give the watcher the link to the dashboard of a cluster that is not embedded, if it has one.

    Dask's own link uses the scheduler's address, which is wrong for a dashboard that listens only on loopback.
    """
    client, watcher = scheduler.client, scheduler.watcher
    listener: Listener | None = scheduler.ask(lambda: client.run_on_scheduler(dashboard_listener))
    if listener is None:
        return
    bound = ip_address(listener.host)
    host = f"[{bound}]" if bound.version == 6 else str(bound)
    link = client.dashboard_link
    if not bound.is_unspecified:
        link = dashboard_link(host, listener.port)
    parts = urlsplit(link)
    if parts.path == "/status":  # otherwise the user has configured a link of their own
        scheme = "https" if listener.encrypted else parts.scheme
        link = parts._replace(scheme=scheme, path=f"{listener.prefix}/status").geturl()
    watcher.dashboard(link)
    if bound.is_loopback and listener.machine != socket.gethostname():
        tunnel = f"ssh -L {listener.port}:{host}:{listener.port} {listener.machine}"
        watcher.note(f"The dashboard listens only on the scheduler's machine. To reach it from here: {tunnel}")


@contextmanager
def profiled(keep: Callable[[bytes], None]) -> Iterator[None]:
    """Profile the block and, if it succeeds, pass Dask's performance report to `keep` as self-contained HTML."""
    with TemporaryDirectory() as folder:
        page = Path(folder) / "profile.html"
        report = performance_report(str(page), mode="inline")
        report.__enter__()
        yield
        # Skipped after a failure: if the scheduler has gone, this would raise too and hide the first error.
        report.__exit__(None, None, None)
        # The icon is the one thing that the page would fetch, from Dask's site.
        keep(re.sub(rb'<link rel="shortcut icon"[^>]*>', b"", page.read_bytes(), count=1))
