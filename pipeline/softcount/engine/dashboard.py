"""Dask's dashboard and its performance report."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Scheduler, performance_report
from tornado import web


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
