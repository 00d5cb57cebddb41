"""Serves the page and its requests on loopback, to whoever has the link."""

import asyncio
import logging
import secrets
from functools import partial
from importlib.resources import files
from inspect import signature
from tempfile import TemporaryFile
from typing import Any

import msgspec
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from softcount.errors import InputError
from softcount.verbs.label.labeller import Labeller
from softcount.verbs.label.views import Views

ADDRESS = "127.0.0.1"
OWN_NAMES = (ADDRESS, "localhost", "[::1]")  # on any port, since a tunnel may have another
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"
TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
LARGEST_REQUEST = CHUNK_BYTES = 4 << 20


class Server:
    """Make it within an event loop."""

    def __init__(self, labeller: Labeller, port: int) -> None:
        token = secrets.token_urlsafe(24)
        routes: list[Any] = [
            (r"/api/([a-z][a-z_]*)", Request),
            (r"/report\.html", Report),
            (r"/predictions\.csv", Predictions),
            (r"/([a-z]+\.(?:css|js))?", Page),
        ]
        application = Application(
            routes,
            default_handler_class=Guarded,
            log_function=lambda handler: None,  # A request's address holds the token.
            token=token,
            labeller=labeller,
            views=Views(labeller),
        )
        try:
            sockets = bind_sockets(port, ADDRESS)
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}. Name another with --port.") from None
        self._server = HTTPServer(application, max_body_size=LARGEST_REQUEST)
        self._server.add_sockets(sockets)
        self.link = f"http://{ADDRESS}:{sockets[0].getsockname()[1]}/?token={token}"

    def stop(self) -> None:
        self._server.stop()


class Guarded(RequestHandler):
    """The token is never put in a cookie, which a browser would also send to every other port of this machine."""

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", POLICY)
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("Cross-Origin-Opener-Policy", "same-origin")

    def prepare(self) -> None:
        request, headers = self.request, self.request.headers
        token = request.query_arguments.get("token", [b""])[-1]
        opens_page = request.path == "/" and headers.get("Sec-Fetch-Dest") == "document"  # by a link, from anywhere
        if not (
            secrets.compare_digest(token, self.settings["token"].encode())
            and request.host_name in OWN_NAMES
            and headers.get("Origin") in (None, f"http://{request.host}")
            and (opens_page or headers.get("Sec-Fetch-Site") in (None, "none", "same-origin"))
        ):
            raise HTTPError(403)

    def get(self, *path: Any) -> Any:
        raise HTTPError(404)

    def write_error(self, status_code: int, **details: Any) -> None:
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish("Open the whole link that `softcount label` printed." if status_code == 403 else self._reason)

    def log_exception(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if not isinstance(error, HTTPError):
            logging.getLogger(__name__).error("A request for %s failed.", self.request.path, exc_info=error)


class Page(Guarded):
    def get(self, *path: Any) -> None:
        name = path[0] or "index.html"
        if not (file := files(__package__) / "page" / name).is_file():
            raise HTTPError(404)
        self.set_header("Content-Type", f"{TYPES[name.rpartition('.')[2]]}; charset=utf-8")
        content = file.read_text("utf-8")
        self.finish(content if path[0] else content.replace("{token}", self.settings["token"]))


class Request(Guarded):
    """A method of `Views`. The slow ones run in a thread, so that no key waits for a search."""

    SLOW = ("search", "find", "doubtful", "may_belong", "progress", "figures")

    async def post(self, name: str) -> None:
        views = self.settings["views"]
        if not (view := getattr(views, name, None)):
            raise HTTPError(404)
        try:
            call = partial(view, **_arguments(view, self.request.body))
            reply = await asyncio.to_thread(call) if name in self.SLOW else call()
            reply = reply if name == "state" else reply | {"state": views.state(call.keywords["tab"])}
        except (InputError, OSError) as error:
            self.set_status(400 if isinstance(error, InputError) else 500)
            reply = {"error": str(error)}
        self.set_header("Content-Type", "application/json")
        await self.finish(msgspec.json.encode(reply))


class Report(Guarded):
    def get(self, *path: Any) -> None:
        if not (file := self.settings["labeller"].full_run.place / "report.html").exists():
            raise HTTPError(404)
        self.set_header("Content-Security-Policy", REPORT_POLICY)
        self.clear_header("Cross-Origin-Opener-Policy")  # A sandboxed page cannot have one.
        self.finish(file.read_bytes())


class Predictions(Guarded):
    async def get(self, *path: Any) -> None:
        labeller = self.settings["labeller"]
        if not labeller.full_run.progress().has_results:
            raise HTTPError(404)
        with TemporaryFile(dir=labeller.folder.scratch.url) as file:
            await asyncio.to_thread(labeller.full_run.write_predictions, file)
            self.set_header("Content-Type", "text/csv; charset=utf-8")
            self.set_header("Content-Disposition", 'attachment; filename="predictions.csv"')
            file.seek(0)
            while chunk := file.read(CHUNK_BYTES):
                self.write(chunk)
                await self.flush()


def _arguments(view: Any, body: bytes) -> dict[str, Any]:
    parameters = signature(view).parameters
    try:
        given = signature(view).bind(**msgspec.json.decode(body, type=dict[str, Any])).arguments
        return {name: msgspec.convert(value, parameters[name].annotation) for name, value in given.items()}
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise InputError(f"The request is not understood: {error}.") from None
