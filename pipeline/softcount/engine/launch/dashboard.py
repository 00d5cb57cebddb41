"""Dask's dashboard and its performance report."""

import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from distributed import Scheduler, performance_report
from distributed.utils import format_dashboard_link
from tornado import web

from softcount.engine.roster import Roster
from softcount.engine.watcher import Watcher


@dataclass(frozen=True)
class Listener:
    """Where a scheduler serves its dashboard."""

    machine: str
    host: str  # the address that it is bound to
    port: int
    prefix: str
    encrypted: bool


def announce(roster: Roster, watcher: Watcher) -> None:
    """Tell of a foreign scheduler's dashboard, if it has one.

    Dask's own link assumes that it is on the scheduler's address, which a dashboard kept on loopback is not.
    """
    client = roster.client
    listener: Listener | None = roster.ask(lambda: client.run_on_scheduler(_listener))
    if listener is None:
        return
    bound = ip_address(listener.host)
    host = f"[{bound}]" if bound.version == 6 else str(bound)
    link = client.dashboard_link
    if not bound.is_unspecified:
        link = format_dashboard_link(host, listener.port)
    parts = urlsplit(link)
    if parts.path == "/status":  # otherwise the user has configured a link of their own
        scheme = "https" if listener.encrypted else parts.scheme
        link = parts._replace(scheme=scheme, path=f"{listener.prefix}/status").geturl()
    watcher.dashboard(link)
    if bound.is_loopback and listener.machine != socket.gethostname():
        tunnel = f"ssh -L {listener.port}:{host}:{listener.port} {listener.machine}"
        watcher.note(f"The dashboard listens only on the scheduler's machine. To reach it from here: {tunnel}")


def _listener(dask_scheduler: Scheduler) -> Listener | None:
    server: Any = dask_scheduler.http_server
    for application in dask_scheduler.http_application.applications:
        if hasattr(application, "prefix"):  # only Bokeh's has one
            return Listener(
                machine=socket.gethostname(),
                host=server.address,
                port=server.port,
                prefix=application.prefix,
                encrypted=server.ssl_options is not None,
            )
    return None


def serve_on_demand(scheduler: Scheduler) -> str:
    """The embedded dashboard's address. It loads at the first visit, since Bokeh takes most of a second to import."""

    class FirstVisit(web.RequestHandler):
        def get(self) -> None:
            from distributed.dashboard.scheduler import connect

            scheduler.http_application.applications.remove(stand_in)
            connect(scheduler.http_application, scheduler.http_server, scheduler)
            self.redirect(self.request.full_url())

    stand_in = web.Application([(".*", FirstVisit)])
    scheduler.http_application.add_application(stand_in)
    return f"http://127.0.0.1:{scheduler.service_ports['dashboard']}/status"


@contextmanager
def profiled(keep: Callable[[bytes], None]) -> Iterator[None]:
    """If the block succeeds, `keep` is given the current cluster's report on it: a page that needs no network."""
    with TemporaryDirectory() as folder:
        page = Path(folder) / "profile.html"
        report = performance_report(str(page), mode="inline")
        report.__enter__()
        yield
        report.__exit__(None, None, None)  # not after a failure, which it would hide if the scheduler has gone
        keep(re.sub(rb'<link rel="shortcut icon"[^>]*>', b"", page.read_bytes(), count=1))  # which Dask's site serves
