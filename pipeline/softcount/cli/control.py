"""`softcount status` and `softcount cancel`. Both need only the job's folder, never its cluster."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from softcount.errors import InputError, RunError
from softcount.report.summary import Summary
from softcount.store.place import Place
from softcount.store.runs.claim import locked
from softcount.store.runs.lock import lock_of
from softcount.store.runs.status import Status, current_status, recorded_status
from softcount.store.runs.tracker import CANCEL

STOP_SECONDS = 60
SILENT_STOP_SECONDS = 4  # A silent job gets a chance to answer, since its machine's clock may only be behind.


def status(run: str, as_json: bool) -> Summary:
    now = _status(Place.at(run))
    if as_json:
        return Summary(json.dumps({name: value for name, value in asdict(now).items() if name != "ticket"}, indent=1))
    lines = {
        "Silent": now.is_silent and _silence(now),
        "Step": now.step,
        "Stage": now.stage and f"{now.stage}, for {timedelta(seconds=round(now.stage_seconds or 0))}",
        "Round": now.loop and f"{now.round} of {now.rounds} ({now.loop})",
        "Pass": now.current_pass and f"{now.current_pass}, {now.shards_done} of {now.shards} shards",
        "Rate": now.rate and f"{now.rate:.3g} rounds a second",
        "Remaining": now.seconds_remaining and str(timedelta(seconds=round(now.seconds_remaining))),
        "Dashboard": now.dashboard,
        "Error": now.error,
    }
    return Summary(f"State: {now.state}", [f"{name}: {value}" for name, value in lines.items() if value])


def cancel(run: str) -> Summary:
    """Ask the job to stop, and wait until it has, so that the next command can use the folder."""
    folder = Place.at(run)
    if (now := _status(folder)).state not in ("queued", "running", "lost"):
        return Summary(f"There is nothing to cancel: the job is not running ({now.state}).")
    deadline = time.monotonic() + (SILENT_STOP_SECONDS if now.is_silent else STOP_SECONDS)
    while lock_of(folder).taken():
        with suppress(FileNotFoundError):  # a job that is ending removes half-written files, this one included
            (folder / CANCEL).write(b"")
        if time.monotonic() > deadline:
            raise RunError("The job has been asked to stop, but has not answered. See `softcount status`.")
        time.sleep(0.2)
    with locked(folder, STOP_SECONDS):
        (folder / CANCEL).remove()
        last = recorded_status(folder)
        if last and last.active:  # a detached job that has no worker now, but could get one
            last = last.ended("cancelled")
            last.save(folder)
    if last and last.state != "cancelled":
        return Summary(f"The job ended before it could be cancelled ({last.state}).")
    return Summary("Cancelled. The same command resumes the run.")


def _silence(now: Status) -> str:
    silent = timedelta(seconds=round(time.time() - now.updated))
    return f"for {silent}. The process that drives the job is suspended or frozen. Wake it, or end it and resume."


def _status(folder: Place) -> Status:
    if not folder.is_file() and (now := current_status(folder)):
        return now
    raise InputError(f"No job has run in {folder}. Name the folder that was given as --out.")
