"""Runs `label`: opens the loop, and serves it until Ctrl-C."""

import asyncio
import html
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.verbs.label.labeller import Labeller
from softcount.verbs.label.server import Server
from softcount.verbs.label.spec import Spec

SWITCH_SECONDS = 0.0005  # for which a refit may hold Python's lock while a request waits: a tenth of the default


def perform(job: Spec, watcher: Watcher) -> Summary:
    with watcher.during("reading the corpus"):
        labeller = Labeller.of(job)
    with labeller:
        for note in (*labeller.notes, *labeller.cautions):
            watcher.note(note)
        watcher.end()  # Waiting for a person is no stage of work.
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            with suppress(KeyboardInterrupt):
                asyncio.run(_serve(labeller, job, watcher))
        finally:
            watcher.begin("closing")
    return Summary(
        f"{len(labeller.work.labelled):,} labelled rows are in {labeller.file}.", ["The same command continues."]
    )


async def _serve(labeller: Labeller, job: Spec, watcher: Watcher) -> None:
    server = Server(labeller, job.port)
    try:
        print(server.link, flush=True)
        watcher.note(f"Label at that link. Each answer is saved in {labeller.file} at once. Ctrl-C ends the sitting.")
        if job.browser:
            Thread(target=webbrowser.open, args=(_doorway(server.link, labeller),), daemon=True).start()
        await asyncio.Event().wait()
    finally:
        server.stop()


def _doorway(link: str, labeller: Labeller) -> str:
    """A file that leads to the link, and that only this user can read. Anyone can see a browser's arguments."""
    with NamedTemporaryFile("w", dir=labeller.folder.scratch.url, suffix=".html", delete=False) as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">')
    return Path(file.name).as_uri()
