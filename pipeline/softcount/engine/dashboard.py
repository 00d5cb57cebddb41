"""The embedded cluster's dashboard, loaded when somebody first opens it: Bokeh takes most of a second to import."""

from distributed import Scheduler
from tornado import web


def serve_on_demand(scheduler: Scheduler) -> str:
    """Answer at the scheduler's HTTP port, and return the dashboard's address."""

    class FirstVisit(web.RequestHandler):
        def get(self) -> None:
            from distributed.dashboard.scheduler import connect

            scheduler.http_application.applications.remove(stand_in)
            connect(scheduler.http_application, scheduler.http_server, scheduler)
            self.redirect(self.request.full_url())

    stand_in = web.Application([(".*", FirstVisit)])
    scheduler.http_application.add_application(stand_in)
    return f"http://127.0.0.1:{scheduler.service_ports['dashboard']}/status"
