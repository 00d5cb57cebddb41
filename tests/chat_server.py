"""A stand-in for a server of the OpenAI chat API, on loopback."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import toy

CUT = "cut"  # in place of a status: the connection is closed with no reply


def completion(content):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


def by_words(request):
    """The class of `toy.texts` that has most of the row's words."""
    numbers = [int(word[1:]) for word in request["messages"][-1]["content"].split() if word[1:].isdigit()]
    return completion(json.dumps({"label": toy.NAMES[np.bincount(np.array(numbers, int) % 3, minlength=3).argmax()]}))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.authorization = self.headers["Authorization"]
        status, body, *headers = self.server.reply(request)
        if status == CUT:
            return
        with suppress(OSError):  # The client may have stopped waiting.
            self.send_response(status)
            for name, value in [("Content-Type", "application/json"), ("Retry-After-Ms", "1"), *headers]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.requests, self.url = reply, [], f"http://127.0.0.1:{self.server_port}/v1"

    @property
    def rows(self):
        return [request["messages"][-1]["content"] for request in self.requests]


@contextmanager
def serving(reply=by_words):
    """`reply` gives a request's status and body, and then any headers."""
    with Server(reply) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
